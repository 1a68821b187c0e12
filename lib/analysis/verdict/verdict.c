#include "analysis/verdict/evidence.h"

#include "analysis/profile/profile.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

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

static struct stack_group *add_stack_of(struct verdict *verdict, const struct evidence *evidence,
                                        const struct ending *ending)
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
    bool failed = fault_of(ending) || rankset_has(&verdict->at_fault, ending->rank);
    enum stack_role role = failed ? ROLE_FAULT : ROLE_BYSTANDER;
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
}

/* Python's own frames, and a program built without -g, have no lines, but the error that ended the
 * rank may name one. An exception makes mpi4py finalize, and the other ranks then hang. */
static void borrow_stated_place(struct verdict *verdict, const struct evidence *evidence)
{
    const struct stated_place *place = &evidence->log.place;
    const struct ending *first = endings_find(&evidence->endings, verdict->first_rank);
    if (!place->file || !first || (verdict->where && verdict->where->line))
        return;
    enum fault fault = fault_of(first);
    bool has_aborted = ending_has_crashed(first) && first->backtrace->kind == CRASH_MPI_ABORT;
    bool has_left = !fault && (first->call == CALL_Finalize || first->flags & RANK_MPI_FINISHED);
    if (fault != FAULT_EXIT && !has_aborted && !has_left)
        return;
    const char *function = place->function  ? place->function
                           : verdict->where ? verdict->where->function
                                            : NULL;
    verdict->stated = symbols_frame(verdict->symbols, function, place->file, place->line, NULL);
    verdict->stated.own = true;
    verdict->where = &verdict->stated;
    char *old = verdict->text;
    const char *name = basename(place->file), *error_message = evidence->log.error_message;
    verdict->text = has_left ? xasprintf("%s; the log says \"%s\" at %s:%d", old, error_message,
                                         name, place->line)
                             : xasprintf("%s; the log names %s:%d", old, name, place->line);
    free(old);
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
    borrow_stated_place(verdict, &evidence);
    add_memcheck_errors(verdict, &evidence);
    stack_groups_sort(&verdict->stacks);
    add_values(verdict, &evidence);
    advise(verdict, &evidence);
    add_profile_findings(verdict);
    verdict->needs_log = !evidence.log.error_message && !(verdict->where && verdict->where->line) &&
                         (verdict->outcome == OUTCOME_FAILED ||
                          (verdict->outcome == OUTCOME_CRASHED && !verdict->where));
    verdict->log_tail = evidence.log.tail ? xstrdup(evidence.log.tail) : NULL;
    evidence_clear(&evidence);
    return verdict;
}

static void values_clear(struct frame_values *values)
{
    for (size_t i = 0; i < values->count; i++) {
        free(values->variables[i].name);
        free(values->variables[i].value);
    }
    free(values->variables);
    free(values->place);
    free(values->log);
}

void verdict_destroy(struct verdict *verdict)
{
    if (!verdict)
        return;
    for (size_t i = 0; i < verdict->finding_count; i++)
        free(verdict->findings[i].text);
    for (size_t i = 0; i < verdict->note_count; i++)
        free(verdict->notes[i]);
    for (size_t i = 0; i < verdict->value_count; i++)
        values_clear(&verdict->values[i]);
    free(verdict->values);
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
