#include "diagnose/evidence.h"

#include "base/memory.h"
#include "base/text.h"
#include "profile/profile.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {
        [OUTCOME_OK] = "ok",          [OUTCOME_FAILED] = "failed",   [OUTCOME_CRASHED] = "crashed",
        [OUTCOME_HUNG] = "hung",      [OUTCOME_TIMEOUT] = "timeout", [OUTCOME_KILLED] = "killed",
        [OUTCOME_RUNNING] = "running"};
    return names[outcome];
}

void verdict_add_finding(struct verdict *verdict, const char *kind, char *text)
{
    *APPEND(verdict->findings, verdict->finding_count) = (struct verdict_finding){kind, text};
    verdict->failure_finding_count = verdict->finding_count;
}

void verdict_add_note(struct verdict *verdict, char *text)
{
    *APPEND(verdict->notes, verdict->note_count) = text;
}

struct stack_group *verdict_add_stack(struct verdict *verdict, int32_t rank, enum stack_role role,
                                      const struct stack *stack)
{
    struct stack copy = {.cut = stack->cut};
    for (size_t i = 0; i < stack->count; i++)
        *APPEND(copy.frames, copy.count) = stack->frames[i];
    return stack_groups_add(&verdict->stacks, rank, role, &copy);
}

static struct stack_group *add_stack_of(struct verdict *verdict, const struct evidence *evidence,
                                        const struct ending *ending)
{
    const struct stack *stack = ending_stack(ending);
    if (!stack || ending_is_clean(ending))
        return NULL;
    struct stack in_main = {0};
    if (ending_returned(ending)) {
        struct frame main = symbols_frame(verdict->symbols, "main", NULL, 0, ending->program);
        stack_add_frame(&in_main, &main);
        stack = &in_main;
    }
    enum stack_role role = ending->rank < 0 || rankset_has(&verdict->at_fault, ending->rank)
                               ? ROLE_FAULT
                           : fault_of(ending) ? ROLE_LATER_FAULT
                                              : ROLE_BYSTANDER;
    struct stack_group *group = verdict_add_stack(verdict, ending->rank, role, stack);
    stack_clear(&in_main);
    if (!group->heading) {
        const char *zones = ending->backtrace ? ending->backtrace->zones : ending->zones;
        group->heading = ending_heading(ending, evidence->is_live);
        group->zones = zones ? xstrdup(zones) : NULL;
        group->first_unix_ns = ending->rank == verdict->first_rank;
    }
    return group;
}

static void collect_stacks(struct verdict *verdict, const struct evidence *evidence)
{
    const struct ending *first = endings_find(&evidence->endings, verdict->first_rank);
    struct stack_group *group = first ? add_stack_of(verdict, evidence, first) : NULL;
    if (group && !verdict->where)
        verdict->where = stack_where(&group->stack);
    for (size_t i = 0; i < evidence->endings.count; i++)
        if (&evidence->endings.items[i] != first)
            add_stack_of(verdict, evidence, &evidence->endings.items[i]);
    stack_groups_sort(&verdict->stacks);
}

static void note_survivors(struct verdict *verdict, const struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->endings.count; i++) {
        const struct ending *ending = &evidence->endings.items[i];
        if (!ending_is_clean(ending) || !ending->backtrace || !ending->backtrace->cause)
            continue;
        const struct frame *where = stack_where(&ending->backtrace->group->stack);
        char *place = where ? frame_phrase(where) : xstrdup("a library");
        verdict_add_finding(
            verdict, "handled_signal",
            xasprintf("rank %d met %s in %s, and its own handler went on to exit with 0",
                      ending->rank, ending->backtrace->cause, place));
        free(place);
        return;
    }
}

static bool stack_calls_allocator(const struct stack *stack)
{
    static const char *const names[] = {"malloc", "calloc",      "realloc",
                                        "free",   "_int_malloc", "_int_free"};
    for (size_t i = 0; i < stack->count && !stack->frames[i].frame.own; i++)
        for (size_t j = 0; stack->frames[i].frame.function && j < COUNT_OF(names); j++)
            if (strcmp(stack->frames[i].frame.function, names[j]) == 0)
                return true;
    return false;
}

