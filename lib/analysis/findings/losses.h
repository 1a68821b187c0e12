/* losses.h: where in the program a factor of the efficiency is lost. */
#ifndef RANKWISE_ANALYSIS_FINDINGS_LOSSES_H
#define RANKWISE_ANALYSIS_FINDINGS_LOSSES_H

#include "analysis/profile/profile.h"

/* "relax, before MPI_Send from halo at halo.c:88", for the caller to free; NULL if not known. */
char *loss_place(const struct profile *profile, enum factor factor);

/* What a reader has to be told beside the findings, or in their place: that the run is inefficient
 * for no known reason, is too short to judge, or has a dispatcher. For the caller to free; NULL if
 * there is nothing. HEALTHY, which may be NULL, says whether it is good news. */
char *loss_remark(const struct profile *profile, bool *healthy);

/* After all other finders: give each large loss a finding, if it has none. */
void find_losses(struct profile *profile);

/* It failed before it had run for long enough to show its speed. */
bool run_failed_early(const struct profile *profile);

#endif
