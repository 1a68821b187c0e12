/* Ranks, or their threads, that take turns on too few cores. */
#include "analysis/findings/findings.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The ranks of one node that may run on the same cores. */
struct core_set {
    const struct rank_row *first;
    double ranks, cores;
    double cpu_s, working_s, queued_s;
    double wanted_s; /* on a core, or queued for one */
    double stake_s;
};

/* A kernel without scheduler statistics gives no time queued; time off the CPU is then the bound.
 */
static double queued_s(const struct rank_row *row)
{
    return row->queued_s > 0 ? row->queued_s : row->wall_s - row->startup_s - row->cpu_s;
}

static double count_cores(const char *list)
{
    struct rankset cores = {0};
    struct error ignored;
    /* A list that fills its field may have been cut. */
    bool whole = strlen(list) + 1 < sizeof((struct rank_record){0}).cores;
    double count = whole && rankset_parse(&cores, list, &ignored) == 0 ? rankset_size(&cores) : 0;
    rankset_clear(&cores);
    return count;
}

static void weigh(const struct profile *profile, struct core_set *core_set)
{
    if (core_set->queued_s < FINDING_NOISE_S || !profile_stake_matters(profile, core_set->queued_s))
        return;
    core_set->cores = count_cores(core_set->first->cores);
    double stake_s = 0;
    if (core_set->cores == 0)
        return;
    /* Ranks that mostly sleep can outnumber the cores, and yet never need them all. */
    if (core_set->ranks > core_set->cores &&
        core_set->wanted_s > core_set->cores * core_set->working_s)
        stake_s =
            fmin(core_set->queued_s, core_set->working_s * (1 - core_set->cores / core_set->ranks));
    /* Had another program taken the cores, the ranks could not have used all their time. */
    else if (core_set->first->queued_s > 0 && core_set->queued_s > 0.3 * core_set->working_s &&
             core_set->cpu_s > 0.95 * core_set->cores * core_set->working_s &&
             core_set->working_s > 2 * core_set->first->startup_s)
        stake_s = fmin(core_set->queued_s, core_set->working_s);
    core_set->stake_s =
        stake_s >= FINDING_NOISE_S && profile_stake_matters(profile, stake_s) ? stake_s : 0;
}

static void report(struct profile *profile, const struct core_set *worst, struct rankset *group,
                   struct rankset *all)
{
    char *ranks = rankset_phrase(group);
    int64_t more = rankset_size(all) - rankset_size(group);
    char *others =
        more ? xasprintf(", and %lld more ranks are placed alike", (long long)more) : xstrdup("");
    bool by_threads = worst->ranks <= worst->cores;
    profile_add_finding(
        profile, (struct finding){"shared_core", .ranks = *all, .stake_s = worst->stake_s},
        "%s: %s%s share core%s %s of %s%s. They waited up to %s for their turn. %s",
        by_threads ? "Threads share a core" : "Ranks share a core",
        by_threads ? "the threads of " : "", ranks, worst->cores > 1 ? "s" : "",
        worst->first->cores, worst->first->host, others, text_seconds(worst->queued_s).text,
        by_threads ? "Give each rank as many cores as it has threads."
                   : "Start fewer ranks on a node, or bind each to a core of its own.");
    free(ranks);
    free(others);
}

/* That is no fault of the program's, but the reader must know that the times are not its own. */
static void note_busy_machine(struct profile *profile)
{
    double wall_s = 0, waited_s = 0;
    for (size_t i = 0; i < profile->rank_count; i++) {
        wall_s += profile->rank_rows[i].wall_s;
        waited_s += profile->rank_rows[i].queued_s;
    }
    if (waited_s > wall_s / 4 && waited_s > FINDING_NOISE_S * (double)profile->rank_count)
        *APPEND(profile->notes, profile->note_count) = xasprintf(
            "The machine was busy: ranks waited for a core for %.0f%% of their time, which "
            "stretches all the times here.",
            fmin(100, 100 * waited_s / wall_s));
}

void find_shared_cores(struct profile *profile)
{
    struct pair_index hosts = {0}, places = {0};
    struct core_set *core_sets = xcalloc(profile->rank_count, sizeof *core_sets),
                    *worst = core_sets;
    uint32_t *core_set_of = xcalloc(profile->rank_count, sizeof *core_set_of);
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        uint32_t host = pair_index_add(&hosts, (uintptr_t)row->host, 0);
        core_set_of[i] = pair_index_add(&places, (uintptr_t)row->cores, host);
        struct core_set *core_set = &core_sets[core_set_of[i]];
        core_set->first = core_set->first ? core_set->first : row;
        core_set->ranks++;
        core_set->cpu_s += row->cpu_s;
        core_set->wanted_s += row->cpu_s + queued_s(row);
        core_set->working_s = fmax(core_set->working_s, row->wall_s - row->startup_s);
        core_set->queued_s = fmax(core_set->queued_s, queued_s(row));
    }
    for (struct core_set *core_set = core_sets; core_set < core_sets + places.count; core_set++) {
        weigh(profile, core_set);
        worst = core_set->stake_s > worst->stake_s ? core_set : worst;
    }

    struct rankset group = {0}, all = {0};
    for (size_t i = 0; i < profile->rank_count; i++) {
        if (core_sets[core_set_of[i]].stake_s > 0)
            rankset_add(&all, profile->rank_rows[i].rank);
        if (&core_sets[core_set_of[i]] == worst)
            rankset_add(&group, profile->rank_rows[i].rank);
    }
    if (all.range_count)
        report(profile, worst, &group, &all);
    else
        note_busy_machine(profile);
    rankset_clear(&group);
    pair_index_clear(&hosts);
    pair_index_clear(&places);
    free(core_set_of);
    free(core_sets);
}
