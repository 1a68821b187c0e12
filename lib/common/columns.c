#include "common/columns.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

void *table_own(struct data_table *table, void *block)
{
    return *APPEND(table->owned, table->owned_count) = block;
}

void table_clear(struct data_table *table)
{
    for (size_t i = 0; i < table->owned_count; i++)
        free(table->owned[i]);
    free(table->owned);
    *table = (struct data_table){0};
}

void table_cut(struct data_table *table)
{
    if (table->count <= table->most)
        return;
    table->left_out += table->count - table->most;
    table->count = table->most;
}

struct cell table_cell(const struct data_table *table, const struct column *column, const void *row)
{
    struct cell_at at = {row, column, table};
    return column->source.get ? column->source.get(at) : cell_of_field(at);
}

struct data_table table_inside(const struct data_table *outer, const struct column *column,
                               const struct cell *cell)
{
    return (struct data_table){column->inner,           cell->rows,
                               cell->row_size,          cell->row_count,
                               .format = outer->format, .context = outer->context};
}

bool column_is_in(const struct column *column, enum table_format format)
{
    if (column->only)
        return column->only & format;
    return format & (IN_JSON | IN_CSV) ? column->key : column->heading;
}

const struct column *column_with(const struct column *columns, uint32_t flags)
{
    for (; columns && columns->source.type; columns++)
        if (columns->flags & flags)
            return columns;
    return NULL;
}

struct cell cell_of_field(struct cell_at at)
{
    const void *field = (const char *)at.row + at.column->source.offset;
    bool is_wide = at.column->source.size == sizeof(int64_t);
    switch (at.column->source.type) {
    case CELL_TEXT:
        return cell_string(*(const char *const *)field);
    case CELL_FLAG:
        return (struct cell){CELL_FLAG, .count = *(const bool *)field};
    case CELL_COUNT:
        return cell_count(is_wide ? *(const uint64_t *)field : *(const uint32_t *)field);
    case CELL_INDEX: {
        int64_t index = is_wide ? *(const int64_t *)field : *(const int32_t *)field;
        return index < 0 ? CELL_IS_UNKNOWN : cell_count((uint64_t)index);
    }
    case CELL_REAL:
        return cell_real(*(const double *)field);
    case CELL_SPREAD:
        return (struct cell){CELL_SPREAD, .spread = field};
    case CELL_RANKS:
        return (struct cell){CELL_RANKS, .ranks = field};
    default:
        return CELL_IS_ABSENT;
    }
}

struct cell cell_string(const char *text)
{
    return (struct cell){text ? CELL_TEXT : CELL_UNKNOWN, .text = text};
}

struct cell cell_owned_string(char *text)
{
    return (struct cell){text ? CELL_TEXT : CELL_UNKNOWN, .text = text, .owned = text};
}

struct cell cell_count(uint64_t count)
{
    return (struct cell){CELL_COUNT, .count = count};
}

struct cell cell_real(double real)
{
    return isfinite(real) ? (struct cell){CELL_REAL, .real = real} : CELL_IS_UNKNOWN;
}

struct cell cell_share(double part, double whole)
{
    return cell_real(whole > 0 ? part / whole : 0);
}

struct cell cell_rows(const void *rows, size_t row_size, size_t count)
{
    return (struct cell){CELL_ROWS, .rows = rows, .row_size = row_size, .row_count = count};
}

double cell_number(const struct cell *cell)
{
    if (cell->type == CELL_SPREAD)
        return cell->spread->avg;
    return cell->type == CELL_COUNT  ? (double)cell->count
           : cell->type == CELL_REAL ? cell->real
                                     : 0;
}

struct figure column_figure(const struct column *column, double value)
{
    if (column->unit == UNIT_SECONDS)
        return text_seconds(value);
    if (column->unit == UNIT_BYTES)
        return text_bytes(value);
    bool is_share = column->unit == UNIT_SHARE || column->unit == UNIT_PART;
    struct figure figure;
    snprintf(figure.text, sizeof figure.text,
             column->format ? column->format
             : is_share     ? "%.1f%%"
                            : "%.6g",
             is_share ? 100 * value : value);
    return figure;
}

struct figure text_share(double part, double whole)
{
    return column_figure(&(struct column){.unit = UNIT_SHARE}, whole > 0 ? part / whole : 0);
}
