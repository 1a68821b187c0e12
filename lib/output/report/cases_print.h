/* cases_print.h: a sweep's cases for the terminal, as CSV and as JSON. */
#ifndef RANKWISE_OUTPUT_REPORT_CASES_PRINT_H
#define RANKWISE_OUTPUT_REPORT_CASES_PRINT_H

#include "jobs/table/cases.h"

#include <stdio.h>

void cases_print(FILE *out, const struct case_table *table);
void cases_write_csv(FILE *out, const struct case_table *table);
json_t *cases_json(const struct case_table *table);

#endif
