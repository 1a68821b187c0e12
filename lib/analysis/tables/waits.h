/* waits.h: the rows of the tables that come from replaying single calls. */
#ifndef RANKWISE_ANALYSIS_TABLES_WAITS_H
#define RANKWISE_ANALYSIS_TABLES_WAITS_H

#include "analysis/replay/replay.h"
#include "analysis/tables/tables.h"

/* Half of the time that was not replayed is taken for waiting, which errs by half of this. */
#define MOST_UNSEEN_SHARE 0.06

/* A row of waits_table: one MPI site. Times are the average rank's, and NaN if the replay did not
 * meet the site. */
struct wait_row {
    struct frame place;
    const char *name;
    uint16_t call;
    uint32_t spot;
    uint64_t calls, bytes;
    double time_s, waiting_s, moving_s;
    double ideal_s; /* on a network that takes no time */
};

/* A row of late_code_table or critical_path_table. */
struct code_row {
    const char *function; /* NULL if no sample tells */
    const struct frame *frame;
    struct wait_row before; /* the call that it mostly leads up to */
    double before_s;
    struct spread time_s;
    struct rankset ranks; /* those with at least half as much as the most */
};

/* What waits_table leaves for the tables after it. */
struct merge_waits {
    struct replay *windows, *timeline;
    uint64_t timeline_bytes;
    bool timeline_is_cut;
    bool threaded;       /* other threads communicate, whose calls are not replayed */
    uint32_t start_spot; /* of MPI_Init */
    struct pair_index site_ids;
    struct wait_row *sites; /* by the replay's numbers */
    size_t site_count;
    struct replay_result result; /* of the better replay; empty if there was none */
};

/* "MPI_Send from halo at halo.c:88", and "relax, before MPI_Send from ...". For the caller to free.
 */
char *wait_row_label(const struct wait_row *row);
char *code_row_label(const struct code_row *row);

#endif
