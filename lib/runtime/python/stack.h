/* stack.h: putting Python's frames in the place of the interpreter's, for every walk of a stack. */
#ifndef RANKWISE_RUNTIME_PYTHON_STACK_H
#define RANKWISE_RUNTIME_PYTHON_STACK_H

#include "runtime/unwind/unwind.h"

#pragma GCC visibility push(hidden)

/* Set before the first walk. */
extern struct python_landmarks {
    uintptr_t loop;       /* _PyEval_EvalFrameDefault */
    uintptr_t awaits_gil; /* libc's functions, in which the interpreter waits */
    uintptr_t awaits_lock[3];
    bool shares_module; /* it was linked into a program that has other code */
    bool is_shown;      /* the user asked for its own frames */
} python_landmarks;

/* As unwind. Signal-safe. */
bool python_unwind(const struct walk *walk, bool everything);

#pragma GCC visibility pop

#endif
