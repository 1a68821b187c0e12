/* history.h: the run over time, from the ranks that keep a history. */
#ifndef RANKWISE_ANALYSIS_TABLES_HISTORY_H
#define RANKWISE_ANALYSIS_TABLES_HISTORY_H

#include "analysis/tables/tables.h"

enum { MOST_PERIODS = 60, PERIOD_FUNCTIONS = 12 };

enum activity { DOING_COMPUTE, DOING_MPI, DOING_IO, DOING_NOTHING, DOING_STARTUP, DOING_COUNT };

struct period_function {
    const char *name;
    double share;
};

/* A row of over_time_table. Shares are of the main threads' time. */
struct period_row {
    double start_s, end_s;
    double shares[DOING_COUNT];
    double parallel, load_balance, communication; /* NaN outside MPI's start and end */
    double calls_per_s;                           /* of MPI, on the average rank */
    struct period_function functions[PERIOD_FUNCTIONS];
    size_t function_count;
};

/* The user's function that a sample was in; or else the MPI call, or the innermost function. */
struct history_function {
    const char *name;
    const struct frame *frame;
};

struct history_moment {
    uint32_t function; /* an index into merge_history.functions; INDEX_ABSENT if it had no core */
    uint32_t after;    /* the spot of the last MPI call, or INDEX_ABSENT */
    uint8_t activity;
    bool in_call;
};

struct history_point {
    double at_s, mpi_s, calls;
};

struct rank_history {
    int32_t rank;
    double wall_s, span_start_s, span_s;
    struct history_moment *moments;
    struct history_point *points;
    size_t moment_count, point_count;
};

/* The state of over_time_table. */
struct merge_history {
    struct rank_history *ranks;
    struct history_function *functions;
    size_t rank_count, function_count;
    struct pair_index function_ids;
};

/* Keep the history of the rank at hand. */
void merge_history_add(struct merger *merger, struct merge_history *history);
void merge_history_clear(struct merge_history *history);

/* COUNT periods that follow each other, as one. */
struct period_row periods_join(const struct period_row *periods, size_t count);

#endif
