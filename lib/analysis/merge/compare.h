/* compare.h: several runs side by side, as the difference of two or as a scaling table.
 *
 * Rows are matched by name, never by address or line, so the program may be rebuilt in between. */
#ifndef RANKWISE_ANALYSIS_MERGE_COMPARE_H
#define RANKWISE_ANALYSIS_MERGE_COMPARE_H

#include "analysis/profile/profile.h"

enum comparison_mode { COMPARE_DIFF, COMPARE_STRONG, COMPARE_WEAK };

enum compared_kind {
    COMPARED_RUN, /* the parts of the wall time */
    COMPARED_ZONE,
    COMPARED_FUNCTION,
    COMPARED_CALL,
    COMPARED_SITE,
    COMPARED_REGION,
    COMPARED_KINDS
};
extern const char *const compared_kind_names[COMPARED_KINDS];

struct compared_cell {
    bool present;
    uint64_t calls;
    double time_s; /* the average rank's; of a zone or function, its own time */
    double mpi_s;  /* the part of a zone's that is in MPI */
};

struct compared_row {
    enum compared_kind kind;
    const char *name;
    struct compared_cell *cells; /* one for each run */
    double weight;
};

/* Speedup and efficiency are against the first run, and come from working_s. */
struct compared_run {
    struct profile *profile;
    double working_s, speedup, efficiency;
    struct compared_cell *cells; /* until the end: one for each row that there was so far */
    size_t cell_count;
};

/* Start from a zeroed struct with `mode` and `top` set. */
struct run_comparison {
    enum comparison_mode mode;
    size_t top;                /* the most rows of a kind to print */
    struct compared_run *runs; /* old, then new; or by rising number of ranks */
    struct compared_row *rows; /* by kind, then the greatest change or cost first */
    char **regressions;        /* sentences */
    size_t run_count, row_count, regression_count;
    struct name_index names;
    struct pair_index row_ids;
};

/* The comparison takes PROFILE over, and drops its tables. */
void run_comparison_add(struct run_comparison *comparison, struct profile *profile);
/* Match the rows, after the last run. Fails if the runs cannot be compared in that mode. */
int run_comparison_end(struct run_comparison *comparison, struct error *err);
/* Of a difference, list as regressions what grew by more than PERCENT. */
void run_comparison_check(struct run_comparison *comparison, double percent);
void run_comparison_clear(struct run_comparison *comparison);

void run_comparison_print(FILE *out, const struct run_comparison *comparison);

#endif
