/* Ranks, or their threads, that take turns on too few cores. */
#include "analysis/findings/findings.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The ranks of one node that may run on the same cores. */
struct crowd {
    const struct rank_row *first;
    double ranks, cores;
    double cpu_s, working_s, queued_s;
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

static void weigh(const struct inquiry *inquiry, struct crowd *crowd)
{
    if (crowd->queued_s < FINDING_NOISE_S || !inquiry_matters(inquiry, crowd->queued_s))
        return;
    crowd->cores = count_cores(crowd->first->cores);
    double stake_s = 0;
    if (crowd->cores == 0)
        return;
    if (crowd->ranks > crowd->cores)
        stake_s = fmin(crowd->queued_s, crowd->working_s * (1 - crowd->cores / crowd->ranks));
    /* Had another program taken the cores, the ranks could not have used all their time. */
    else if (crowd->first->queued_s > 0 && crowd->queued_s > 0.3 * crowd->working_s &&
             crowd->cpu_s > 0.95 * crowd->cores * crowd->working_s &&
             crowd->working_s > 2 * crowd->first->startup_s)
        stake_s = fmin(crowd->queued_s, crowd->working_s);
    crowd->stake_s = stake_s >= FINDING_NOISE_S && inquiry_matters(inquiry, stake_s) ? stake_s : 0;
}

static void report(const struct inquiry *inquiry, const struct crowd *worst, struct rankset *group,
                   struct rankset *all)
{
    char *ranks = rankset_phrase(group);
    int64_t more = rankset_size(all) - rankset_size(group);
    char *others =
        more ? xasprintf(", and %lld more ranks are placed alike", (long long)more) : xstrdup("");
    bool by_threads = worst->ranks <= worst->cores;
    inquiry_report(inquiry, "shared_core", worst->stake_s, all,
                   "%s: %s%s share core%s %s of %s%s. They waited up to %s for their turn. %s",
                   by_threads ? "Threads share a core" : "Ranks share a core",
                   by_threads ? "the threads of " : "", ranks, worst->cores > 1 ? "s" : "",
                   worst->first->cores, worst->first->host, others,
                   text_seconds(worst->queued_s).text,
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

void inquiry_find_shared_cores(const struct inquiry *inquiry)
{
    const struct profile *profile = inquiry->profile;
    struct pair_index hosts = {0}, places = {0};
    struct crowd *crowds = xcalloc(profile->rank_count, sizeof *crowds), *worst = crowds;
    uint32_t *crowd_of = xcalloc(profile->rank_count, sizeof *crowd_of);
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        uint32_t host = pair_index_add(&hosts, (uintptr_t)row->host, 0);
        crowd_of[i] = pair_index_add(&places, (uintptr_t)row->cores, host);
        struct crowd *crowd = &crowds[crowd_of[i]];
        crowd->first = crowd->first ? crowd->first : row;
        crowd->ranks++;
        crowd->cpu_s += row->cpu_s;
        crowd->working_s = fmax(crowd->working_s, row->wall_s - row->startup_s);
        crowd->queued_s = fmax(crowd->queued_s, queued_s(row));
    }
    for (struct crowd *crowd = crowds; crowd < crowds + places.count; crowd++) {
        weigh(inquiry, crowd);
        worst = crowd->stake_s > worst->stake_s ? crowd : worst;
    }

    struct rankset group = {0}, all = {0};
    for (size_t i = 0; i < profile->rank_count; i++) {
        if (crowds[crowd_of[i]].stake_s > 0)
            rankset_add(&all, profile->rank_rows[i].rank);
        if (&crowds[crowd_of[i]] == worst)
            rankset_add(&group, profile->rank_rows[i].rank);
    }
    if (all.range_count)
        report(inquiry, worst, &group, &all);
    else
        note_busy_machine(inquiry->profile);
    rankset_clear(&group);
    pair_index_clear(&hosts);
    pair_index_clear(&places);
    free(crowd_of);
    free(crowds);
}
