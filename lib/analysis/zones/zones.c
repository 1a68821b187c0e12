#include "analysis/zones/zones.h"

#include "common/memory.h"
#include "common/pattern.h"
#include "common/sort.h"

#include <stdlib.h>
#include <string.h>

void zone_table_add_rank(struct zone_table *table, int32_t rank, double wall_s)
{
    spread_add(&table->wall_s, rank, wall_s);
}

uint32_t zone_table_add(struct zone_table *table, int32_t rank,
                        const struct rankwise_zone_totals *zone)
{
    uint32_t id = pattern_index_add(&table->names, zone->name, "(other zones)");
    if (id == table->count)
        APPEND(table->rows, table->count)->name = table->names.names[id];
    struct zone_row *row = &table->rows[id];
    row->calls += zone->calls;
    spread_add(&row->inclusive_s, rank, zone->inclusive_s);
    spread_add(&row->exclusive_s, rank, zone->exclusive_s);
    return id;
}

static int order_rows(const struct zone_row *a, const struct zone_row *b, double a_s, double b_s)
{
    int order = a->folded != b->folded ? a->folded - b->folded : LARGER_FIRST(a_s, b_s);
    return order ? order : strcmp(a->name, b->name);
}

int zone_by_exclusive(const void *left, const void *right)
{
    const struct zone_row *a = left, *b = right;
    return order_rows(a, b, a->exclusive_s.max, b->exclusive_s.max);
}

int zone_by_inclusive(const void *left, const void *right)
{
    const struct zone_row *a = left, *b = right;
    return order_rows(a, b, a->inclusive_s.max, b->inclusive_s.max);
}

void zone_table_end(struct zone_table *table)
{
    spread_end(&table->wall_s, 0);
    for (size_t i = 0; i < table->count; i++) {
        spread_end(&table->rows[i].inclusive_s, table->wall_s.count);
        spread_end(&table->rows[i].exclusive_s, table->wall_s.count);
        spread_end(&table->rows[i].mpi_s, table->wall_s.count);
    }
    zone_table_sort(table);
}

void zone_table_sort(struct zone_table *table)
{
    SORT(table->rows, table->count, zone_by_exclusive);
}

void zone_table_clear(struct zone_table *table)
{
    free(table->rows);
    name_index_clear(&table->names);
    *table = (struct zone_table){0};
}
