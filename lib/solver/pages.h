/* pages.h: zeroed memory for cells, in huge pages where the system gives them. */
#ifndef RANKWISE_SOLVER_PAGES_H
#define RANKWISE_SOLVER_PAGES_H

#include <stddef.h>

struct error;

struct pages {
    double *cells;
    void *mapping;
    size_t bytes;
};

/* A page comes to lie near the thread that first writes it. */
int pages_map(struct pages *pages, size_t cell_count, struct error *err);
void pages_unmap(struct pages *pages); /* accepts a zeroed struct */

#endif
