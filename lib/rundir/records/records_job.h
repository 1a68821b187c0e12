/* records_job.h: what a supervisor notes about its rank. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_JOB_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_JOB_H

#include <stdint.h>

enum stop_cause {
    STOP_SIGNAL = 1, /* from outside: Ctrl-C, scancel, or the launcher clearing up */
    STOP_TIME_LIMIT,
    STOP_WATCHDOG,
    STOP_OTHER_RANK, /* a supervisor ended it because another rank had failed */
    STOP_DEBUGGER,   /* its debugger was told to kill it, or to quit */
    STOP_LAUNCHER,   /* the launcher died, and left it behind */
};

/* The rank was told to stop, so its death after this moment is not its own fault. */
struct stop_record {
    uint32_t cause;
    int32_t signal;
    int64_t unix_ns;
};

/* gdb stopped the rank at a fatal signal. The runtime sees that only once gdb has written its log.
 */
struct trapped_record {
    int64_t unix_ns;
    int32_t signal;
    uint32_t padding;
};

/* Memory over time: closer together at first, and thinned when the table is full. */
struct memory_record {
    uint64_t ticks, bytes;
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(stop, 10, 1)
RECORDED_TABLE(memory, 11, 64)
RECORDED_TABLE(trapped, 12, 1)
#endif
