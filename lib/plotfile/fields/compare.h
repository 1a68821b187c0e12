/* compare.h: how two plotfiles differ, and the two printed forms of that. */
#ifndef RANKWISE_PLOTFILE_FIELDS_COMPARE_H
#define RANKWISE_PLOTFILE_FIELDS_COMPARE_H

#include "plotfile/io/kernels.h"
#include "plotfile/io/source.h"

#include <jansson.h>
#include <stdio.h>

/* A variable agrees on a level if its largest difference is within either. RELATIVE is a share of
 * its largest magnitude in A on that level. */
struct tolerance {
    double absolute, relative;
};

/* Of one variable on one level, or of one column of a species. */
struct difference {
    const char *name;
    const char *species; /* NULL for the mesh */
    int level;
    int64_t count;
    double max, largest;
    struct total sum, sum_of_squares;
    int64_t mismatches, shared_nans;
    bool agrees;

    /* The worst place, if there is any difference: a cell, or a particle's id and cpu. */
    int32_t cell[3];
    double id, cpu;
    double a, b;
};

struct comparison {
    const struct plotfile *a, *b;
    struct tolerance tolerance;
    struct words faults; /* of structure, any of which makes them differ */
    struct words remarks;
    struct difference *differences;
    size_t difference_count;
};

/* B may be renumbered to A's indices. Both must outlive COMPARISON, which the caller frees even
 * after a failure. */
int compare_plotfiles(struct comparison *comparison, const struct plotfile *a, struct plotfile *b,
                      struct tolerance tolerance, struct error *err);
void comparison_free(struct comparison *comparison);
bool comparison_agrees(const struct comparison *comparison);

void comparison_print(FILE *out, const struct comparison *comparison);
json_t *comparison_json(const struct comparison *comparison);

/* For the module's own files. */

/* How bad a pair is: 0 if alike, and infinite for a mismatch. */
static inline double pair_distance(double a, double b)
{
    if (a == b || (isnan(a) && isnan(b)))
        return 0;
    return isfinite(a) && isfinite(b) ? fabs(a - b) : INFINITY;
}

static inline bool difference_exists(const struct difference *difference)
{
    return difference->max > 0 || difference->mismatches;
}

void difference_add(struct difference *difference, struct gap gap, int64_t count);
void comparison_fault(struct comparison *comparison, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A name that both have, with its place in each. */
struct match {
    int in[2];
};
/* Pair off the names, and make a fault of each that is left. The caller frees the result. */
struct match *comparison_match(struct comparison *comparison, const char *what, char *const *a,
                               int a_count, char *const *b, int b_count, int *count);

int compare_level(struct comparison *comparison, int level, const struct match *variables,
                  int variable_count, struct error *err);
int compare_species(struct comparison *comparison, struct match species, struct error *err);

#endif
