/* A profile as one CSV table, with a row for each figure that has a spread over ranks. */
#include "output/export/export.h"

#include "analysis/merge/compare.h"

#include <inttypes.h>
#include <stdlib.h>

/* What a row says of its figure. Counts that are 0 stay empty. */
enum { NAME, PLACE, CALLS, BYTES, LABELS };
static const uint32_t label_flags[LABELS] = {COLUMN_NAME, COLUMN_PLACE, COLUMN_CALLS, COLUMN_BYTES};

static void put_label(FILE *out, struct cell cell)
{
    putc(',', out);
    if (cell.type == CELL_TEXT)
        text_put_csv(out, cell.text);
    else if (cell.type == CELL_COUNT && cell.count)
        fprintf(out, "%" PRIu64, cell.count);
}

static void put_figure(FILE *out, const char *table, const struct cell labels[LABELS],
                       const char *key, const struct cell *cell)
{
    fputs(table, out);
    for (int i = 0; i < LABELS; i++)
        put_label(out, labels[i]);
    if (cell->type != CELL_SPREAD) {
        fprintf(out, ",%s,,%.10g,,,\n", key, cell_number(cell));
        return;
    }
    const struct spread *spread = cell->spread;
    fprintf(out, ",%s,%.10g,%.10g,%.10g,", key, spread->min, spread->avg, spread->max);
    if (spread->max_rank >= 0)
        fprintf(out, "%d", spread->max_rank);
    fprintf(out, ",%.2f\n", spread_imbalance(spread));
}

static bool has_figure(const struct column *column, bool with_reals)
{
    enum cell_type type = column->source.type;
    return column_is_in(column, IN_CSV) &&
           (type == CELL_SPREAD || column->inner_name || (with_reals && type == CELL_REAL));
}

static void put_table(FILE *out, const char *name, struct data_table table, struct cell place,
                      bool with_reals);

static void put_row(FILE *out, const char *name, const struct data_table *table, const void *row,
                    struct cell labels[LABELS], bool with_reals)
{
    for (const struct column *column = table->columns; column->source.type; column++) {
        for (int i = CALLS; i < LABELS; i++)
            if (column->flags & label_flags[i])
                labels[i] = table_cell(table, column, row);
        if (!has_figure(column, with_reals))
            continue;
        struct cell cell = table_cell(table, column, row);
        if (cell.type == CELL_ROWS)
            put_table(out, column->inner_name, table_inside(table, column, &cell),
                      cell_string(labels[PLACE].text), false);
        else if (cell.type == CELL_REAL ||
                 (cell.type == CELL_SPREAD &&
                  (cell.spread->count || !(column->flags & COLUMN_SPARSE))))
            put_figure(out, name, labels, column->key, &cell);
        free(cell.owned);
    }
}

/* PLACE is for rows that have none of their own. */
static void put_table(FILE *out, const char *name, struct data_table table, struct cell place,
                      bool with_reals)
{
    table.format = IN_CSV;
    const struct column *column = table.columns, *firsts[LABELS];
    while (column->source.type && !has_figure(column, with_reals))
        column++;
    for (int i = 0; i < LABELS; i++)
        firsts[i] = column_with(table.columns, label_flags[i]);
    for (size_t row = 0; column->source.type && row < table.count; row++) {
        struct cell labels[LABELS] = {[PLACE] = place};
        for (int i = 0; i < LABELS; i++)
            if (firsts[i])
                labels[i] = table_cell(&table, firsts[i], table_row(&table, row));
        put_row(out, name, &table, table_row(&table, row), labels, with_reals);
        free(labels[NAME].owned);
        free(labels[PLACE].owned);
    }
}

int export_csv(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    fputs("table,name,place,calls,bytes,figure,min,avg,max,slowest_rank,imbalance_percent\n", out);
    put_table(out, "run", profile_overview(source->profile), CELL_IS_UNKNOWN, false);
    for (const struct profile_table *const *type = profile_tables; *type; type++) {
        if (!(*type)->key)
            continue;
        struct data_table table = profile_list(source->profile, *type, IN_CSV, SIZE_MAX);
        put_table(out, (*type)->key, table, CELL_IS_UNKNOWN, (*type)->one_row);
        table_clear(&table);
    }
    return 0;
}

/* What is not a time has a column of its own, which is there only if it is needed. */
void export_csv_comparison(FILE *out, const struct run_comparison *comparison)
{
    bool has_values = false;
    for (size_t i = 0; i < comparison->row_count; i++)
        has_values |= comparison->rows[i].unit != UNIT_SECONDS;
    fprintf(out, "kind,name,run,ranks,calls,time_s%s\n", has_values ? ",value" : "");
    for (size_t i = 0; i < comparison->row_count; i++)
        for (size_t run = 0; run < comparison->run_count; run++) {
            const struct compared_row *row = &comparison->rows[i];
            const struct profile *profile = comparison->runs[run].profile;
            bool is_time = row->unit == UNIT_SECONDS;
            if (!row->cells[run].present)
                continue;
            fputs(row->kind, out);
            put_label(out, cell_string(row->name));
            put_label(out, cell_string(profile->run));
            put_label(out, cell_count((uint64_t)profile->ranks));
            put_label(out, cell_count(row->cells[run].calls));
            fprintf(out, ",%s%.10g%s\n", is_time ? "" : ",", row->cells[run].value,
                    is_time && has_values ? "," : "");
        }
}
