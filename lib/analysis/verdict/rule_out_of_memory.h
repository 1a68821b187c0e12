/* rule_out_of_memory.h: why memory ran out, and who held it. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_OUT_OF_MEMORY_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_OUT_OF_MEMORY_H

#include "analysis/tables/heap.h"

enum memory_case {
    MEMORY_LEAK,
    MEMORY_ABSURD,       /* one line asked for many times what there is */
    MEMORY_LOPSIDED,     /* one rank held far more than the rest */
    MEMORY_SHARED_FILES, /* in /dev/shm */
    MEMORY_STRANGERS,    /* processes that are not ranks */
    MEMORY_NEEDS_MORE,
    MEMORY_PERHAPS, /* a request was refused, but the rank may have failed for another reason */
};

struct memory_ruling {
    enum memory_case kind;
    bool was_refused; /* otherwise the kernel killed a process */
    bool is_inferred; /* nothing says so, but all ranks vanished as the limit came near */
    int32_t victim;   /* the rank that was refused or killed; -1 if all died at once */
    const struct rank_memory *memory; /* of the rank that held most */
    const struct heap_holder *holder; /* its line to look at, or NULL */
    double limit_bytes;               /* or 0 */
    double held_bytes, typical_bytes; /* by that rank, and by the median of the others */
    double wanted_bytes;              /* by that rank, once it had touched what it asked for */
    /* Of the ranks that share the limit. */
    int32_t sharers;
    double all_held_bytes, all_bytes_per_s;
};

struct verdict;
bool out_of_memory_is_cause(const struct verdict *verdict);

#endif
