/* zones.h: zones over all ranks.
 *
 *     struct zone_table table = {0};
 *     for each rank, one after another:
 *         zone_table_add_rank(&table, rank, wall_s);
 *         for each of its zones: zone_table_add(&table, rank, &totals);
 *     zone_table_end(&table);
 *     zone_table_clear(&table);
 */
#ifndef RANKWISE_ANALYSIS_ZONES_ZONES_H
#define RANKWISE_ANALYSIS_ZONES_ZONES_H

#include "common/index.h"
#include "common/spread.h"

#include <rankwise.h>
#include <stdbool.h>

/* A rank's threads are summed. A rank that never entered the zone counts as zero. */
struct zone_row {
    const char *name;
    uint64_t calls;
    struct spread inclusive_s, exclusive_s;
    uint64_t mpi_calls;
    struct spread mpi_s; /* the part of exclusive_s that is in MPI */
    int32_t open;        /* how many threads were still in it at the end */
    bool folded;         /* TinyProfiler's "Other", which stands for several zones and comes last */
};

struct zone_table {
    struct zone_row *rows; /* after zone_table_end, by falling maximum of exclusive_s */
    size_t count;
    struct spread wall_s;
    struct name_index names;
};

void zone_table_add_rank(struct zone_table *table, int32_t rank, double wall_s);
/* The name is copied, or grouped as by pattern_index_add. Returns the index of its row, which holds
 * until zone_table_end. */
uint32_t zone_table_add(struct zone_table *table, int32_t rank,
                        const struct rankwise_zone_totals *zone);
void zone_table_end(struct zone_table *table);
/* In place of zone_table_end, for a table whose spreads were filled in whole. */
void zone_table_sort(struct zone_table *table);
void zone_table_clear(struct zone_table *table);

/* For qsort: the longest on any rank first, and a folded row last. */
int zone_by_exclusive(const void *left, const void *right);
int zone_by_inclusive(const void *left, const void *right);

#endif
