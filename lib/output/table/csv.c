/* Tables as CSV. What is not known is an empty field. */
#include "output/table/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void put_exact(FILE *out, double value)
{
    char text[32];
    for (int digits = 15;
         snprintf(text, sizeof text, "%.*g", digits, value) > 0 && strtod(text, NULL) != value;)
        digits++;
    fputs(text, out);
}

static void put_cell(FILE *out, const struct column *column, struct cell *cell)
{
    if (cell->type == CELL_TEXT)
        text_put_csv(out, cell->text);
    else if (cell->type == CELL_RANKS)
        text_put_csv(out, cell->owned = rankset_text(cell->ranks, 0));
    else if (cell->type == CELL_FLAG)
        fputs(cell->count ? "true" : "false", out);
    else if (cell->type == CELL_COUNT && (cell->count || !(column->flags & COLUMN_SPARSE)))
        fprintf(out, "%" PRIu64, cell->count);
    else if (cell->type == CELL_REAL && column->flags & COLUMN_EXACT)
        put_exact(out, cell->real);
    else if (cell->type == CELL_REAL)
        fprintf(out, fabs(cell->real) < 1e6 ? "%.6g" : "%.0f", cell->real);
    else if (cell->type == CELL_SPREAD)
        fprintf(out, "%.10g,%.10g,%.10g", cell->spread->min, cell->spread->avg, cell->spread->max);
    else if (column->source.type == CELL_SPREAD)
        fputs(",,", out);
}

/* With no ROW, the keys. */
static void put_row(FILE *out, const struct data_table *table, const void *row)
{
    const char *comma = "";
    for (const struct column *column = table->columns; column->source.type; column++) {
        if (!column_is_in(column, IN_CSV) || column->inner)
            continue;
        fputs(comma, out);
        comma = ",";
        struct cell cell = row ? table_cell(table, column, row) : cell_string(column->key);
        if (!row && column->source.type == CELL_SPREAD)
            fprintf(out, "%s_min,%s_avg,%s_max", column->key, column->key, column->key);
        else
            put_cell(out, column, &cell);
        free(cell.owned);
    }
    putc('\n', out);
}

void table_write_csv(FILE *out, struct data_table table)
{
    table.format = IN_CSV;
    put_row(out, &table, NULL);
    for (size_t i = 0; i < table.count; i++)
        put_row(out, &table, table_row(&table, i));
}
