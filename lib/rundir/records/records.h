/* records.h: what is recorded about a rank, as tables of fixed-size records.
 *
 * A table has the same layout in the rank's memory (segment.h) and in a saved profile (stored.h).
 * Records are only ever appended. One refers to another by id: its index plus one, 0 for none.
 * Text is an offset into the `text` table, where 0 is "". Durations are in clock_ticks().
 * A save can catch a record before it is filled in, so readers pass over zeroed ones.
 *
 * These layouts are stored by users. To record more, add a table: readers skip kinds that they do
 * not know. Changing a record takes a new STORED_VERSION and a reader for the old one. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_H

#include "rundir/records/records_io.h"
#include "rundir/records/records_job.h"
#include "rundir/records/records_mpi.h"
#include "rundir/records/records_stack.h"
#include "rundir/records/records_timeline.h"

#include <stdint.h>

enum rank_state {
    RANK_RUNNING,   /* as of this save */
    RANK_EXITED,    /* status is the exit status */
    RANK_SIGNALLED, /* status is the signal */
};

enum rank_flag {
    RANK_RECORDED = 1 << 0, /* the runtime ran in it; otherwise only its supervisor saw it */
    RANK_SUPERVISED = 1 << 1,
    RANK_WRAPS_MPI = 1 << 2,
    RANK_MPI_STARTED = 1 << 3,
    RANK_MPI_FINISHED = 1 << 4,
    /* One of several that were launched, but alone in its MPI_COMM_WORLD. It keeps the launcher's
     * number, and its peers and members, which are all 0, stand for itself. */
    RANK_ALONE = 1 << 5,
};

/* One moment on both of a node's clocks. */
struct instant {
    uint64_t ticks;
    int64_t monotonic_ns;
};

struct rank_record {
    int32_t rank, ranks; /* in MPI_COMM_WORLD */
    int32_t pid;
    uint32_t flags;
    uint32_t state;
    int32_t status;
    uint32_t command; /* text: the arguments, with blanks between them */
    uint32_t program; /* text: the executable's path */
    int64_t start_unix_ns;
    struct instant start, end; /* of a running rank, `end` is the time of the save */
    uint64_t memory_bytes, peak_memory_bytes;
    int64_t user_ns, system_ns;
    int64_t queued_ns; /* the main thread was ready to run, but had no core */
    char host[64];
    char cores[64]; /* those that it may run on, as "0-3,8" */
};

struct text_record {
    char byte;
};

/* A thread that has ended passes its record, and all that hang on it, to the next one to start. */
struct thread_record {
    int32_t tid;       /* 0 once it has ended; thread id 1 is the first to be recorded */
    uint32_t zone;     /* the innermost one that is open */
    uint64_t switched; /* when that last changed */
    uint64_t padding[6];
};

/* One zone on one thread. Read the times through view_zone_time, which counts an open zone. */
struct zone_record {
    uint32_t id, name, thread;
    uint32_t depth;  /* how many times it is open now */
    uint64_t opened; /* when the outermost of those began; it orders a thread's open zones */
    uint64_t calls, inclusive, exclusive;
    uint64_t padding[2]; /* to a cache line, since neighbours belong to other threads */
};

/* X(name, kind, capacity). The kind is stored, and is never reused. */
#define CORE_TABLES(X)                                                                             \
    X(thread, 1, 4096)                                                                             \
    X(zone, 2, 32768)                                                                              \
    X(text, 3, 1 << 20)

/* Tables that are referred to come late, so that a save has all that the earlier ones name. */
#define TABLES(X)                                                                                  \
    TIMELINE_TABLES(X) JOB_TABLES(X) MPI_TABLES(X) IO_TABLES(X) STACK_TABLES(X) CORE_TABLES(X)

enum table {
#define X(name, kind, capacity) TABLE_##name,
    TABLES(X)
#undef X
        TABLE_COUNT
};

struct table_shape {
    const char *name;
    uint32_t kind, record_size, capacity;
};

extern const struct table_shape table_shapes[TABLE_COUNT];

/* Sizes are counted by class: 0 for no bytes, then N for 2^(N-1) to 2^N - 1 bytes. */
static inline unsigned size_class(uint64_t bytes)
{
    return bytes ? 64 - __builtin_clzll(bytes) : 0;
}

#endif
