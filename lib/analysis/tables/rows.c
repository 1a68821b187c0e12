/* The rows and state that the merge keeps for a table. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/sort.h"

#include <stdlib.h>

void *merge_row(struct merger *merger, uint64_t a, uint32_t b)
{
    struct merged_table *merged = merger->merged;
    size_t size = merger->type->row_size;
    uint32_t id = pair_index_add(&merged->ids, a, b);
    if (id == merged->count)
        merged->rows = xgrow(merged->rows, merged->count++, size);
    return (char *)merged->rows + id * size;
}

void *merge_row_named(struct merger *merger, const char *name)
{
    const char *kept = name_index_keep(&merger->profile->texts, name);
    const char **row = merge_row(merger, (uintptr_t)kept, 0);
    *row = kept;
    return row;
}

void *merge_row_at(struct merger *merger, uint64_t address)
{
    uint32_t spot = merge_code_find(merger, address).site;
    struct frame *row = merge_row(merger, spot, 0);
    *row = *merger->code.spots[spot].frame;
    return row;
}

void *merge_state(struct merger *merger)
{
    if (!merger->merged->state)
        merger->merged->state = xcalloc(1, merger->type->state_size);
    return merger->merged->state;
}

static int by_main_column(const void *left, const void *right, void *context)
{
    const struct data_table *table = context;
    const struct column *main = column_with(table->columns, COLUMN_MAIN);
    struct cell a = table_cell(table, main, left), b = table_cell(table, main, right);
    return LARGER_FIRST(cell_number(&a), cell_number(&b));
}

void merge_rows_end(struct merger *merger)
{
    struct merged_table *merged = merger->merged;
    struct data_table table = {merger->type->columns, merged->rows, merger->type->row_size,
                               merged->count, .context = merger->profile};
    pair_index_clear(&merged->ids);
    for (size_t i = 0; table.columns && i < table.count; i++)
        for (const struct column *column = table.columns; column->source.type; column++) {
            char *field = (char *)merged->rows + i * table.row_size + column->source.offset;
            /* One that is open has a rank at hand; a table may also fill one in whole. */
            if (column->source.type == CELL_SPREAD && column->source.size &&
                (((struct spread *)field)->adding || !((struct spread *)field)->count))
                spread_end((struct spread *)field, merger->recorded);
        }
    if (table.count && column_with(table.columns, COLUMN_MAIN))
        qsort_r(merged->rows, table.count, table.row_size, by_main_column, &table);
}
