/* The stacks that a verdict shows. */
#include "analysis/verdict/rules.h"

#include "analysis/verdict/order.h"
#include "common/memory.h"

#include <string.h>

struct stack_group *verdict_add_stack(struct verdict *verdict, int32_t rank, enum stack_role role,
                                      const struct stack *stack)
{
    /* Ranks that wait in one call are each somewhere else in MPI's polling, which is no news. */
    size_t first = 0;
    while (role == ROLE_BYSTANDER && first + 1 < stack->count && !stack->frames[first].frame.own &&
           !stack->frames[first + 1].frame.own)
        first++;
    struct stack copy = {.cut = stack->cut};
    for (size_t i = stack_where(stack) ? first : 0; i < stack->count; i++)
        *APPEND(copy.frames, copy.count) = stack->frames[i];
    return stack_groups_add(&verdict->stacks, rank, role, &copy);
}

/* STACK from the caller of MPI outwards, with the same frames. Ranks that wait at one line then
 * share a stack, wherever inside MPI or its Fortran bindings each was found. */
static struct stack outside_mpi(const struct stack *stack)
{
    size_t inside = 0;
    for (size_t i = 0; i + 1 < stack->count && !stack->frames[i].frame.own; i++) {
        const char *name = stack->frames[i].frame.function;
        if (name && (strncasecmp(name, "MPI_", 4) == 0 || strncasecmp(name, "PMPI_", 5) == 0))
            inside = i + 1;
    }
    return (struct stack){stack->frames + inside, stack->count - inside, stack->cut};
}

static struct stack_group *add_stack_of(struct verdict *verdict, const struct ending *ending)
{
    const struct stack *stack = ending_stack(ending);
    if (!stack || ending_is_clean(ending))
        return NULL;
    struct stack in_main = {0}, waiting;
    if (ending_returned(ending)) {
        struct frame frame = symbols_frame(verdict->symbols, "main", NULL, 0, ending->program);
        stack_add_frame(&in_main, &frame);
        stack = &in_main;
    } else if (ending->call && !fault_of(ending) && !ending_has_crashed(ending)) {
        waiting = outside_mpi(stack);
        stack = &waiting;
    }
    bool failed = (fault_of(ending) && !verdict->rulings[RULE_launcher_killed].holds) ||
                  rankset_has(&verdict->at_fault, ending->rank);
    enum stack_role role = failed ? ROLE_FAULT : ROLE_BYSTANDER;
    struct stack_group *group = verdict_add_stack(verdict, ending->rank, role, stack);
    stack_clear(&in_main);
    if (!group->origin) {
        const char *zones = ending->backtrace ? ending->backtrace->zones : ending->zones;
        group->origin = ending;
        group->zones = zones ? xstrdup(zones) : NULL;
        group->first_unix_ns = ending->rank == verdict->first_rank;
    }
    return group;
}

void verdict_collect_stacks(struct verdict *verdict)
{
    const struct ending *first = verdict_first(verdict);
    struct stack_group *group = first ? add_stack_of(verdict, first) : NULL;
    if (group && !verdict->where)
        verdict->where = stack_where(&group->stack);
    EACH_ENDING (&verdict->evidence.endings, ending)
        if (ending != first)
            add_stack_of(verdict, ending);
}

void verdict_find_called(struct verdict *verdict)
{
    const struct ending *first = verdict_first(verdict);
    const struct stack *stack = first ? ending_stack(first) : NULL;
    if (verdict->called || !stack || !verdict->where)
        return;
    const struct frame *where = stack_where(stack);
    if (!where || where->file != verdict->where->file || where->line != verdict->where->line)
        return;
    const struct backtrace *crash = ending_has_crashed(first) ? first->backtrace : NULL;
    verdict->called = stack_called(stack);
    if (!verdict->called && crash && crash->kind != CRASH_MPI_ABORT)
        verdict->called = crash->mpi_call;
}
