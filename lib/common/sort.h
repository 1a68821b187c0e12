/* sort.h: putting arrays in order. */
#ifndef RANKWISE_COMMON_SORT_H
#define RANKWISE_COMMON_SORT_H

#include <stdint.h>
#include <stdlib.h>

/* qsort for an array that may be empty and NULL. */
#define SORT(items, count, compare)                                                                \
    ((count) ? qsort((items), (count), sizeof *(items), (compare)) : (void)0)

/* What a comparator returns for two numbers of any type. Each is evaluated twice. */
#define SMALLER_FIRST(a, b) (((a) > (b)) - ((a) < (b)))
#define LARGER_FIRST(a, b) SMALLER_FIRST(b, a)

static inline int sort_by_uint64(const void *a, const void *b)
{
    return SMALLER_FIRST(*(const uint64_t *)a, *(const uint64_t *)b);
}

#endif
