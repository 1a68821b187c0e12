#include "common/rankset.h"

#include "common/error.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

int rankset_parse(struct rankset *set, const char *text, struct error *err)
{
    struct rank_range range;
    const char *cursor = text;
    int status;
    while ((status = rank_list_next(&cursor, &range)) > 0)
        rankset_add_range(set, range);
    if (status < 0 || cursor == text)
        return error_set(err, "'%s' is not a set of ranks; write it like 0,4-7 or all", text);
    return 0;
}

void rankset_clear(struct rankset *set)
{
    free(set->ranges);
    *set = (struct rankset){0};
}

/* The first range that ends at RANK or later. */
static size_t find_range(const struct rankset *set, int64_t rank)
{
    size_t low = 0, high = set->range_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->ranges[middle].last < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void rankset_add_range(struct rankset *set, struct rank_range range)
{
    size_t count = set->range_count, at = find_range(set, (int64_t)range.first - 1), end = at;
    for (; end < count && set->ranges[end].first <= (int64_t)range.last + 1; end++) {
        range.first = MIN(range.first, set->ranges[end].first);
        range.last = MAX(range.last, set->ranges[end].last);
    }
    if (end == at)
        set->ranges = xgrow(set->ranges, count, sizeof range);
    memmove(set->ranges + at + 1, set->ranges + end, (count - end) * sizeof range);
    set->ranges[at] = range;
    set->range_count = count + 1 - (end - at);
}

void rankset_add(struct rankset *set, int32_t rank)
{
    rankset_add_range(set, (struct rank_range){rank, rank});
}

void rankset_add_all(struct rankset *set, const struct rankset *more)
{
    for (size_t i = 0; i < more->range_count; i++)
        rankset_add_range(set, more->ranges[i]);
}

bool rankset_has(const struct rankset *set, int32_t rank)
{
    size_t at = find_range(set, rank);
    return at < set->range_count && set->ranges[at].first <= rank;
}

int64_t rankset_size(const struct rankset *set)
{
    int64_t size = 0;
    for (size_t i = 0; i < set->range_count; i++)
        size += (int64_t)set->ranges[i].last - set->ranges[i].first + 1;
    return size;
}

int32_t rankset_next(const struct rankset *set, int32_t after)
{
    size_t at = find_range(set, (int64_t)after + 1);
    return at < set->range_count ? MAX(set->ranges[at].first, after + 1) : -1;
}

char *rankset_text(const struct rankset *set, size_t most)
{
    enum { LONGEST_RANGE = 24 };
    size_t shown = most ? MIN(most, set->range_count) : set->range_count;
    char *text = xcalloc(shown + 1, LONGEST_RANGE), *end = text;
    for (size_t i = 0; i < shown; i++) {
        struct rank_range range = set->ranges[i];
        if (range.last == RANK_OPEN_END)
            end = stpcpy(end, "all");
        else if (range.first == range.last)
            end += sprintf(end, "%s%d", i ? "," : "", range.first);
        else
            end += sprintf(end, "%s%d-%d", i ? "," : "", range.first, range.last);
    }
    if (shown < set->range_count)
        stpcpy(end, ",...");
    return text;
}

char *rankset_phrase(const struct rankset *set)
{
    enum { MOST_RANGES = 8 };
    long long size = rankset_size(set);
    char *list = rankset_text(set, MOST_RANGES);
    char *phrase = set->range_count > MOST_RANGES
                       ? xasprintf("%lld ranks (%s)", size, list)
                       : xasprintf("rank%s %s", size == 1 ? "" : "s", list);
    free(list);
    return phrase;
}

json_t *rankset_json(const struct rankset *set)
{
    json_t *array = json_array();
    for (int32_t rank = -1; (rank = rankset_next(set, rank)) >= 0;)
        json_array_append_new(array, json_integer(rank));
    return array;
}
