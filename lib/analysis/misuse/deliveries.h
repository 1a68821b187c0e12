/* deliveries.h: messages that were never received, or that their receive had no room for. */
#ifndef RANKWISE_ANALYSIS_MISUSE_DELIVERIES_H
#define RANKWISE_ANALYSIS_MISUSE_DELIVERIES_H

#include "analysis/misuse/reports.h"

/* A zeroed struct is empty. */
struct deliveries {
    struct inbox {
        int32_t waiting; /* sent to the rank and not received; it wraps, as the counts do */
        uint32_t posted; /* receives that were never completed, and may have taken some */
        bool is_sure, has_finished, is_wanted;
    } * inboxes; /* by rank */
    size_t inbox_count;
    struct truncation *truncations;
    size_t truncation_count;
    struct map links; /* between two ranks, for the inboxes that are wanted */
};

void deliveries_add_rank(struct deliveries *all, struct symbols *symbols, const struct view *view);
/* After the last rank. Returns whether the ranks are to be read again. */
bool deliveries_end(struct deliveries *all);
void deliveries_revisit(struct deliveries *all, struct symbols *symbols, const struct view *view);
void deliveries_report(const struct deliveries *all, struct reports *reports);
void deliveries_clear(struct deliveries *all);

/* Did RANK finish, having received all that was sent to it? */
bool deliveries_are_complete(const struct deliveries *all, int32_t rank);

#endif
