/* sweep_sections.h: the parts of a sweep's page. Each writes nothing if it has nothing to show. */
#ifndef RANKWISE_OUTPUT_REPORT_SWEEP_SECTIONS_H
#define RANKWISE_OUTPUT_REPORT_SWEEP_SECTIONS_H

#include <stdio.h>

struct case_table;

enum { SWEEP_MOST_SERIES = 8 }; /* in one plot, since there are that many colours */

void sweep_put_failures(FILE *out, const struct case_table *table);
void sweep_put_results(FILE *out, const struct case_table *table);
void sweep_put_scaling(FILE *out, const struct case_table *table);

#endif
