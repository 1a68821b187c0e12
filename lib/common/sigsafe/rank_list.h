/* rank_list.h: the grammar of a rank set, "0,4-7" or "all". Allocates nothing; signal-safe. */
#ifndef RANKWISE_COMMON_SIGSAFE_RANK_LIST_H
#define RANKWISE_COMMON_SIGSAFE_RANK_LIST_H

#include <stdbool.h>
#include <stdint.h>

enum { RANK_LIMIT = 1 << 24, RANK_OPEN_END = INT32_MAX };

struct rank_range {
    int32_t first, last; /* inclusive; "all" is 0 to RANK_OPEN_END */
};

/* Read the range at *CURSOR and step past it. Returns 1, 0 at the end, or -1 if malformed. */
int rank_list_next(const char **cursor, struct rank_range *range);

bool rank_list_has(const char *list, int32_t rank);

#endif
