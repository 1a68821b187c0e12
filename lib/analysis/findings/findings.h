/* findings.h: what in a merged profile costs real time, and could be put right.
 *
 * A healthy run must get none, so each rests on measured time: the stake must be a good part of
 * the run outside MPI_Init and MPI_Finalize, and more than scheduling alone would explain. */
#ifndef RANKWISE_ANALYSIS_FINDINGS_FINDINGS_H
#define RANKWISE_ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/profile/profile.h"

#define FINDING_NOISE_S 0.04 /* ranks with equal work differ by this much from timing alone */

/* Whether a stake that rests on differences in timing is large enough. Short runs are noisier, so
 * they need up to 5 more points of the run. */
bool findings_stand_out(const struct profile *profile, double stake_s);
/* How long the run can have been held up by ranks that had no core, outside MPI or anywhere. */
double findings_queued_s(const struct profile *profile, bool in_mpi_too);

/* Each reports what it finds with profile_add_finding. */
#define FINDER(name) void name(struct profile *profile);
#include "analysis/findings/findings.def"
#undef FINDER

#endif
