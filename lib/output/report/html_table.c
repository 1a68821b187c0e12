/* A described table as HTML. Each cell carries the value that its column sorts by. */
#include "output/report/html.h"

#include <math.h>
#include <stdlib.h>

static bool is_whole_spread(const struct column *column)
{
    return column->source.type == CELL_SPREAD && column->flags & COLUMN_MAIN;
}

static void put_heading(FILE *out, const struct column *column)
{
    enum cell_type type = column->source.type;
    if (is_whole_spread(column)) {
        fprintf(out, "<th>Share<th>Average<th>%s<th>On rank",
                column->unit == UNIT_SECONDS ? "Longest" : "Largest");
        return;
    }
    bool is_text = type == CELL_TEXT || type == CELL_RANKS || type == CELL_DRAWN;
    fputs(is_text ? "<th class=t>" : "<th>", out);
    html_text(out, column->html_heading ? column->html_heading : column->heading,
              HTML_LONGEST_NAME);
}

static void put_bar(FILE *out, double value, const char *text, double share, const char *tint)
{
    fprintf(out, "<td data-v=%.6g class=share>%s<span><i class=%s style='width:%.1f%%'></i></span>",
            value, text, tint ? tint : "compute", 100 * fmin(share, 1));
}

static void put_number(FILE *out, const struct data_table *table, const struct column *column,
                       const struct cell *cell)
{
    const char *tint = cell->tint ? cell->tint : column->tint;
    double whole = cell->whole != 0 ? cell->whole : table->whole;
    double value = cell->type == CELL_SPREAD ? cell->spread->max : cell_number(cell);
    if (is_whole_spread(column)) {
        const struct spread *spread = cell->spread;
        double share = whole > 0 ? spread->sum / whole : 0;
        put_bar(out, share, text_share(share, 1).text, share, tint);
        td_figure(out, spread->avg, column_figure(column, spread->avg).text);
        td_figure(out, value, column_figure(column, value).text);
        td_rank(out, spread->max_rank);
    } else if (column->flags & COLUMN_BAR && (column->unit == UNIT_SHARE || value > 0))
        put_bar(out, value, column_figure(column, value).text,
                column->unit == UNIT_SHARE ? value : value / whole, tint);
    else if (column->unit == UNIT_RANK)
        td_rank(out, (int32_t)value);
    else if (cell->type == CELL_COUNT && !column->unit)
        td_count(out, cell->count);
    else
        td_figure(out, value, column_figure(column, value).text);
}

static void put_cell(FILE *out, const struct data_table *table, const struct column *column,
                     const void *row)
{
    struct cell cell = table_cell(table, column, row);
    if (cell.type == CELL_RANKS)
        cell = cell_owned_string(rankset_phrase(cell.ranks));
    if (cell.type == CELL_FLAG)
        cell = cell_string(cell.count ? "yes" : "no");
    if (cell.type == CELL_TEXT || column->source.type == CELL_TEXT) {
        const char *text = cell.type == CELL_TEXT ? cell.text : NULL;
        html_text_cell(out, text, column->flags & COLUMN_CODE);
        html_value(out, column->heading, text, HTML_LONGEST_NAME);
    } else if (cell.type == CELL_COUNT || cell.type == CELL_REAL || cell.type == CELL_SPREAD)
        put_number(out, table, column, &cell);
    else
        for (int i = is_whole_spread(column) ? 4 : 1; i > 0; i--)
            td_figure(out, 0, "");
    free(cell.owned);
}

void html_put_table(FILE *out, struct data_table table, void (*draw)(FILE *out, struct cell_at at))
{
    table.format = IN_HTML;
    fputs("<div class=table><table><thead><tr>", out);
    for (const struct column *column = table.columns; column->source.type; column++)
        if (column_is_in(column, IN_HTML))
            put_heading(out, column);
    for (size_t i = 0; i < table.count; i++) {
        fputs(i ? "\n<tr>" : "<tbody>\n<tr>", out);
        for (const struct column *column = table.columns; column->source.type; column++)
            if (!column_is_in(column, IN_HTML))
                continue;
            else if (column->source.type == CELL_DRAWN && draw)
                draw(out, (struct cell_at){table_row(&table, i), column, &table});
            else
                put_cell(out, &table, column, table_row(&table, i));
    }
    fputs("</table></div>\n", out);
    if (table.left_out)
        fprintf(out, "<p class=note>These are %zu of %zu rows.</p>\n", table.count,
                table.count + table.left_out);
}
