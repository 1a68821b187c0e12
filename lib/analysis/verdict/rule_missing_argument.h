/* rule_missing_argument.h: what the rule on short Fortran calls hands to its wording. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_MISSING_ARGUMENT_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_MISSING_ARGUMENT_H

#include <stdbool.h>
#include <stddef.h>

struct missing_argument {
    char call[48];        /* "MPI_Bcast" */
    size_t given, needed; /* `given` is 0 if the source cannot tell */
    bool has_status;
};

#endif
