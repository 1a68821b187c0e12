/* agreement.h: collectives that differ between their members. */
#ifndef RANKWISE_ANALYSIS_MISUSE_AGREEMENT_H
#define RANKWISE_ANALYSIS_MISUSE_AGREEMENT_H

#include "analysis/misuse/reports.h"

enum { MOST_DISPUTES = 8 };

/* One rank's records for one set of members. */
struct dispute_side {
    int32_t rank;
    struct collective_site {
        struct collective_record record;
        struct call_site site;
    } * sites;
    size_t count;
};

/* A zeroed struct is empty. */
struct agreement {
    struct pair_index claim_ids;
    struct claim *claims;
    struct group_sum *groups; /* of the rank at hand */
    size_t group_room;
    struct dispute {
        uint64_t members;
        uint32_t claim;
        bool is_unbalanced;
        struct rankset dissenters;
        struct dispute_side sides[2];
    } disputes[MOST_DISPUTES];
    size_t dispute_count;
};

void agreement_add_rank(struct agreement *agreement, const struct view *view);
/* After the last rank. Returns whether the ranks are to be read again. */
bool agreement_end(struct agreement *agreement);
void agreement_revisit(struct agreement *agreement, struct symbols *symbols,
                       const struct view *view);
void agreement_report(struct agreement *agreement, struct reports *reports);
void agreement_clear(struct agreement *agreement);

#endif
