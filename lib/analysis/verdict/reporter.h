/* reporter.h: a function that only reports an error, such as die(), gives way to its caller. */
#ifndef RANKWISE_ANALYSIS_VERDICT_REPORTER_H
#define RANKWISE_ANALYSIS_VERDICT_REPORTER_H

#include "analysis/stacks/stacks.h"

/* As stack_where, for a STACK that printed MESSAGE or gave up with it. MESSAGE may be NULL. */
const struct frame *reporter_find_caller(struct symbols *symbols, const struct stack *stack,
                                         const char *message);

#endif
