/* Tables for the terminal: figures to the right of their columns, and text to the left. */
#include "output/table/table.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

enum { LONGEST_LINE = 8191, MOST_RANK_RANGES = 8 };

struct line {
    size_t length;
    char text[LONGEST_LINE + 1];
};

struct slot {
    const struct column *column;
    size_t width;
    bool is_text;
};

static void put_line(FILE *out, struct line *line)
{
    line->text[line->length] = '\0';
    text_make_printable(line->text);
    size_t length = strlen(line->text);
    while (length && line->text[length - 1] == ' ')
        length--;
    line->text[length] = '\n';
    fwrite(line->text, 1, length + 1, out);
    line->length = 0;
}

void print_line(FILE *out, const char *format, ...)
{
    for (; *format == '\n'; format++)
        putc('\n', out);
    struct line line;
    va_list args;
    va_start(args, format);
    vsnprintf(line.text, sizeof line.text, format, args);
    va_end(args);
    line.length = strlen(line.text);
    put_line(out, &line);
}

void print_left_out(FILE *out, size_t rows)
{
    if (rows)
        print_line(out, "  (%zu more with --all)", rows);
}

struct spread_text spread_text(const struct spread *spread, enum unit unit, double whole)
{
    struct column column = {.unit = unit};
    char rank[16] = "";
    if (spread->max_rank >= 0 && spread->max > 0)
        snprintf(rank, sizeof rank, "(%d)", spread->max_rank);
    struct spread_text cells;
    snprintf(cells.text, sizeof cells.text, "%7.12s %9.16s %9.16s %9.16s %7s",
             text_share(spread->sum, whole).text, column_figure(&column, spread->min).text,
             column_figure(&column, spread->avg).text, column_figure(&column, spread->max).text,
             rank);
    return cells;
}

static void add_blanks(struct line *line, size_t count)
{
    while (count-- && line->length < LONGEST_LINE)
        line->text[line->length++] = ' ';
}

static void add_text(struct line *line, const struct slot *slot, bool is_first, const char *text)
{
    size_t length = strlen(text), padding = length < slot->width ? slot->width - length : 0;
    add_blanks(line, (is_first ? 0 : 1 + slot->is_text) + (slot->is_text ? 0 : padding));
    length = length < LONGEST_LINE - line->length ? length : LONGEST_LINE - line->length;
    memcpy(line->text + line->length, text, length);
    line->length += length;
    add_blanks(line, slot->is_text ? padding : 0);
}

static bool is_whole_spread(const struct column *column)
{
    return column->source.type == CELL_SPREAD && column->flags & COLUMN_MAIN;
}

static struct figure figure_of(const struct column *column, const struct cell *cell)
{
    double value = cell->type == CELL_SPREAD ? cell->spread->max : cell_number(cell);
    struct figure figure = {"-"};
    if (column->unit == UNIT_PART) {
        if (value > 0.005)
            snprintf(figure.text, sizeof figure.text, "%.0f%%", 100 * value);
    } else if (value == 0 && (column->flags & COLUMN_SPARSE || column->unit == UNIT_BYTES))
        return figure;
    else if (cell->type == CELL_COUNT && column->unit != UNIT_BYTES)
        snprintf(figure.text, sizeof figure.text, "%" PRIu64, cell->count);
    else
        figure = column_figure(column, value);
    return figure;
}

/* The text lies in CELL, which may come to own it, or in BUFFER. */
static const char *text_of(const struct data_table *table, const struct column *column,
                           struct cell *cell, struct spread_text *buffer)
{
    switch (cell->type) {
    case CELL_UNKNOWN:
        return "-";
    case CELL_TEXT:
        return cell->text;
    case CELL_FLAG:
        return cell->count ? "yes" : "no";
    case CELL_RANKS:
        return cell->owned = rankset_text(cell->ranks, MOST_RANK_RANGES);
    case CELL_COUNT:
    case CELL_REAL:
    case CELL_SPREAD:
        if (is_whole_spread(column))
            *buffer = spread_text(cell->spread, column->unit,
                                  cell->whole != 0 ? cell->whole : table->whole);
        else
            memcpy(buffer->text, figure_of(column, cell).text, sizeof(struct figure));
        return buffer->text;
    default:
        return "";
    }
}

static const char *heading_of(const struct column *column)
{
    return is_whole_spread(column) ? SPREAD_HEADING : column->heading;
}

static struct slot slot_of(const struct column *column)
{
    enum cell_type type = column->source.type;
    struct slot slot = {column, (size_t)column->width, type == CELL_TEXT || type == CELL_RANKS};
    if (!slot.width && !slot.is_text)
        slot.width = column->unit == UNIT_SHARE ? 7 : type == CELL_COUNT && !column->unit ? 11 : 9;
    size_t heading = strlen(heading_of(column));
    slot.width = heading > slot.width ? heading : slot.width;
    return slot;
}

static void widen(const struct data_table *table, struct slot *slot)
{
    for (size_t i = 0; i < table->count; i++) {
        struct spread_text buffer;
        struct cell cell = table_cell(table, slot->column, table_row(table, i));
        size_t length = strlen(text_of(table, slot->column, &cell, &buffer));
        slot->width = length > slot->width ? length : slot->width;
        free(cell.owned);
    }
}

static struct slot *lay_out(const struct data_table *table, size_t *count)
{
    struct slot *slots = NULL;
    for (int goes_last = 0; goes_last < 2; goes_last++)
        for (const struct column *column = table->columns; column->source.type; column++)
            if (column_is_in(column, IN_TEXT) &&
                (slot_of(column).is_text && !table->in_order) == goes_last)
                *APPEND(slots, *count) = slot_of(column);
    for (size_t i = 0; i + 1 < *count; i++)
        if (slots[i].is_text)
            widen(table, &slots[i]);
    return slots;
}

void table_print(FILE *out, struct data_table table)
{
    table.format = IN_TEXT;
    size_t count = 0;
    struct slot *slots = lay_out(&table, &count);
    struct line line = {0};
    if (table.title)
        print_line(out, "\n%s", table.title);
    for (size_t i = 0; i < count; i++)
        add_text(&line, &slots[i], i == 0, heading_of(slots[i].column));
    put_line(out, &line);
    for (size_t row = 0; row < table.count; row++) {
        for (size_t i = 0; i < count; i++) {
            struct spread_text buffer;
            struct cell cell = table_cell(&table, slots[i].column, table_row(&table, row));
            add_text(&line, &slots[i], i == 0, text_of(&table, slots[i].column, &cell, &buffer));
            free(cell.owned);
        }
        put_line(out, &line);
    }
    print_left_out(out, table.left_out);
    if (table.footer)
        print_line(out, "%s", table.footer);
    free(slots);
}
