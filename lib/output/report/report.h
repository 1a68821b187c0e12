/* report.h: report.html, one file that opens offline, for a run or for a sweep. Every table and
 * picture in it is bounded, so its size does not grow with the job's. */
#ifndef RANKWISE_OUTPUT_REPORT_REPORT_H
#define RANKWISE_OUTPUT_REPORT_REPORT_H

#include "output/report/cases_print.h"

#include <stdio.h>

struct error;
struct verdict;

/* Write it in the verdict's folder. Do this before saving the symbols, since it reads source. */
int report_write_run(const struct verdict *verdict, struct error *err);

/* Write it in the folder of a case with steps, from the case's summary. */
int report_write_steps(const char *folder, const json_t *summary, struct error *err);

/* Write it in the sweep's folder, with cases.csv. */
int report_write_sweep(const struct case_table *table, struct error *err);

#endif
