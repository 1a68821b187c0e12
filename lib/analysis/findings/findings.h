/* findings.h: what in a merged profile costs real time, and could be put right.
 *
 * A healthy run must get none, so each rests on measured time: the stake must be a good part of
 * the run outside MPI_Init and MPI_Finalize, and more than scheduling alone would explain. */
#ifndef RANKWISE_ANALYSIS_FINDINGS_FINDINGS_H
#define RANKWISE_ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/profile/profile.h"

/* Fill in profile->findings, the highest stake first. */
void profile_add_findings(struct profile *profile);

/* The rest is shared by the files that look for them. */
#define FINDING_NOISE_S 0.04 /* ranks with equal work differ by this much from timing alone */

struct inquiry {
    struct profile *profile;
    double working_s;
};

/* Whether STAKE_S is a large enough part of the run to report. */
bool inquiry_matters(const struct inquiry *inquiry, double stake_s);

/* Add a finding, which takes over RANKS. The stake is put into words after FORMAT's text. */
void inquiry_report(const struct inquiry *inquiry, const char *kind, double stake_s,
                    struct rankset *ranks, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

void inquiry_find_shared_cores(const struct inquiry *inquiry);
bool inquiry_find_slow_node(const struct inquiry *inquiry); /* returns whether there is one */
void inquiry_find_imbalance(const struct inquiry *inquiry);
void inquiry_find_turns(const struct inquiry *inquiry);
void inquiry_find_floods(const struct inquiry *inquiry);
void inquiry_find_serial_io(const struct inquiry *inquiry);

#endif
