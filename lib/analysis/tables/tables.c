#include "analysis/tables/tables.h"

#include <stdlib.h>

const struct profile_table *const profile_tables[] = {
#define PROFILE_TABLE(name) &name##_table,
#include "analysis/tables/tables.def"
#undef PROFILE_TABLE
    NULL};

/* Times are shares of all ranks' wall time, and anything else of its own total. */
static double whole_of(const struct profile *profile, const struct data_table *table)
{
    const struct column *main = column_with(table->columns, COLUMN_MAIN);
    if (!main || main->unit == UNIT_SECONDS)
        return profile->zones.wall_s.sum;
    double whole = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct cell cell = table_cell(table, main, table_row(table, i));
        whole += cell.type == CELL_SPREAD ? cell.spread->sum : cell_number(&cell);
        free(cell.owned);
    }
    return whole;
}

struct data_table profile_list(const struct profile *profile, const struct profile_table *type,
                               enum table_format format, size_t most)
{
    struct data_table table = {type->columns,
                               .row_size = type->row_size,
                               .format = format,
                               .most = most,
                               .title = format == IN_HTML && type->report_title ? type->report_title
                                                                                : type->title,
                               .lead = type->report_lead,
                               .context = profile};
    for (size_t i = 0; i < profile->merged_count; i++)
        if (profile_tables[i] == type) {
            table.rows = profile->merged[i].rows;
            table.count = profile->merged[i].count;
        }
    table.whole = whole_of(profile, &table);
    if (type->list)
        type->list(profile, &table);
    table_cut(&table);
    return table;
}
