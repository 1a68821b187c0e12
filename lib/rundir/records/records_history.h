/* records_history.h: what a rank's main thread did over time. The rules are in records.h.
 * Both tables are thinned to half whenever they are full. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_HISTORY_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

/* A sample. They are evenly spaced over the rank's wall time. */
struct moment_record {
    uint64_t after;  /* the site of its last MPI call, or 0 */
    uint32_t sample; /* an id */
    uint32_t blocked;
};

/* Its totals of MPI so far, a call in progress included. */
struct progress_record {
    uint64_t ticks;
    uint64_t mpi_ticks, calls;
};

enum { HISTORY_RANKS = 512 };

/* A large job keeps the history of about HISTORY_RANKS ranks, scattered so as to fit no grid. */
static inline bool rank_keeps_history(int32_t rank, int32_t ranks)
{
    uint64_t scattered = (uint32_t)((uint32_t)rank * 0x9e3779b1U);
    return ranks <= HISTORY_RANKS || scattered * (uint64_t)ranks >> 32 < HISTORY_RANKS;
}

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(moment, KIND_FROM_NAME, 2048)
RECORDED_TABLE(progress, KIND_FROM_NAME, 256)
#endif
