/* job_tables.h: a list of jobs as text, JSON, CSV or one HTML page. */
#ifndef RANKWISE_OUTPUT_USAGE_JOB_TABLES_H
#define RANKWISE_OUTPUT_USAGE_JOB_TABLES_H

#include "analysis/usage/job_list.h"
#include "common/columns.h"

struct words;

struct job_view {
    const struct job_list *list; /* in the order to show */
    bool is_grouped;
    enum job_grouping grouping;
    size_t most_rows;
    const struct words *skipped;
};

int jobs_write(FILE *out, enum table_format format, const struct job_view *view, struct error *err);

#endif
