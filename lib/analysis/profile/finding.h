/* finding.h: one thing that a user should know about a run, be it a fault or a cost. */
#ifndef RANKWISE_ANALYSIS_PROFILE_FINDING_H
#define RANKWISE_ANALYSIS_PROFILE_FINDING_H

#include "common/rankset.h"

struct frame;

/* All but the kind and the text may be zero. */
struct finding {
    const char *kind; /* a literal, which the manual lists */
    char *text;       /* owned */
    struct rankset ranks;
    const struct frame *where; /* borrowed; the place in the user's code to look at */
    double stake_s;            /* about how much sooner the run could end */
};

/* The copy borrows `where` too. */
struct finding finding_copy(const struct finding *finding);
/* Free the array and all that its findings own. */
void findings_free(struct finding *findings, size_t count);

#endif
