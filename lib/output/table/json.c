/* Tables as JSON. What is not known is null. */
#include "output/table/table.h"

#include <err.h>
#include <stdlib.h>

static void put_spread(struct json_stream *json, const struct column *column,
                       const struct spread *spread)
{
    json_stream_open(json, column->key, '{');
    json_stream_figure(json, "min", spread->min);
    json_stream_figure(json, "avg", spread->avg);
    json_stream_figure(json, "max", spread->max);
    json_stream_close(json, '}');
    if (column->flags & COLUMN_BALANCE) {
        json_stream_index(json, "slowest_rank", spread->max_rank);
        json_stream_figure(json, "imbalance_percent", spread_imbalance(spread));
    }
}

static void put_cell(struct json_stream *json, const struct data_table *table,
                     const struct column *column, const struct cell *cell)
{
    const char *key = column->key;
    switch (cell->type) {
    case CELL_UNKNOWN:
    case CELL_TEXT:
        json_stream_text(json, key, cell->type == CELL_TEXT ? cell->text : NULL);
        break;
    case CELL_FLAG:
        json_stream_flag(json, key, cell->count);
        break;
    case CELL_COUNT:
        json_stream_count(json, key, cell->count);
        break;
    case CELL_REAL:
        json_stream_figure(json, key, cell->real);
        break;
    case CELL_SPREAD:
        put_spread(json, column, cell->spread);
        break;
    case CELL_RANKS:
        json_stream_ranks(json, key, cell->ranks);
        break;
    case CELL_ROWS:
        table_write_json(json, key, table_inside(table, column, cell));
        break;
    case CELL_OBJECT:
        json_stream_open(json, key, '{');
        table_write_json_members(json, table_inside(table, column, cell));
        json_stream_close(json, '}');
        break;
    default:
        break;
    }
}

static void put_members(struct json_stream *json, const struct data_table *table, const void *row)
{
    for (const struct column *column = table->columns; column->source.type; column++)
        if (column_is_in(column, IN_JSON)) {
            struct cell cell = table_cell(table, column, row);
            put_cell(json, table, column, &cell);
            free(cell.owned);
        }
}

void table_write_json_members(struct json_stream *json, struct data_table table)
{
    table.format = IN_JSON;
    put_members(json, &table, table.rows);
}

void table_write_json(struct json_stream *json, const char *key, struct data_table table)
{
    table.format = IN_JSON;
    json_stream_open(json, key, '[');
    for (size_t i = 0; i < table.count; i++) {
        json_stream_open(json, NULL, '{');
        put_members(json, &table, table_row(&table, i));
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

json_t *table_to_json(struct data_table table)
{
    char *text;
    size_t size;
    struct json_stream json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        err(EXIT_FAILURE, "writing JSON");
    table_write_json(&json, NULL, table);
    fclose(json.out);
    json_t *value = json_loadb(text, size, 0, NULL);
    free(text);
    return value;
}
