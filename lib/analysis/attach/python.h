/* python.h: the interpreter in another process, read through /proc. */
#ifndef RANKWISE_ANALYSIS_ATTACH_PYTHON_H
#define RANKWISE_ANALYSIS_ATTACH_PYTHON_H

#include "common/cpython/cpython.h"

#include <elfutils/libdwfl.h>

struct remote_python {
    struct cpython python;
    struct cpython_reader reader;
    Dwfl_Module *module;
    uintptr_t loop, loop_end; /* _PyEval_EvalFrameDefault */
    bool shares_module;       /* it was linked into a program that has other code */
    int memory;
};

/* False unless PID, whose modules DWFL has, has an interpreter that can be read. */
bool remote_python_open(struct remote_python *remote, Dwfl *dwfl, int32_t pid);
void remote_python_close(struct remote_python *remote);

/* The frames of TID, which this process has stopped with ptrace. */
struct cpython_cursor remote_python_begin(const struct remote_python *remote, int32_t tid);
bool remote_python_is_loop(const struct remote_python *remote, uintptr_t address);
/* PYTHON_AWAITS_GIL, PYTHON_AWAITS_LOCK or NULL, for TID, whose interpreter has called CALLEE. */
const char *remote_python_wait(Dwfl *dwfl, int32_t tid, uintptr_t callee);

#endif
