/* nonfinite.h: which variables of a plotfile hold NaN or Inf, how many, and where the first is. */
#ifndef RANKWISE_PLOTFILE_RENDER_NONFINITE_H
#define RANKWISE_PLOTFILE_RENDER_NONFINITE_H

#include "plotfile/io/source.h"

struct bad_variable {
    char *name;
    int variable;
    int64_t nan_count, inf_count; /* on all levels, covered cells included */
    int level;                    /* of the first, which is the one that inspect-plotfile names */
    int32_t cell[3];
};

struct nonfinite {
    struct bad_variable *variables;
    size_t count;
};

/* Reads every value of FILE once, in memory that does not depend on how many there are. */
int nonfinite_find(struct nonfinite *found, const struct plotfile *file, struct error *err);
void nonfinite_free(struct nonfinite *found);

/* Take the counts of PART away from those of WHOLE, whose first cells then mean nothing. */
void nonfinite_subtract(struct nonfinite *whole, const struct nonfinite *part);

/* "3 NaN and 1 Inf in T, 2 NaN in rho", for the caller to free; NULL if there are none. */
char *nonfinite_text(const struct nonfinite *found);

#endif
