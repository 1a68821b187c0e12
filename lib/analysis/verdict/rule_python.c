/* Python's own ways to fail. The detail of python_exception is the struct python_exception. */
#include "analysis/verdict/order.h"
#include "analysis/verdict/rules.h"

#include "common/cpython/cpython.h"
#include "common/memory.h"

#include <string.h>

/* Not so for one that answers an order to stop, or that follows another rank's failure. */
static bool can_be_the_cause(const struct evidence *evidence,
                             const struct python_exception *exception)
{
    const struct ending *ending = endings_find(&evidence->endings, exception->rank);
    if (!ending || ending_is_clean(ending) ||
        (ending->stop.cause && ending->stop.unix_ns < exception->unix_ns &&
         ending != evidence->first) ||
        (evidence->stop.cause && strcmp(exception->type, "KeyboardInterrupt") == 0))
        return false;
    if (exception->is_handled &&
        !(ending_has_crashed(ending) && ending->backtrace->kind == CRASH_MPI_ABORT))
        return false;
    return !evidence->first || ending == evidence->first ||
           exception->unix_ns < order_time_of(evidence->first);
}

static bool are_alike(const struct python_exception *a, const struct python_exception *b)
{
    return a->type == b->type && a->stack == b->stack;
}

static struct python_exception *find_first(const struct verdict *verdict)
{
    const struct python_evidence *python = &verdict->evidence.python;
    struct python_exception *first = NULL, *blamed = NULL;
    for (size_t i = 0; i < python->exception_count; i++) {
        struct python_exception *exception = &python->exceptions[i];
        if (!can_be_the_cause(&verdict->evidence, exception))
            continue;
        first = !first || exception->unix_ns < first->unix_ns ? exception : first;
        blamed = exception->rank == verdict->first_rank ? exception : blamed;
    }
    return blamed && are_alike(blamed, first) ? blamed : first;
}

static bool has_all(const struct rankset *set, const struct rankset *part)
{
    for (int32_t rank = -1; (rank = rankset_next(part, rank)) >= 0;)
        if (!rankset_has(set, rank))
            return false;
    return true;
}

static void remove_all(struct rankset *set, const struct rankset *unwanted)
{
    struct rankset rest = {0};
    for (int32_t rank = -1; (rank = rankset_next(set, rank)) >= 0;)
        if (!rankset_has(unwanted, rank))
            rankset_add(&rest, rank);
    rankset_clear(set);
    *set = rest;
}

/* The traceback takes the place of where the ranks went afterwards. */
static struct stack_group *show_traceback(struct verdict *verdict, const struct stack *traceback)
{
    struct stack_group *shown = NULL;
    for (size_t i = 0; i < verdict->stacks.count; i++) {
        struct stack_group *group = verdict->stacks.items[i];
        if (rankset_has(&group->ranks, verdict->first_rank) &&
            has_all(&verdict->at_fault, &group->ranks))
            shown = group;
    }
    if (!shown)
        shown = verdict_add_stack(verdict, verdict->first_rank, ROLE_FAULT, traceback);
    stack_clear(&shown->stack);
    for (size_t i = 0; i < traceback->count; i++)
        stack_add_frame(&shown->stack, &traceback->frames[i].frame);
    shown->stack.cut = traceback->cut;
    shown->role = ROLE_FAULT;
    shown->origin = NULL;
    shown->first_unix_ns = 1;
    rankset_add_all(&shown->ranks, &verdict->at_fault);
    return shown;
}

bool rule_python_exception(struct verdict *verdict, struct ruling *ruling)
{
    const struct python_evidence *python = &verdict->evidence.python;
    struct python_exception *first = verdict->outcome == OUTCOME_OK ? NULL : find_first(verdict);
    if (!first)
        return false;
    struct rankset raisers = {0};
    for (size_t i = 0; i < python->exception_count; i++)
        if (are_alike(&python->exceptions[i], first))
            rankset_add(&raisers, python->exceptions[i].rank);
    if (verdict->rulings[RULE_rank_failed].holds)
        rankset_add_all(&verdict->failed_later, &verdict->at_fault);
    else /* it would only quote the traceback */
        verdict->rulings[RULE_last_words].holds = false;
    remove_all(&verdict->failed_later, &raisers);
    remove_all(&verdict->ended_after, &raisers);
    rankset_clear(&verdict->at_fault);
    verdict->at_fault = raisers;
    verdict->first_rank = first->rank;
    struct stack_group *group = show_traceback(verdict, first->stack);
    group->heading = xstrdup(first->type);
    verdict->where = stack_where(first->stack);
    verdict->called = NULL;
    verdict->message = first->message;
    ruling->detail = first;
    return true;
}

bool rule_python_wait(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->evidence.python.wait_count && !verdict->rulings[RULE_rank_failed].holds &&
           verdict->outcome >= OUTCOME_HUNG;
}

/* The runtime finds an interpreter by the symbols that it exports. */
static bool has_unexported_interpreter(const struct verdict *verdict)
{
    for (size_t i = 0; !verdict->evidence.python.is_found && i < verdict->stacks.count; i++) {
        const struct stack *stack = &verdict->stacks.items[i]->stack;
        for (size_t j = 0; j < stack->count; j++) {
            const struct frame *frame = &stack->frames[j].frame;
            if (frame->function && strcmp(frame->function, "_PyEval_EvalFrameDefault") == 0 &&
                frame->module && !cpython_is_interpreter(frame->module))
                return true;
        }
    }
    return false;
}

bool rule_python_unreadable(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->outcome != OUTCOME_OK &&
           (verdict->evidence.python.unreadable ||
            (verdict->profile && has_unexported_interpreter(verdict)));
}
