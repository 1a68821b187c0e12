/* rankset.h: a set of ranks, kept as ranges. A zeroed struct is the empty set. */
#ifndef RANKWISE_COMMON_RANKSET_H
#define RANKWISE_COMMON_RANKSET_H

#include "common/sigsafe/rank_list.h"

#include <jansson.h>
#include <stddef.h>

struct error;

struct rankset {
    struct rank_range *ranges; /* ascending, and not touching */
    size_t range_count;
};

/* Add the ranks of "0,4-7" or "all" to SET. */
int rankset_parse(struct rankset *set, const char *text, struct error *err);
void rankset_clear(struct rankset *set);

/* Adding in ascending order takes constant time. */
void rankset_add(struct rankset *set, int32_t rank);
void rankset_add_range(struct rankset *set, struct rank_range range);
void rankset_add_all(struct rankset *set, const struct rankset *more);

bool rankset_has(const struct rankset *set, int32_t rank);
int64_t rankset_size(const struct rankset *set);
/* The lowest rank above AFTER, or -1: for (r = -1; (r = rankset_next(set, r)) >= 0;) */
int32_t rankset_next(const struct rankset *set, int32_t after);

/* "0,4-7", for the caller to free. With MOST above 0, that many ranges and then ",...". */
char *rankset_text(const struct rankset *set, size_t most);
/* "rank 3" or "ranks 0,4-7", short enough for a sentence, for the caller to free. */
char *rankset_phrase(const struct rankset *set);
json_t *rankset_json(const struct rankset *set); /* every rank, as an array */

#endif
