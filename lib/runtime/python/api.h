/* api.h: calling the interpreter, through functions that have not changed from 3.9 on. */
#ifndef RANKWISE_RUNTIME_PYTHON_API_H
#define RANKWISE_RUNTIME_PYTHON_API_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct python_object;

/* A PyMethodDef. */
struct python_method {
    const char *name;
    void *function;
    enum { METHOD_VARARGS = 1, METHOD_NO_ARGS = 4, METHOD_FAST = 0x80 } flags;
    const char *doc;
};

#define PYTHON_FUNCTIONS(X, OBJECT)                                                                \
    X(int, Py_AddPendingCall, int (*)(void *), void *)                                             \
    X(int, Py_IsInitialized, void)                                                                 \
    X(int, PyGILState_Check, void)                                                                 \
    X(void, Py_DecRef, OBJECT)                                                                     \
    X(OBJECT, Py_BuildValue, const char *, ...)                                                    \
    X(OBJECT, PyCFunction_NewEx, struct python_method *, OBJECT, OBJECT)                           \
    X(void, PyErr_Clear, void)                                                                     \
    X(void, PyErr_Fetch, OBJECT *, OBJECT *, OBJECT *)                                             \
    X(void, PyErr_Restore, OBJECT, OBJECT, OBJECT)                                                 \
    X(void, PyErr_GetExcInfo, OBJECT *, OBJECT *, OBJECT *)                                        \
    X(OBJECT, PyImport_ImportModule, const char *)                                                 \
    X(long, PyLong_AsLong, OBJECT)                                                                 \
    X(OBJECT, PyObject_CallObject, OBJECT, OBJECT)                                                 \
    X(OBJECT, PyObject_CallMethod, OBJECT, const char *, const char *, ...)                        \
    X(OBJECT, PyObject_GetAttrString, OBJECT, const char *)                                        \
    X(int, PyObject_SetAttrString, OBJECT, const char *, OBJECT)                                   \
    X(OBJECT, PyObject_Str, OBJECT)                                                                \
    X(OBJECT, PyRun_StringFlags, const char *, int, OBJECT, OBJECT, void *)                        \
    X(OBJECT, PySys_GetObject, const char *)

extern struct python_api {
#define FIELD(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(FIELD, struct python_object *)
#undef FIELD
    struct python_object *none;
} python_api;

/* FIND gives the address of a symbol, or 0. */
bool python_api_find(uintptr_t (*find)(const char *name, void *context), void *context);

/* Have TASK run once, with the GIL, as soon as the interpreter can import. It may leave an error
 * set. Call this from a recorder's `start`; it does nothing in a program without Python. */
void python_at_startup(void (*task)(void));
/* A thread that holds the GIL has come by, so those tasks can be queued. */
void python_queue_startup(void);

#pragma GCC visibility pop

#endif
