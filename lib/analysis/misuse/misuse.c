#include "analysis/misuse/misuse.h"

#include "analysis/misuse/agreement.h"
#include "analysis/misuse/local.h"
#include "analysis/misuse/log.h"
#include "analysis/profile/profile.h"
#include "common/error.h"
#include "common/memory.h"
#include "rundir/runs/reader.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OF_A_KIND = 10 };

/* What is lost when each table fills. */
static const struct {
    enum table table;
    const char *effect;
} limits[] = {
    {TABLE_misuse, "further mistakes were not kept"},
    {TABLE_origin, "some handles and sends were not counted by their line"},
    {TABLE_collective, "some collectives were not compared"},
    {TABLE_datatype, "some datatypes were not compared"},
    {TABLE_buffer, "some buffers were not compared with their variables"},
    {TABLE_channel, "the types of later messages were not compared"},
};

struct misuse {
    struct reports reports;
    struct first_number first_number;
    struct map variables;
    struct agreement agreement;
    struct deliveries deliveries;
    struct event_log log;
    struct rankset full[COUNT_OF(limits)], pending_full;
};

struct misuse *misuse_create(struct symbols *symbols)
{
    struct misuse *misuse = xcalloc(1, sizeof *misuse);
    misuse->reports.symbols = symbols;
    return misuse;
}

void misuse_destroy(struct misuse *misuse)
{
    if (!misuse)
        return;
    reports_clear(&misuse->reports);
    rankset_clear(&misuse->first_number.ranks);
    map_clear(&misuse->variables);
    agreement_clear(&misuse->agreement);
    deliveries_clear(&misuse->deliveries);
    event_log_clear(&misuse->log);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        rankset_clear(&misuse->full[i]);
    rankset_clear(&misuse->pending_full);
    free(misuse);
}

static bool can_compare(const struct view *view)
{
    return VIEW_COUNT(view, checks) && !(view->rank.flags & RANK_ALONE);
}

void misuse_add_rank(struct misuse *misuse, const struct view *view)
{
    struct reports *reports = &misuse->reports;
    if (!VIEW_COUNT(view, checks))
        return;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (view->tables[limits[i].table].dropped)
            rankset_add(&misuse->full[i], view->rank.rank);
    if (checks_flags(view) & CHECKS_PENDING_FULL)
        rankset_add(&misuse->pending_full, view->rank.rank);
    local_add_rank(reports, &misuse->first_number, view);
    variables_add_rank(reports, &misuse->variables, view);
    leaks_add_rank(reports, view);
    if (!can_compare(view))
        return;
    agreement_add_rank(&misuse->agreement, view);
    deliveries_add_rank(&misuse->deliveries, reports->symbols, view);
    if (checks_flags(view) & CHECKS_STRICT)
        event_log_add_rank(&misuse->log, reports->symbols, view);
}

static int revisit(const struct view *view, void *context, struct error *err)
{
    struct misuse *misuse = context;
    (void)err;
    if (can_compare(view)) {
        agreement_revisit(&misuse->agreement, misuse->reports.symbols, view);
        deliveries_revisit(&misuse->deliveries, misuse->reports.symbols, view);
    }
    return 0;
}

void misuse_end(struct misuse *misuse, const struct run_files *run)
{
    struct reports *reports = &misuse->reports;
    struct error ignored; /* the first reading has met it too */
    bool is_disputed = agreement_end(&misuse->agreement);
    if (deliveries_end(&misuse->deliveries) || is_disputed)
        run_read(run, revisit, misuse, NULL, &ignored);
    agreement_report(&misuse->agreement, reports);
    deliveries_report(&misuse->deliveries, reports);
    if (misuse->log.count) {
        event_log_match(&misuse->log, &misuse->deliveries, reports);
        replay_find_deadlock(&misuse->log, reports);
        races_find(&misuse->log, reports);
        accesses_check(&misuse->log, reports);
    }
    local_end(reports, &misuse->first_number);
    agreement_clear(&misuse->agreement);
    deliveries_clear(&misuse->deliveries);
}

static void add_finding(struct profile *profile, const struct report *report)
{
    char *ranks = rankset_phrase(&report->ranks);
    const char *mark = strstr(report->text, RANKS);
    if (mark && strcmp(report->kind, ONLY_A_NOTE) == 0) {
        *APPEND(profile->notes, profile->note_count) =
            xasprintf("%.*s%s%s", (int)(mark - report->text), report->text, ranks, mark + 1);
        free(ranks);
        return;
    }
    struct finding finding = {report->kind, .where = report->site.frame};
    rankset_add_all(&finding.ranks, &report->ranks);
    if (mark)
        profile_add_finding(profile, finding, "%.*s%s%s", (int)(mark - report->text), report->text,
                            ranks, mark + 1);
    else if (rankset_size(&report->ranks) > 1 && !report->names_all_ranks)
        profile_add_finding(profile, finding, "%s This finding concerns %s.", report->text, ranks);
    else
        profile_add_finding(profile, finding, "%s", report->text);
    free(ranks);
}

static void add_note(struct profile *profile, const struct rankset *ranks, const char *cause,
                     const char *effect)
{
    if (!ranks->range_count)
        return;
    char *phrase = rankset_phrase(ranks);
    *APPEND(profile->notes, profile->note_count) =
        xasprintf("MPI checks: on %s %s, so %s.", phrase, cause, effect);
    free(phrase);
}

static bool is_leak(const struct report *report)
{
    return strstr(report->kind, "_leak");
}

void misuse_report(const struct misuse *misuse, struct profile *profile)
{
    const struct map *all = &misuse->reports.all;
    struct pair_index kinds = {0};
    uint32_t *counts = xcalloc(all->count + 1, sizeof *counts), left_out = 0;
    /* Leaks come last, since they seldom change a result. */
    for (uint32_t i = 0; i < 2 * all->count; i++) {
        const struct report *report = all->items[i < all->count ? i : i - all->count];
        if (is_leak(report) != (i >= all->count))
            continue;
        if (counts[pair_index_add(&kinds, hash_text(0, report->kind), 0)]++ < MOST_OF_A_KIND)
            add_finding(profile, report);
        else
            left_out++;
    }
    pair_index_clear(&kinds);
    free(counts);
    if (left_out)
        *APPEND(profile->notes, profile->note_count) =
            xasprintf("MPI checks: %u more findings of the same kinds are left out.", left_out);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        add_note(profile, &misuse->full[i], "a table was full", limits[i].effect);
    add_note(profile, &misuse->pending_full, "too many calls were pending at once",
             "some buffers were not followed");
    add_note(profile, &misuse->log.cut, "the log of calls was full or had to end early",
             "deadlocks, races and one-sided calls were looked for only up to there");
    add_note(profile, &misuse->log.unordered,
             "threads or a cancelled send left the order of messages open",
             "deadlocks, races and conflicts were not looked for");
}
