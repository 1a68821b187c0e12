/* records_heap.h: who holds memory, and how it ran out. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_HEAP_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_HEAP_H

#include <stdint.h>

enum { HEAP_POINTS = 32 };

/* The whole process. A history has `points` values in KiB, which are not evenly spaced. */
struct heap_record {
    uint64_t live_bytes; /* the sum over heap_site */
    uint64_t looked;     /* ticks: when the resident sizes, here and there, were last measured */
    uint64_t private_bytes, shared_bytes, file_bytes, stack_bytes; /* resident; stack is private */
    uint64_t stride_ns; /* if it is not 0, point N is of N strides, and the last 3 arrays are 0 */
    uint32_t points, padding;
    uint32_t live_kib[HEAP_POINTS];
    uint32_t resident_kib[HEAP_POINTS]; /* private and shared */
    float wall_s[HEAP_POINTS];          /* since the rank's start */
    float active_s[HEAP_POINTS];        /* without the time that it was stopped, or had no core */
    uint32_t steps[HEAP_POINTS]; /* MPI calls and large blocks freed so far; it wraps round */
};

/* The blocks that one call path allocated. Those under 64 KiB are estimated from a sample. */
struct heap_site_record {
    uint32_t path; /* callpath; 0 for all that have none */
    uint32_t trend;
    uint64_t live_bytes, peak_bytes;
    uint64_t looked_bytes, resident_bytes; /* live at the last look, and the part of it in memory */
    uint64_t peak_looked_bytes, peak_resident_bytes;
    uint64_t failure_bytes; /* live at the moment of the heap_failure */
};

/* The history of live_bytes for a site, from when it first held 1 MiB. */
struct heap_trend_record {
    uint32_t live_kib[HEAP_POINTS];
};

/* The latest request that was refused. The program may have coped with it. */
struct heap_failure_record {
    uint64_t ticks, bytes;
    uint64_t address_bytes; /* what counted towards address_limit then */
    uint64_t address_limit; /* of `ulimit -v`, or else of `ulimit -d`; 0 for none */
    uint32_t path;
    uint32_t is_data_limit;
};

enum heap_damage_kind {
    HEAP_MPI_OVERRUN = 1, /* `call` at `site` wrote `bytes` at `offset` */
    /* The rest need --guard-heap. These are faults at `offset`: */
    HEAP_OUT_OF_BOUNDS,
    HEAP_USE_AFTER_FREE,
    /* And these were found afterwards: */
    HEAP_FREED_TWICE,
    HEAP_MARGIN_WRITTEN, /* at `offset`, too near the block to fault */
};

struct heap_damage_record {
    uint32_t kind, call;
    uint64_t ticks, site, bytes;
    uint64_t block_bytes;
    int64_t offset;            /* from the block's start */
    uint32_t allocated, freed; /* callpaths, or 0 */
};

/* Present under --guard-heap. */
struct heap_guard_record {
    uint64_t guarded, unguarded; /* the program's blocks */
};

/* The node agent's look at the tightest memory limit over this rank, when most of it was used. */
struct memory_limit_record {
    uint64_t ticks;
    uint64_t limit_bytes;  /* of a cgroup, or else all that the node has */
    uint64_t used_bytes;   /* of that, without the cache of files, which the kernel can take back */
    uint64_t shared_bytes; /* the part of it that is shared memory and files in /dev/shm */
    uint32_t is_cgroup;
    uint32_t kills; /* by the kernel for want of memory, since the agent began */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(heap, KIND_FROM_NAME, 1)
RECORDED_TABLE(heap_site, KIND_FROM_NAME, 4096)
RECORDED_TABLE(heap_trend, KIND_FROM_NAME, 256)
RECORDED_TABLE(heap_failure, KIND_FROM_NAME, 1)
RECORDED_TABLE(heap_damage, KIND_FROM_NAME, 8)
RECORDED_TABLE(heap_guard, KIND_FROM_NAME, 1)
RECORDED_TABLE(memory_limit, KIND_FROM_NAME, 1)
#endif
