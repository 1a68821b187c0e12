/* table.h: a described table (common/columns.h) as text, JSON and CSV. HTML is in report/html.h.
 * Each renderer sets the table's format, and writes all its rows. */
#ifndef RANKWISE_OUTPUT_TABLE_TABLE_H
#define RANKWISE_OUTPUT_TABLE_TABLE_H

#include "common/columns.h"
#include "output/table/json_stream.h"

/* A blank line and the title, if it has one; the headings and rows; then how many were left out,
 * and the footer. */
void table_print(FILE *out, struct data_table table);

/* One line. Control characters, which users' names can hold, do not reach the terminal. */
void print_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
void print_left_out(FILE *out, size_t rows); /* nothing for 0 */

/* A main column's spread, for those who lay out their own lines. Valid to the statement's end. */
#define SPREAD_HEADING "  Share       Min       Avg       Max  (rank)"
struct spread_text {
    char text[96];
};
struct spread_text spread_text(const struct spread *spread, enum unit unit, double whole);

/* An array of objects. KEY is as for json_stream_open. */
void table_write_json(struct json_stream *json, const char *key, struct data_table table);
/* The first row's members, in the object that is open. */
void table_write_json_members(struct json_stream *json, struct data_table table);
/* The array as a value, for a small table that is part of a larger one. */
json_t *table_to_json(struct data_table table);

/* A line of keys, and one for each row. A spread gives KEY_min, KEY_avg and KEY_max. */
void table_write_csv(FILE *out, struct data_table table);

#endif
