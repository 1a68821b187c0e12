/* cases.h: how each case of a sweep stands, and how the sweep scales. The terminal's table,
 * cases.csv, summary.json and the page are views of this. */
#ifndef RANKWISE_JOBS_TABLE_CASES_H
#define RANKWISE_JOBS_TABLE_CASES_H

#include "common/words.h"
#include "rundir/status/status.h"

/* Over a case's repeats. A figure that is not known is NaN. */
struct case_figure {
    double median, min, max;
    const char *text; /* of a result that is no number */
};

struct case_row {
    const char *folder;
    char *label; /* its values, short enough to show, and unlike those of any other case */
    const json_t *values;
    int64_t ranks, threads;
    struct job_status status;
    char *outcome;  /* its verdict's, or else its state */
    char *verdict;  /* the sentence, or NULL */
    char *step;     /* that went wrong, or NULL */
    char *build_id; /* or NULL */
    bool has_report;
    /* Outside MPI_Init and MPI_Finalize, if `profiled`; otherwise all of it. */
    struct case_figure time_s;
    bool profiled;
    double mpi_share, peak_memory_bytes;
    double speedup, efficiency;
    json_t *stored_results;
    struct case_figure *results; /* one for each of the table's */
    /* With `repeat`. The rest of the row is then that of the first to go wrong, or of the median.
     */
    const struct case_row *repeats;
    size_t repeats_ok;
};

/* Finished cases that differ only in their ranks or their threads, by rising number of cores. */
struct case_series {
    char *label;                 /* "n=64, threads=2", or "" */
    const struct case_row *base; /* that its speed-ups are measured from */
    struct case_row **rows;
    size_t count;
};

struct case_table {
    const char *folder, *name;
    const char *command;   /* that asked for the sweep, or NULL */
    const char *outcome;   /* ok, running or failed */
    char *text;            /* one sentence */
    struct words names;    /* of the values */
    struct words results;  /* their names */
    json_t *short_values;  /* by name, and then by the value, for those that are too long */
    size_t repeat;         /* 1 if the cases are not repeated */
    struct case_row *runs; /* that many for each row */
    struct case_row *rows; /* which borrow from those */
    size_t count;
    size_t in_state[JOB_KILLED + 1];
    int64_t first_unix_ms, last_unix_ms; /* when a case was first asked for, and last ended; or 0 */
    bool weak;
    struct case_series *series;
    size_t series_count;
    struct words notes;
    bool (*is_secret)(const char *value);
    json_t *source;
};

bool cases_folder_is_sweep(const char *folder);

/* FOLDER is borrowed. The caller destroys the result. A value that IS_SECRET is never shortened,
 * since a part of it could no longer be recognised and masked. */
struct case_table *cases_read(const char *folder, bool (*is_secret)(const char *value),
                              struct error *err);
void cases_destroy(struct case_table *table); /* accepts NULL */

/* Fill in `short_values`. */
void cases_shorten_values(struct case_table *table);
/* Fill in the series, and each one's speed-ups. LAYOUT names the values that choose the cores. */
void cases_find_scaling(struct case_table *table, const json_t *layout);

const char *case_value(const struct case_row *row, const char *name); /* "" if it has none */
int64_t case_cores(const struct case_row *row);
/* The same, or the part of it in which it differs from the other cases' values. */
const char *case_short_value(const struct case_table *table, const struct case_row *row,
                             const char *name);
/* "n=64, mesh=fine" for the NAMES. The caller frees it. */
char *case_label(const struct case_table *table, const struct case_row *row,
                 const struct words *names);
/* True unless a column of the table shows that value anyway. */
bool case_value_needs_column(const char *name);

bool case_went_wrong(const struct case_row *row);

/* Up to MOST rows, in their order, with room kept for those that went wrong. Caller frees. */
const struct case_row **cases_choose(const struct case_table *table, size_t most, size_t *count);

#endif
