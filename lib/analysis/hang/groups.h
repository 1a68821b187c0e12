/* groups.h: putting the wait-for graph into words. Private to this folder. */
#ifndef RANKWISE_ANALYSIS_HANG_GROUPS_H
#define RANKWISE_ANALYSIS_HANG_GROUPS_H

#include "analysis/hang/graph.h"

/* "rank 0 waits in MPI_Recv from 1 at a.c:12; ranks 2-3 wait in ...": the first few things that
 * RANKS are doing. */
void put_doings(FILE *out, const struct graph *graph, const struct rankset *ranks);

/* " at a.c:12", or nothing if WHERE is NULL. */
void put_where(FILE *out, const struct frame *where);

/* Fill in the groups, given who is at fault. */
void hang_make_groups(struct hang *hang, const struct graph *graph);

#endif
