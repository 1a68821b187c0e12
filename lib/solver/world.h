/* world.h: the ranks of this run. Rank 0 reads the settings and prints the progress. */
#ifndef RANKWISE_SOLVER_WORLD_H
#define RANKWISE_SOLVER_WORLD_H

#include <stdbool.h>
#include <stddef.h>

struct error;

void world_start(void);
void world_finish(void);

int world_rank(void);
int world_local_rank(void); /* among the ranks of this node */
int world_size(void);
bool world_spans_nodes(void);

/* Make world_agree abort on the rank that failed, so that a debugger stops there. */
void world_abort_on_failure(bool on);

/* The rest are collective. */

/* How many threads every rank can run: OMP_NUM_THREADS, or else its share of the node's cores. */
int world_threads(void);

/* -1 on every rank if STATUS is negative on any, and then ERR is the lowest such rank's. */
int world_agree(int status, struct error *err);
bool world_any(bool condition);
/* Give every rank the bytes of rank 0. */
void world_share(void *bytes, size_t size);

#endif
