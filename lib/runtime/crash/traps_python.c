/* NumPy and others raise floating-point exceptions as they are imported, to learn the machine's
 * limits. So once traps are on, the function that Python calls for each new module masks them.
 * They are masked too where numpy.errstate says that such exceptions are expected. */
#include "runtime/core/recorder.h"
#include "runtime/crash/crash.h"
#include "runtime/crash/traps.h"
#include "runtime/python/api.h"

#include <fenv.h>

static const char errstate_script[] =
    "import _thread\n"
    "enter, leave, local = numpy.errstate.__enter__, numpy.errstate.__exit__, _thread._local()\n"
    "def __enter__(self):\n"
    "    result, state = enter(self), numpy.geterr()\n"
    "    masks = 'ignore' in (state['invalid'], state['divide'], state['over'])\n"
    "    vars(local).setdefault('open', []).append(masks)\n"
    "    if masks: mask()\n"
    "    return result\n"
    "def __exit__(self, *exception):\n"
    "    if vars(local).get('open') and local.open.pop(): unmask()\n"
    "    return leave(self, *exception)\n"
    "numpy.errstate.__enter__, numpy.errstate.__exit__ = __enter__, __exit__\n";

static struct python_object *mask(struct python_object *self, struct python_object *unused)
{
    (void)self, (void)unused;
    crash_library_starting();
    return python_api.Py_BuildValue("");
}

static struct python_object *unmask(struct python_object *self, struct python_object *unused)
{
    (void)self, (void)unused;
    crash_library_started();
    return python_api.Py_BuildValue("");
}

/* Does nothing until NumPy has been imported. */
static void follow_errstate(void)
{
    enum { FILE_INPUT = 257 };
    static struct python_method methods[] = {{"mask", mask, METHOD_NO_ARGS, NULL},
                                             {"unmask", unmask, METHOD_NO_ARGS, NULL}};
    static bool is_followed;
    const struct python_api *py = &python_api;
    struct python_object *modules = is_followed ? NULL : py->PySys_GetObject("modules");
    struct python_object *numpy =
        modules ? py->PyObject_CallMethod(modules, "get", "s", "numpy") : NULL;
    struct python_object *errstate = numpy ? py->PyObject_GetAttrString(numpy, "errstate") : NULL;
    if (errstate && !__atomic_exchange_n(&is_followed, true, __ATOMIC_RELAXED)) {
        struct python_object *names = py->Py_BuildValue(
            "{sOsNsN}", "numpy", numpy, "mask", py->PyCFunction_NewEx(&methods[0], NULL, NULL),
            "unmask", py->PyCFunction_NewEx(&methods[1], NULL, NULL));
        py->Py_DecRef(names ? py->PyRun_StringFlags(errstate_script, FILE_INPUT, names, names, NULL)
                            : NULL);
        py->Py_DecRef(names);
    }
    py->Py_DecRef(errstate);
    py->Py_DecRef(numpy);
    py->PyErr_Clear();
}

static struct python_object *load_masked(struct python_object *load,
                                         struct python_object *arguments)
{
    crash_library_starting();
    struct python_object *module = python_api.PyObject_CallObject(load, arguments);
    crash_library_started();
    if (module && !recorder_library_depth) {
        traps_spare_lapack();
        follow_errstate();
    }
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
