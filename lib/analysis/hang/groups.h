/* groups.h: ranks that do the same thing at the same place. Private to this folder. */
#ifndef RANKWISE_ANALYSIS_HANG_GROUPS_H
#define RANKWISE_ANALYSIS_HANG_GROUPS_H

#include "analysis/hang/graph.h"

/* Sort RANKS into new groups at the end of GROUPS, in the order of their lowest ranks. */
void hang_groups_add(struct hang_groups *groups, const struct graph *graph,
                     const struct rankset *ranks, bool at_fault);
/* Fill in whom each group waits for, and for how long. */
void hang_groups_link(struct hang_groups *groups, const struct graph *graph);
void hang_groups_clear(struct hang_groups *groups);

#endif
