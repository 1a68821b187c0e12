/* rules.h: the rules of rules.def, and what they share. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULES_H
#define RANKWISE_ANALYSIS_VERDICT_RULES_H

#include "analysis/verdict/verdict.h"

/* Each returns whether it holds, and changes VERDICT only then. It prints and words nothing. */
#define DECIDES(name) bool rule_##name(struct verdict *verdict, struct ruling *ruling);
#define ADDS DECIDES
#include "analysis/verdict/rules.def"
#undef ADDS
#undef DECIDES

/* The ending of the first rank at fault, or NULL. */
static inline const struct ending *verdict_first(const struct verdict *verdict)
{
    return endings_find(&verdict->evidence.endings, verdict->first_rank);
}

/* Count RANK in the group of STACK, which is copied. */
struct stack_group *verdict_add_stack(struct verdict *verdict, int32_t rank, enum stack_role role,
                                      const struct stack *stack);
/* Add every rank's stack, and take `where` from the first one's unless it is set. */
void verdict_collect_stacks(struct verdict *verdict);
/* Set `called`, once `where` is settled. */
void verdict_find_called(struct verdict *verdict);
/* Add what gdb saw on the ranks that it had. */
void verdict_collect_values(struct verdict *verdict);

#endif
