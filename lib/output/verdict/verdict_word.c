#include "output/verdict/verdict_text.h"

#include "analysis/profile/profile.h"
#include "analysis/verdict/order.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "output/verdict/crash_text.h"
#include "output/verdict/wording.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

static void (*const words[RULE_COUNT])(const struct wording *) = {
#define DECIDES(name) word_##name,
#define ADDS DECIDES
#include "analysis/verdict/rules.def"
};

/* What goes above ENDING's stack. */
static char *ending_heading(const struct ending *ending, bool is_live)
{
    enum fault fault = fault_of(ending);
    const char *call = ending->call ? mpi_call_info(ending->call)->name : NULL;
    if (ending_has_crashed(ending))
        return backtrace_heading(ending->backtrace);
    if (fault == FAULT_EXIT || fault == FAULT_NO_FINALIZE)
        return xasprintf("exited with status %d", ending->status);
    if (fault && ending->state == RANK_SIGNALLED)
        return xasprintf("%s%s", signal_name(ending->status).text,
                         ending->stack_is_exit ? "" : "; last seen here");
    bool was_stopped = ending->stop.cause || ending->state != RANK_RUNNING || ending->backtrace;
    return xasprintf("%s %s%s",
                     was_stopped ? "stopped"
                     : is_live   ? "now"
                                 : "last seen",
                     call ? "in " : "here", call ? call : "");
}

static void word_rule(struct verdict *verdict, enum rule rule)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    words[rule](&(struct wording){out, verdict, &verdict->evidence, &verdict->rulings[rule]});
    fclose(out);
    free(size ? verdict->text : text);
    if (size)
        verdict->text = text;
}

void verdict_word(struct verdict *verdict)
{
    static const char *const openings[] = {
        [GAP_STALE] = "this is from the last time that the profile was saved: ",
        [GAP_LEFT_OUT] = "left out ",
        [GAP_OTHER] = ""};
    const struct evidence *evidence = &verdict->evidence;
    for (size_t i = 0; i < evidence->gap_count; i++)
        *APPEND(verdict->notes, verdict->note_count) =
            xasprintf("%s%s", openings[evidence->gaps[i].kind], evidence->gaps[i].error);
    for (size_t i = 0; i < verdict->stacks.count; i++) {
        struct stack_group *group = verdict->stacks.items[i];
        if (group->origin)
            group->heading = ending_heading(group->origin, evidence->is_live);
    }
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (verdict->rulings[rule].holds)
            word_rule(verdict, rule);
    if (verdict->rulings[RULE_rank_failed].holds)
        wording_ending(
            &(struct wording){NULL, verdict, evidence, &verdict->rulings[RULE_rank_failed]});
    for (size_t i = 0; catalogue_problem(i); i++)
        *APPEND(verdict->notes, verdict->note_count) =
            xasprintf("left out %s", catalogue_problem(i));
    verdict->failure_finding_count = verdict->finding_count;
    for (size_t i = 0; verdict->profile && i < verdict->profile->finding_count; i++)
        *APPEND(verdict->findings, verdict->finding_count) =
            finding_copy(&verdict->profile->findings[i]);
}
