/* interpreter.h: the CPython in this process, if there is one that can be read. */
#ifndef RANKWISE_RUNTIME_PYTHON_INTERPRETER_H
#define RANKWISE_RUNTIME_PYTHON_INTERPRETER_H

#include "common/cpython/cpython.h"
#include "runtime/unwind/modules.h"

#pragma GCC visibility push(hidden)

extern struct interpreter {
    bool is_read; /* the rest is set */
    struct cpython python;
    uintptr_t (*own_thread)(void); /* the calling thread's state, or 0; signal-safe */
    struct module *module;         /* the program or library that holds it */
} interpreter;

/* Returns UNLOAD(LIBRARY), where UNLOAD is dlclose. An interpreter that is being read stays loaded.
 */
int python_close_library(int (*unload)(void *library), void *library);

#pragma GCC visibility pop

#endif
