/* unwind.h: walking a stack by .eh_frame. Signal-safe; takes no lock; errno is not kept.
 * A damaged stack ends the walk, and never faults. It needs about 12 KiB of stack itself. */
#ifndef RANKWISE_RUNTIME_UNWIND_UNWIND_H
#define RANKWISE_RUNTIME_UNWIND_UNWIND_H

#include "runtime/unwind/machine.h"
#include "runtime/unwind/modules.h"

#pragma GCC visibility push(hidden)

struct frame {
    uintptr_t address;     /* a return address has had 1 taken off */
    uintptr_t function;    /* where it starts; 0 if no table says */
    struct module *module; /* or NULL */
    struct range stack;    /* what it takes up; empty if that is not known */
};

struct walk {
    /* NULL for the caller's own stack. Only `pc` and the stack pointer have to be known. */
    const struct registers *start;
    struct range stack; /* memory that is surely there; the rest is checked, a page at a time */
    enum module_search search;
    bool (*visit)(const struct frame *frame, void *context); /* innermost first; false stops */
    void *context;
};

/* Returns whether it came to the thread's first frame. Lines of Python are frames like any other,
 * in a module of their own, and stand for the interpreter's. */
bool unwind(const struct walk *walk);
/* The same, with the interpreter's frames beside those lines. */
bool unwind_everything(const struct walk *walk);

/* The same with no such lines, and what adds them. That is NULL unless the process has Python. */
bool unwind_native(const struct walk *walk);
extern bool (*unwind_interpreted)(const struct walk *walk, bool everything);

static inline bool frame_is_in(const struct frame *frame, const void *code)
{
    return frame->module && range_has(frame->module->code, (uintptr_t)code);
}

static inline bool frame_is_ours(const struct frame *frame)
{
    return frame_is_in(frame, (const void *)unwind);
}

#pragma GCC visibility pop

#endif
