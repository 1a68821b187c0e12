/* cases.h: how each case of a sweep stands, and how the sweep scales. The terminal's table,
 * cases.csv, summary.json and the page are views of this. */
#ifndef RANKWISE_JOBS_TABLE_CASES_H
#define RANKWISE_JOBS_TABLE_CASES_H

#include "common/words.h"
#include "rundir/status/status.h"

/* A figure that is not known is NaN. */
struct case_row {
    const char *folder;
    const json_t *values;
    int64_t ranks, threads;
    struct job_status status;
    char *outcome;  /* its verdict's, or else its state */
    char *verdict;  /* the sentence, or NULL */
    char *build_id; /* or NULL */
    double time_s;  /* outside MPI_Init and MPI_Finalize, if `profiled`; otherwise all of it */
    bool profiled;
    double mpi_share, peak_memory_bytes;
    double speedup, efficiency;
};

/* Finished cases that differ only in their cores, by rising number of those. */
struct case_series {
    char *label; /* "n=64", or "" */
    struct case_row **rows;
    size_t count;
};

struct case_table {
    const char *folder, *name;
    const char *outcome; /* ok, running or failed */
    char *text;          /* one sentence */
    struct words names;  /* of the values */
    struct case_row *rows;
    size_t count;
    size_t in_state[JOB_KILLED + 1];
    bool weak;
    struct case_series *series; /* only those of two cases or more */
    size_t series_count;
    struct words notes;
    json_t *source;
};

bool cases_folder_is_sweep(const char *folder);

/* FOLDER is borrowed. The caller destroys the result. */
struct case_table *cases_read(const char *folder, struct error *err);
void cases_destroy(struct case_table *table); /* accepts NULL */

/* Fill in the series, and each one's speed-ups. LAYOUT names the values that choose the cores. */
void cases_find_scaling(struct case_table *table, const json_t *layout);

const char *case_value(const struct case_row *row, const char *name); /* "" if it has none */
int64_t case_cores(const struct case_row *row);
/* True unless a column of the table shows that value anyway. */
bool case_value_needs_column(const char *name);

/* Up to MOST rows, in their order, with room kept for those that went wrong. Caller frees. */
const struct case_row **cases_choose(const struct case_table *table, size_t most, size_t *count);

#endif
