/* cases_print.h: a sweep's cases for the terminal, as CSV and as JSON. */
#ifndef RANKWISE_OUTPUT_REPORT_CASES_PRINT_H
#define RANKWISE_OUTPUT_REPORT_CASES_PRINT_H

#include "common/columns.h"
#include "jobs/table/cases.h"

#include <stdio.h>

/* The ROWS as a described table, for any format. The caller clears it. */
struct data_table cases_describe(const struct case_table *cases, const struct case_row *const *rows,
                                 size_t count);
/* A result for people, such as "0.52", or with repeats "0.52 (0.49 to 0.6)". The caller frees it.
 */
char *case_result_text(const struct case_figure *result);
/* For a column of a value or a result: its position among the table's. */
size_t case_column_position(const struct column *column);

void cases_print(FILE *out, const struct case_table *table);
void cases_write_csv(FILE *out, const struct case_table *table);
json_t *cases_json(const struct case_table *table);

#endif
