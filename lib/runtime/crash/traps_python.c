/* NumPy and others raise floating-point exceptions as they are imported, to learn the machine's
 * limits. So once traps are on, the function that Python calls for each new module masks them. */
#include "runtime/core/recorder.h"
#include "runtime/crash/crash.h"
#include "runtime/python/api.h"

#include <fenv.h>

static struct python_object *load_masked(struct python_object *load,
                                         struct python_object *arguments)
{
    crash_library_starting();
    struct python_object *module = python_api.PyObject_CallObject(load, arguments);
    crash_library_started();
    return module;
}

static void spare_imports(void)
{
    static struct python_method method = {"_find_and_load", load_masked, METHOD_VARARGS, NULL};
    const struct python_api *py = &python_api;
    struct python_object *importer =
        fegetexcept() > 0 ? py->PyImport_ImportModule("_frozen_importlib") : NULL;
    struct python_object *load =
        importer ? py->PyObject_GetAttrString(importer, method.name) : NULL;
    struct python_object *masked = load ? py->PyCFunction_NewEx(&method, load, NULL) : NULL;
    if (masked)
        py->PyObject_SetAttrString(importer, method.name, masked);
    py->Py_DecRef(masked);
    py->Py_DecRef(load);
    py->Py_DecRef(importer);
}

static void start(void)
{
    python_at_startup(spare_imports);
}

RECORDER_PART(traps_python) = {.start = start};
