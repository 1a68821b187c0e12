/* records_openmp.h: OpenMP's parallel regions. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_OPENMP_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_OPENMP_H

#include <stdint.h>

enum { OPENMP_MOST_REGIONS = 1024 };

/* An outermost region, as the thread that begins it sees it. */
struct openmp_region_record {
    uint64_t code;
    uint64_t calls, ticks;
    uint64_t mpi_ticks;  /* the part in which that thread was in MPI */
    uint32_t has_tasks;  /* which run inside barriers, so waiting cannot be told from work */
    uint32_t padding[7]; /* to a cache line */
};

/* One thread's part in one region. */
struct openmp_share_record {
    uint32_t region, number;
    uint64_t busy_ticks; /* not waiting at a barrier, or for its turn at a critical section */
    uint64_t padding[6];
};

/* Only where Slurm gave the rank more than one core. */
struct allotment_record {
    uint32_t cpus, cores; /* hardware threads, and whole cores */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(openmp_share, KIND_FROM_NAME, 32768)
RECORDED_TABLE(openmp_region, KIND_FROM_NAME, OPENMP_MOST_REGIONS)
RECORDED_TABLE(allotment, KIND_FROM_NAME, 1)
#endif
