/* rule_memcheck.h: the detail of the rule memcheck, which holds if any rank ran under it. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_MEMCHECK_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_MEMCHECK_H

#include "analysis/logs/memcheck_log.h"

struct memcheck_ruling {
    /* Each rank's first error, the one to tell of first. There may be none. */
    struct rank_error {
        int32_t rank;
        struct memcheck_error error;
        struct stack_group *group; /* in the verdict's stacks */
    } * errors;
    size_t count;
    enum { MEMCHECK_ONLY_FAULT, MEMCHECK_CAUSE, MEMCHECK_UNRELATED } role; /* of the first */
};

#endif
