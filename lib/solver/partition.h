/* partition.h: the domain cut among ranks, and each rank's share cut into patches. It has no
 * bearing on results, or on the boxes of a plotfile. */
#ifndef RANKWISE_SOLVER_PARTITION_H
#define RANKWISE_SOLVER_PARTITION_H

#include "solver/problem.h"

/* Ranks, and the patches of one rank, are numbered with x fastest. */
struct partition {
    struct plotfile_box domain;
    bool periodic[3];
    bool thin;      /* a 3D grid with so few rows that a tile can hold whole planes */
    int ranks[3];   /* along each axis; ranks past their product stay idle */
    int patches[3]; /* of one rank, along each axis */
    int threads;    /* of one rank; a divisor of its patch count */
    int depth;      /* of halos: the most steps between two exchanges */
};

struct patch_id {
    int rank, index;
};

/* Use at most RANKS ranks of THREADS threads. */
struct partition partition_choose(const struct problem *problem, int ranks, int threads);
/* For GPUs: the same cuts among ranks, and halos up to MOST_DEPTH deep. */
struct partition partition_one_patch_each(const struct problem *problem, int ranks, int most_depth);

int partition_rank_count(const struct partition *partition);
int partition_patch_count(const struct partition *partition, int rank);

/* The cells that a rank which is not idle owns, and those of one patch. */
struct plotfile_box partition_rank_box(const struct partition *partition, int rank);
struct plotfile_box partition_patch_box(const struct partition *partition, struct patch_id id);
/* No rank's box is longer along AXIS, and no patch is shorter. */
int64_t partition_longest_share(const struct partition *partition, int axis);
int64_t partition_shortest(const struct partition *partition, int axis);

/* Whether patches and their tiles hold whole planes, which then need no halos across the rows. */
bool partition_has_whole_planes(const struct partition *partition);

/* The patch that fills the halo of patch ID in DIRECTION, whose parts are -1, 0 or 1. False if
 * there is no halo there: at a wall, or where a pass wraps whole rows or planes itself. */
bool partition_neighbour(const struct partition *partition, struct patch_id id,
                         const int direction[3], struct patch_id *neighbour);

#endif
