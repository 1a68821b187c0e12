/* overview.h: a running job on one screen, from its heartbeats: the whole, then the odd ranks. */
#ifndef RANKWISE_ANALYSIS_WATCH_OVERVIEW_H
#define RANKWISE_ANALYSIS_WATCH_OVERVIEW_H

#include "common/rankset.h"
#include "rundir/live/live.h"

struct overview_row {
    const struct beat_rank *beat;
    const struct beat_node *node;
    const char *state;  /* "computing", "MPI_Recv", "exited", ... */
    double oddness;     /* 1 or more for an outlier */
    const char *reason; /* why it is one, or NULL */
};

/* A state with its ranks, or a zone with its seconds summed over ranks. */
struct overview_total {
    const char *name;
    double amount;
};

/* It borrows from the heartbeats. */
struct overview {
    struct overview_row *rows;             /* outliers first, then by rank */
    struct overview_total *states, *zones; /* largest first */
    size_t row_count, state_count, zone_count, node_count;
    int32_t job_ranks;
    double wall_s, rank_seconds;
    double median_mpi_share, median_memory_bytes, peak_memory_bytes;
    bool live;
};

/* ONLY, unless it is empty, limits the rows but not the totals. */
void overview_build(struct overview *overview, const struct heartbeats *beats,
                    const struct rankset *only);
void overview_clear(struct overview *overview);

#endif
