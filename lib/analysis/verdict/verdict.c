#include "analysis/verdict/rules.h"

#include "analysis/verdict/log_evidence.h"
#include "common/memory.h"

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

static const struct {
    bool (*test)(struct verdict *, struct ruling *);
    bool decides;
} rules[RULE_COUNT] = {
#define DECIDES(name) {rule_##name, true},
#define ADDS(name) {rule_##name, false},
#include "analysis/verdict/rules.def"
};

static void try_rules(struct verdict *verdict, bool deciding)
{
    for (size_t i = 0; i < RULE_COUNT; i++) {
        bool holds = rules[i].decides == deciding && rules[i].test(verdict, &verdict->rulings[i]);
        verdict->rulings[i].holds |= holds;
        if (holds && deciding)
            return;
    }
}

static void judge(struct verdict *verdict)
{
    struct evidence *evidence = &verdict->evidence;
    verdict->ranks = evidence->ranks;
    verdict->profile = evidence->profile;
    verdict->log_name = evidence->log_name;
    verdict->log_tail = evidence->log.tail;

    try_rules(verdict, true);
    if (verdict->outcome != OUTCOME_OK) {
        if (evidence->folder)
            job_log_find_words(&evidence->log, -1);
        verdict_collect_stacks(verdict);
    }
    try_rules(verdict, false);
    verdict_find_called(verdict);
    stack_groups_sort(&verdict->stacks);
    verdict_collect_values(verdict);
    verdict->needs_log = !verdict->message && !evidence->log.error_message &&
                         !(verdict->where && verdict->where->line) &&
                         (verdict->outcome == OUTCOME_FAILED ||
                          (verdict->outcome == OUTCOME_CRASHED && !verdict->where));
    /* The largest part of the evidence, which no wording needs. */
    waits_destroy(evidence->waits);
    evidence->waits = NULL;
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

    evidence_gather(&verdict->evidence, verdict->folder, symbols, launcher_status);
    judge(verdict);
    return verdict;
}

struct verdict *verdict_of_logs(struct backtraces *backtraces)
{
    struct verdict *verdict = xcalloc(1, sizeof *verdict);
    *verdict = (struct verdict){.run = xstrdup(""),
                                .folder = xstrdup(""),
                                .first_rank = -1,
                                .symbols = backtraces->symbols};
    evidence_from_logs(&verdict->evidence, backtraces);
    if (!verdict->evidence.endings.count && !verdict->evidence.log.stop) {
        verdict_destroy(verdict);
        return NULL;
    }
    judge(verdict);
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
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (verdict->rulings[i].release)
            verdict->rulings[i].release(verdict->rulings[i].detail);
    for (size_t i = 0; i < verdict->note_count; i++)
        free(verdict->notes[i]);
    for (size_t i = 0; i < verdict->detail_count; i++)
        free(verdict->details[i]);
    free(verdict->details);
    for (size_t i = 0; i < verdict->value_count; i++)
        values_clear(&verdict->values[i]);
    free(verdict->values);
    findings_free(verdict->findings, verdict->finding_count);
    free(verdict->notes);
    rankset_clear(&verdict->at_fault);
    rankset_clear(&verdict->failed_later);
    rankset_clear(&verdict->ended_after);
    stack_groups_clear(&verdict->stacks);
    hang_clear(&verdict->hang);
    evidence_clear(&verdict->evidence);
    free(verdict->text);
    free(verdict->request_advice);
    free(verdict->folder);
    free(verdict->run);
    free(verdict);
}
