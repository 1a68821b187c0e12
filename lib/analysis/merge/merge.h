/* merge.h: from a run's saved ranks to its profile. */
#ifndef RANKWISE_ANALYSIS_MERGE_MERGE_H
#define RANKWISE_ANALYSIS_MERGE_MERGE_H

#include "analysis/profile/profile.h"

/* Read and merge RUN, findings included. OPTIONS may be NULL. The caller destroys the result. */
struct profile *profile_merge(const struct run_files *run, const struct merge_options *options,
                              struct error *err);

#endif
