/* rule_exception.h: what the rule on C++ exceptions hands to its wording. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_EXCEPTION_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_EXCEPTION_H

#include "analysis/verdict/verdict.h"

/* The ruling is about the rank that threw. Its detail is set if the exception is the cause. */
static inline bool exception_is_cause(const struct verdict *verdict)
{
    return verdict->rulings[RULE_exception].detail;
}

#endif
