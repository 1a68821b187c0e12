/* compare.h: several runs side by side, as the difference of two or as a scaling table.
 *
 * Rows are matched by name, never by address or line, so the program may be rebuilt in between. */
#ifndef RANKWISE_ANALYSIS_MERGE_COMPARE_H
#define RANKWISE_ANALYSIS_MERGE_COMPARE_H

#include "analysis/merge/scaling.h"
#include "analysis/tables/tables.h"

enum comparison_mode { COMPARE_DIFF, COMPARE_STRONG, COMPARE_WEAK };

struct compared_cell {
    bool present;
    uint64_t calls;
    double value; /* the average rank's, of its table's main column */
    double mpi_s; /* the part of a zone's that is in MPI */
};

struct compared_row {
    const char *kind, *title; /* of its table */
    uint32_t position;        /* of that; 0 for the parts of the wall time */
    enum unit unit;
    const char *name;
    struct compared_cell *cells; /* one for each run */
    double weight;
};

/* Speedup and efficiency are against the first run, and come from working_s. */
struct compared_run {
    struct profile *profile;
    double working_s, speedup, efficiency;
    struct scaling_facts facts;
    struct scaling_limit limit;  /* unless it is a difference */
    struct compared_cell *cells; /* until the end: one for each row that there was so far */
    size_t cell_count;
};

/* Start from a zeroed struct with `mode` and `top` set. */
struct run_comparison {
    enum comparison_mode mode;
    size_t top;                /* the most rows of a kind to print */
    struct compared_run *runs; /* old, then new; or by rising number of cores */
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

#endif
