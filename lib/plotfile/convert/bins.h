/* bins.h: a species' particles by the mesh box that holds them, which is how both writers lay them
 * out. A particle keeps its level if the mesh has it, and otherwise goes to the finest. */
#ifndef RANKWISE_PLOTFILE_CONVERT_BINS_H
#define RANKWISE_PLOTFILE_CONVERT_BINS_H

#include "plotfile/convert/target.h"

struct bins {
    const struct plotfile *file;
    int species;
    int level_count;
    int64_t *counts[MOST_LEVELS]; /* by box, on every level of the mesh */
    int64_t count;
    double largest_id; /* in magnitude */
};

/* Free them even if this fails. */
int bins_count(struct bins *bins, struct conversion *conversion, int species, struct error *err);
void bins_free(struct bins *bins);

/* Some particles of one box, which follow its first FIRST. */
struct hand {
    int level;
    size_t box;
    int64_t first, count;
    const double *rows;
};

typedef int bins_taker(void *context, const struct hand *hand, struct error *err);

/* Read the particles again, and pass them to TAKE. */
int bins_deal(const struct bins *bins, bins_taker *take, void *context, struct error *err);

#endif
