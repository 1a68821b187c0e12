#include "analysis/verdict/rule_heap_damage.h"

#include "analysis/verdict/rules.h"
#include "common/memory.h"

#include <signal.h>
#include <stdlib.h>

/* An overrun by MPI may take long to tell, but only as a bad access or a complaint of malloc's. */
static bool explains(const struct heap_damage *damage, const struct ending *first)
{
    if (!first || damage->rank != first->rank || !ending_has_crashed(first))
        return false;
    const struct backtrace *crash = first->backtrace;
    bool is_bad_access = crash->signal == SIGSEGV || crash->signal == SIGBUS;
    switch (damage->record.kind) {
    case HEAP_MPI_OVERRUN:
        return is_bad_access || (crash->kind == CRASH_ABORT && crash->message);
    case HEAP_OUT_OF_BOUNDS:
    case HEAP_USE_AFTER_FREE:
        return is_bad_access;
    default:
        return crash->kind == CRASH_ABORT;
    }
}

bool rule_heap_damage(struct verdict *verdict, struct ruling *ruling)
{
    const struct heap_model *model = profile_heap(verdict->profile);
    struct damage_ruling found = {.crashed_at = verdict->where};
    for (size_t i = 0; model && i < model->rank_count; i++) {
        found.guard.guarded += model->ranks[i].guard.guarded;
        found.guard.unguarded += model->ranks[i].guard.unguarded;
    }
    for (size_t i = 0; model && i < model->damage_count && !found.is_cause; i++) {
        const struct heap_damage *damage = &model->damage[i];
        found.is_cause = explains(damage, verdict_first(verdict));
        /* The checks of MPI's use have their own finding for an overrun that did no harm. */
        if (found.is_cause || (!found.damage && damage->record.kind == HEAP_MARGIN_WRITTEN))
            found.damage = damage;
    }
    if (!found.damage && !found.guard.guarded)
        return false;
    if (found.is_cause) /* their advice is on how to find this */
        verdict->rulings[RULE_heap_damaged].holds = verdict->rulings[RULE_try_debugger].holds =
            false;
    if (found.is_cause && found.damage->site)
        verdict->where = found.damage->site;
    *ruling = (struct ruling){.detail = xcalloc(1, sizeof found), .release = free};
    *(struct damage_ruling *)ruling->detail = found;
    return true;
}
