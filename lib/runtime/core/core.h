/* core.h: what the files of the core share among themselves. */
#ifndef RANKWISE_RUNTIME_CORE_H
#define RANKWISE_RUNTIME_CORE_H

#include "rundir/folder/run.h"
#include "runtime/core/recorder.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)

struct placement;

/* The linker gathers every RECORDER_PART between these two. */
extern const struct recorder_part __start_recorder_parts[], __stop_recorder_parts[];

enum { MOST_PARTS = 128 };

/* In the same order. */
extern struct core_part {
    bool off;
    size_t state_offset; /* from its struct recorder_thread; 0 if it has no state */
} core_parts[MOST_PARTS];

#define PARTS __start_recorder_parts
#define PART_COUNT (__stop_recorder_parts - __start_recorder_parts)

#define CALL_PARTS(stage, ...)                                                                     \
    for (ptrdiff_t part = 0; part < PART_COUNT; part++)                                            \
        if (PARTS[part].stage && !core_parts[part].off)                                            \
    PARTS[part].stage(__VA_ARGS__)

/* Returns the size of a thread's state, with that of every part that is on. */
size_t core_choose_parts(void);

extern pid_t core_pid; /* of the process that records */

/* Defined in librankwise-mpi alone. */
extern const char core_wraps_mpi __attribute__((weak));

/* Is this the copy of the runtime that records? */
bool core_is_in_charge(void);
/* May this process record, for that reason? */
bool core_is_wanted(enum start_reason reason);

void core_bypass_sanitizer(void);

int core_prepare_threads(size_t state_size);
/* Start to record this thread, whose STACK is looked up if NULL. */
struct recorder_thread *core_attach_thread(const struct range *stack);
struct range core_stack_of(pthread_t thread);
/* Make our stack this thread's alternate signal stack, unless its own will do; and undo that. */
void core_lend_stack(struct recorder_thread *self);
void core_take_stack_back(const struct recorder_thread *self);

void core_prepare_saving(const struct placement *placement);

extern char core_supervisor[108]; /* its socket's name */
extern struct run core_run;       /* with an empty folder if none could be chosen */
/* True if this process does its own saving and had nothing worth it. */
bool core_saved_nothing(void);

#pragma GCC visibility pop

#endif