/* What to try next, where the kind of failure says. */
static void advise(struct verdict *verdict, const struct evidence *evidence)
{
    const struct ending *first = endings_find(&evidence->endings, verdict->first_rank);
    enum fault fault = first ? fault_of(first) : FAULT_NONE;
    const struct backtrace *crash = fault == FAULT_CRASH ? first->backtrace : NULL;
    if (fault == FAULT_KILLED && first->status == SIGKILL)
        verdict_add_finding(verdict, "killed",
                            xasprintf("SIGKILL most often means that memory ran out on %s: ask for "
                                      "more, or run fewer ranks on each node",
                                      first->host));
    else if (crash && crash->cause && strstr(crash->cause, "stack overflow"))
        verdict_add_finding(
            verdict, "stack_overflow",
            xasprintf("unless a recursion is endless, move large local arrays to the "
                      "heap, or raise %s",
                      crash->thread ? "OMP_STACKSIZE" : "ulimit -s"));
    else if (crash && stack_calls_allocator(&crash->group->stack))
        verdict_add_finding(verdict, "heap_damaged",
                            xasprintf("the heap was damaged before this line; to find where, run "
                                      "debug-ranks --ranks %d --tool memcheck",
                                      first->rank));
    else if (crash && first->rank >= 0 && !verdict->value_count && crash->kind == CRASH_SIGNAL)
        verdict_add_finding(
            verdict, "next_step",
            xasprintf("for the values of its variables, run it under debug-ranks --ranks %d",
                      first->rank));
    if (first && fault && !(first->flags & RANK_RECORDED) && !ending_stack(first))
        verdict_add_note(verdict,
                         xasprintf("rank %d never loaded the runtime, so it has no stack: "
                                   "it is a script, is linked statically, or did not start",
                                   first->rank));
    if (evidence->missing.range_count && !evidence->is_live) {
        char *ranks = rankset_phrase(&evidence->missing);
        verdict_add_finding(verdict, "missing_ranks", xasprintf("%s left no profile", ranks));
        free(ranks);
    }
    note_survivors(verdict, evidence);
}

static void add_profile_findings(struct verdict *verdict)
{
    size_t about_failure = verdict->finding_count;
    for (size_t i = 0; verdict->profile && i < verdict->profile->finding_count; i++) {
        const struct finding *finding = &verdict->profile->findings[i];
        verdict_add_finding(verdict, finding->kind, xstrdup(finding->text));
    }
    verdict->failure_finding_count = about_failure;
}

struct verdict *verdict_make(const char *folder, struct symbols *symbols, int launcher_status)
{
    struct verdict *verdict = xcalloc(1, sizeof *verdict);
    char *real = realpath(folder, NULL);
    *verdict = (struct verdict){.run = xstrdup(basename(real ? real : folder)),
                                .folder = xstrdup(folder),
                                .first_rank = -1,
                                .symbols = symbols};
    free(real);

    struct evidence evidence;
    evidence_gather(&evidence, verdict, launcher_status);
    blame(verdict, &evidence);
    if (verdict->outcome != OUTCOME_OK)
        collect_stacks(verdict, &evidence);
    advise(verdict, &evidence);
    add_profile_findings(verdict);
    if (verdict->where)
        symbols_source(symbols, verdict->where, 0); /* so that an edit to it is remarked on */
    const char *remark;
    for (size_t i = 0;
         verdict->outcome != OUTCOME_OK && (remark = backtraces_remark(&evidence.backtraces, i));
         i++)
        verdict_add_note(verdict, xstrdup(remark));
    verdict->log_tail = evidence.log.tail ? xstrdup(evidence.log.tail) : NULL;
    evidence_clear(&evidence);
    return verdict;
}

void verdict_destroy(struct verdict *verdict)
{
    if (!verdict)
        return;
    for (size_t i = 0; i < verdict->finding_count; i++)
        free(verdict->findings[i].text);
    for (size_t i = 0; i < verdict->note_count; i++)
        free(verdict->notes[i]);
    free(verdict->findings);
    free(verdict->notes);
    rankset_clear(&verdict->at_fault);
    rankset_clear(&verdict->failed_later);
    rankset_clear(&verdict->ended_after);
    stack_groups_clear(&verdict->stacks);
    hang_clear(&verdict->hang);
    profile_destroy(verdict->profile);
    free(verdict->log_name);
    free(verdict->log_tail);
    free(verdict->text);
    free(verdict->folder);
    free(verdict->run);
    free(verdict);
}
