/* Kinds of failure that have a next step, and faults that are not why the job ended. */
#include "analysis/verdict/rules.h"

#include "analysis/verdict/order.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <signal.h>
#include <string.h>

/* The first rank at fault, if that is what it did. Otherwise NULL. */
static const struct ending *first_with(const struct verdict *verdict, enum fault fault)
{
    const struct ending *first = verdict_first(verdict);
    return first && first->rank >= 0 && fault_of(first) == fault ? first : NULL;
}

static const struct backtrace *first_crash(const struct verdict *verdict)
{
    const struct ending *first = first_with(verdict, FAULT_CRASH);
    return first ? first->backtrace : NULL;
}

bool rule_sigkill(struct verdict *verdict, struct ruling *ruling)
{
    const struct ending *first = ruling->ending = first_with(verdict, FAULT_KILLED);
    return first && first->status == SIGKILL && first->stop.cause != STOP_DEBUGGER;
}

bool rule_mpi_start(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct ending *first = first_with(verdict, FAULT_EXIT);
    return first && (first->call == CALL_Init || first->call == CALL_Init_thread);
}

bool rule_illegal_instruction(struct verdict *verdict, struct ruling *ruling)
{
    const struct backtrace *crash = first_crash(verdict);
    ruling->ending = verdict_first(verdict);
    return crash && crash->signal == SIGILL && crash->cause && !strstr(crash->cause, "raised") &&
           !strstr(crash->cause, "sent");
}

bool rule_stack_overflow(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct backtrace *crash = first_crash(verdict);
    return crash && crash->cause && strstr(crash->cause, "stack overflow");
}

static bool is_in_allocator(const struct stack *stack)
{
    static const char *const names[] = {"malloc", "calloc",      "realloc",
                                        "free",   "_int_malloc", "_int_free"};
    for (size_t i = 0; i < stack->count && !stack->frames[i].frame.own; i++)
        for (size_t j = 0; stack->frames[i].frame.function && j < COUNT_OF(names); j++)
            if (strcmp(stack->frames[i].frame.function, names[j]) == 0)
                return true;
    return false;
}

bool rule_heap_damaged(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct backtrace *crash = first_crash(verdict);
    return crash && !verdict->rulings[RULE_stack_overflow].holds &&
           (verdict->message_kind == MESSAGE_HEAP ||
            ((crash->kind == CRASH_SIGNAL || crash->kind == CRASH_ABORT) &&
             is_in_allocator(&crash->group->stack))) &&
           !verdict->evidence.checked.range_count;
}

bool rule_try_debugger(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct backtrace *crash = first_crash(verdict);
    return crash && crash->kind == CRASH_SIGNAL && !verdict->rulings[RULE_stack_overflow].holds &&
           !verdict->rulings[RULE_heap_damaged].holds &&
           !verdict->rulings[RULE_illegal_instruction].holds &&
           !verdict->rulings[RULE_missing_argument].holds &&
           !verdict->rulings[RULE_mpi_argument].detail &&
           !rankset_has(&verdict->evidence.debugged, verdict->first_rank) && verdict->where &&
           verdict->where->line;
}

bool rule_no_runtime(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct ending *first = verdict_first(verdict);
    return first && first->rank >= 0 && fault_of(first) && !(first->flags & RANK_RECORDED) &&
           !ending_stack(first);
}

bool rule_clock_order(struct verdict *verdict, struct ruling *ruling)
{
    if (verdict->rulings[RULE_rank_failed].holds)
        ruling->ending = order_find_rival(&verdict->evidence.endings, verdict->evidence.first);
    return ruling->ending;
}

/* The brief waits of a job that is running put nobody at fault. */
bool rule_hang_advice(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return hang_is_found(verdict->hang.kind) && !verdict->rulings[RULE_python_exception].holds &&
           (verdict->at_fault.range_count || verdict->outcome != OUTCOME_RUNNING);
}

/* Make RULING about the lowest rank that passes TEST, if there is one. */
static bool find_rank(const struct verdict *verdict, struct ruling *ruling,
                      bool (*test)(const struct ending *))
{
    EACH_ENDING (&verdict->evidence.endings, ending)
        if (!ruling->ending && test(ending))
            ruling->ending = ending;
    return ruling->ending;
}

static bool recovered(const struct ending *ending)
{
    return ending_has_crashed(ending) && ending->backtrace->cause && ending_is_clean(ending);
}

static bool ignored_a_stop(const struct ending *ending)
{
    return ending->stop.cause == STOP_SIGNAL && ending_is_clean(ending);
}

static bool died_crashing(const struct ending *ending)
{
    return ending_has_crashed(ending) && ending->backtrace->cause && !ending_is_clean(ending);
}

static bool skipped_finalize(const struct ending *ending)
{
    return fault_of(ending) == FAULT_NO_FINALIZE;
}

bool rule_handled_signal(struct verdict *verdict, struct ruling *ruling)
{
    return find_rank(verdict, ruling, recovered);
}

bool rule_survived_signal(struct verdict *verdict, struct ruling *ruling)
{
    return verdict->outcome == OUTCOME_OK && find_rank(verdict, ruling, ignored_a_stop);
}

bool rule_late_crash(struct verdict *verdict, struct ruling *ruling)
{
    return verdict->hang.groups.count && find_rank(verdict, ruling, died_crashing);
}

bool rule_no_finalize(struct verdict *verdict, struct ruling *ruling)
{
    return verdict->outcome == OUTCOME_OK && find_rank(verdict, ruling, skipped_finalize);
}

bool rule_missing_ranks(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->evidence.missing.range_count && !verdict->evidence.is_live;
}

bool rule_missing_lines(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    /* Nobody needs a line in a program that refused its input. */
    return verdict->outcome != OUTCOME_OK && verdict->message_kind != MESSAGE_INPUT;
}
