/* scaling.h: why a larger run is less efficient than a smaller one. */
#ifndef RANKWISE_ANALYSIS_MERGE_SCALING_H
#define RANKWISE_ANALYSIS_MERGE_SCALING_H

#include "analysis/profile/profile.h"

enum { SCALING_PLACES = 64 };

/* What is kept of a run once its tables have been dropped. */
struct scaling_facts {
    char *program; /* NULL in an import */
    double cores;
    char *loss_places[FACTOR_COUNT]; /* NULL where not known */
    struct hot_place {
        char *label;
        double time_s; /* outside MPI, summed over all cores */
    } hot[SCALING_PLACES];
    size_t hot_count;
};

struct scaling_facts scaling_facts_of(const struct profile *profile);
void scaling_facts_clear(struct scaling_facts *facts);

/* What a run lost against the base run. */
struct scaling_limit {
    double computation; /* the base's useful core-seconds over its own, for equal work; or NaN */
    const char *factor; /* that fell most; NULL if none fell by much */
    const char *meaning;
    double ratio;      /* to the base's */
    const char *place; /* borrowed from the facts; may be NULL */
};

/* WORK is how many times the base's work the run did. */
struct scaling_limit scaling_limit_of(const struct profile *base, const struct scaling_facts *was,
                                      const struct profile *run, const struct scaling_facts *is,
                                      double work);

#endif
