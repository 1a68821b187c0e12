/* records.h: what is recorded about a rank, as tables of fixed-size records.
 *
 * A table has the same layout in the rank's memory (segment.h) and in a saved profile (stored.h).
 * Records are only ever appended. One refers to another by id: its index plus one, 0 for none.
 * Text is an offset into the `text` table, where 0 is "". Durations are in clock_ticks().
 * A save can catch a record before it is filled in, so readers pass over zeroed ones.
 *
 * These layouts are stored by users, so a table keeps its name and a field keeps its place. A
 * record can grow at its end by fields for which 0 means "not recorded": readers extend a shorter
 * record with zeros, cut a longer one, and skip a table that they do not know. To add a table, see
 * tables.def. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_H

#include "rundir/records/tables.def"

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
    /* The program wrote over its tables. Who it was and how it ended is all that is known. */
    RANK_DAMAGED = 1 << 6,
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

enum table {
#define RECORDED_TABLE(name, kind, capacity) TABLE_##name,
#include "rundir/records/tables.def"
#undef RECORDED_TABLE
    TABLE_COUNT
};

/* The kind is what stands for a table in a file. Only the oldest tables have a number of their own.
 */
enum { KIND_FROM_NAME = 0 };

struct table_shape {
    const char *name;
    uint32_t kind, record_size, capacity;
};

extern const struct table_shape table_shapes[TABLE_COUNT];

uint32_t table_kind(enum table table); /* never KIND_FROM_NAME */

/* Sizes are counted by class: 0 for no bytes, then N for 2^(N-1) to 2^N - 1 bytes. */
static inline unsigned size_class(uint64_t bytes)
{
    return bytes ? 64 - __builtin_clzll(bytes) : 0;
}

#endif
