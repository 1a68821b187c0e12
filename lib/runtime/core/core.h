/* core.h: what the files of the core share among themselves. */
#ifndef RANKWISE_RUNTIME_CORE_H
#define RANKWISE_RUNTIME_CORE_H

#include "rundir/folder/run.h"
#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

struct placement;

/* The linker gathers every RECORDER_PART between these two. */
extern const struct recorder_part __start_recorder_parts[], __stop_recorder_parts[];

#define CALL_PARTS(stage, ...)                                                                     \
    for (const struct recorder_part *part = __start_recorder_parts; part < __stop_recorder_parts;  \
         part++)                                                                                   \
        if (part->stage)                                                                           \
    part->stage(__VA_ARGS__)

/* Defined in librankwise-mpi alone. */
extern const char core_wraps_mpi __attribute__((weak));

/* Is this the copy of the runtime that records? */
bool core_is_in_charge(void);
/* May this process record, for that reason? */
bool core_is_wanted(enum start_reason reason);

int core_prepare_threads(void);
void core_prepare_saving(const struct placement *placement);

extern char core_supervisor[108]; /* its socket's name */
extern struct run core_run;       /* with an empty folder if none could be chosen */
/* True if this process does its own saving and had nothing worth it. */
bool core_saved_nothing(void);

#pragma GCC visibility pop

#endif
