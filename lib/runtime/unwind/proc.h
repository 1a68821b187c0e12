/* proc.h: this process in /proc. Signal-safe; errno is not kept.
 * It makes bare system calls: libc's are cancellation points, and may be someone's wrappers. */
#ifndef RANKWISE_RUNTIME_UNWIND_PROC_H
#define RANKWISE_RUNTIME_UNWIND_PROC_H

#include "runtime/unwind/memory.h"

#pragma GCC visibility push(hidden)

struct code_mapping {
    struct range code;
    uintptr_t header; /* where the start of the same file is mapped */
    const char *path; /* valid during the visit */
};

/* Visit each executable mapping of a file, lowest first, until VISIT returns false. */
void proc_visit_code(bool (*visit)(const struct code_mapping *, void *), void *context);

/* Where a thread that is not running entered the kernel. */
struct kernel_entry {
    long call; /* -1 for a page fault */
    uintptr_t sp, pc;
};

/* False if thread TID is running, or waiting for a core. */
bool proc_thread_is_blocked(int32_t tid, struct kernel_entry *entry);
/* How long it has waited for a core in all; 0 if the kernel does not count that. */
int64_t proc_thread_queued_ns(int32_t tid);

/* How often a thread has left its core: to wait for something, or against its will. */
struct switches {
    long sleeps, preemptions;
};

struct switches proc_own_switches(void);

#pragma GCC visibility pop

#endif
