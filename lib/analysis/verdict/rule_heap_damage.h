/* rule_heap_damage.h: a block that was overrun, or used after it was freed. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_HEAP_DAMAGE_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_HEAP_DAMAGE_H

#include "analysis/tables/heap.h"

struct damage_ruling {
    const struct heap_damage *damage; /* or NULL */
    bool is_cause;                    /* of the first rank's failure; otherwise it is a finding */
    const struct frame *crashed_at;   /* or NULL */
    struct heap_guard_record guard;   /* summed over ranks */
};

#endif
