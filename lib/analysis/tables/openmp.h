/* openmp.h: what the tables on threads share. */
#ifndef RANKWISE_ANALYSIS_TABLES_OPENMP_H
#define RANKWISE_ANALYSIS_TABLES_OPENMP_H

#include "analysis/tables/merger.h"

#include <math.h>

/* Time in MPI is left out of both, since it counts as communication for all of a rank's threads. */
static inline double openmp_region_s(const struct view *view,
                                     const struct openmp_region_record *region)
{
    return fmax(view_seconds(view, region->ticks) - view_seconds(view, region->mpi_ticks), 0);
}

static inline double openmp_busy_s(const struct view *view, const struct openmp_share_record *share)
{
    const struct openmp_region_record *region = VIEW_GET(view, openmp_region, share->region);
    if (!region)
        return 0;
    double busy_s = view_seconds(view, share->busy_ticks) -
                    (share->number ? 0 : view_seconds(view, region->mpi_ticks));
    return fmin(fmax(busy_s, 0), openmp_region_s(view, region));
}

static inline bool openmp_stake_matters(const struct profile *profile, double stake_s)
{
    const double NOISE_S = 0.04, LEAST_SHARE = 0.1;
    return stake_s > NOISE_S && stake_s > LEAST_SHARE * profile->working_s &&
           profile_stake_matters(profile, stake_s);
}

#endif
