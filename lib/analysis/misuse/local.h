/* local.h: the mistakes that one rank's records show by themselves. */
#ifndef RANKWISE_ANALYSIS_MISUSE_LOCAL_H
#define RANKWISE_ANALYSIS_MISUSE_LOCAL_H

#include "analysis/misuse/reports.h"

/* The earliest NaN or infinity so far. Zeroed, there is none. */
struct first_number {
    struct call_site site;
    struct rankset ranks;
    int64_t unix_ns;
    uint64_t instance, number;
    bool is_nan;
};

/* What the runtime noted, but for truncated messages. */
void local_add_rank(struct reports *reports, struct first_number *first, const struct view *view);
void local_end(struct reports *reports, struct first_number *first);

/* leaks.c: requests and other handles that were left. */
void leaks_add_rank(struct reports *reports, const struct view *view);

/* variables.c: buffers that are smaller than their call says, or of another type. CHECKED remembers
 * the answers from rank to rank. */
void variables_add_rank(struct reports *reports, struct map *checked, const struct view *view);

#endif
