/* Ranks that hold the others up: by having more to do, always or in turn, or by being on a slow
 * node. */
#include "analysis/findings/findings.h"

#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>

/* A rank that waits for a core seems to compute. It is not known when it waited, so its real work
 * lies between these two. Only a difference that holds either way is the program's own. */
static double least_work_s(const struct rank_row *row)
{
    return row->compute_s - row->queued_s;
}

static double most_work_s(const struct rank_row *row)
{
    return fmin(row->compute_s, row->wall_s - row->queued_s);
}

bool findings_stand_out(const struct profile *profile, double stake_s)
{
    return stake_s >= FINDING_NOISE_S &&
           profile_stake_matters(profile, stake_s - fmin(0.05 * profile->working_s, 0.5));
}

/* The samples of one thread tell how much of its useful time was on a core, or asleep. */
static double useful_queued_s(const struct rank_row *row)
{
    if (row->work_s > 1.05 * row->compute_s || row->threads.count > 1)
        return row->span_queued_s;
    return fmin(fmax(row->compute_s - row->work_s, 0), row->span_queued_s);
}

double findings_queued_s(const struct profile *profile, bool in_mpi_too)
{
    double queued_s = 0, most_s = 0;
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        double own_s = in_mpi_too ? row->span_queued_s : useful_queued_s(row);
        queued_s += own_s;
        most_s = fmax(most_s, own_s);
    }
    return fmin(queued_s, 8 * most_s); /* among many ranks, most such delays overlap */
}

/* Means over some ranks. */
struct load {
    double ranks, compute_s, most_work_s, sampled_work_s, waiting_s, queued_s;
};

static void load_add(struct load *load, const struct rank_row *row)
{
    load->ranks++;
    load->compute_s += (row->compute_s - load->compute_s) / load->ranks;
    load->most_work_s += (most_work_s(row) - load->most_work_s) / load->ranks;
    load->sampled_work_s += (row->work_s - load->sampled_work_s) / load->ranks;
    load->waiting_s += (row->mpi_s + row->finalize_s - load->waiting_s) / load->ranks;
    load->queued_s += (row->queued_s - load->queued_s) / load->ranks;
}

/* Whether ROW has FACTOR times the work of OTHERS, rather than less of a core. On a crowded node
 * the bounds are too wide to say, but samples can, to within three standard deviations. */
static bool has_more_work(const struct profile *profile, const struct rank_row *row,
                          const struct load *others, double factor)
{
    if (least_work_s(row) >=
        fmax(factor * others->most_work_s, others->most_work_s + FINDING_NOISE_S))
        return true;
    double hz = profile->samples.achieved_hz, usual_s = others->sampled_work_s;
    return hz > 0 && row->work_s >= fmax(factor * usual_s, usual_s + FINDING_NOISE_S) &&
           row->work_s >= usual_s + 3 * sqrt(usual_s / hz);
}

/* The zone, or else the function, in which RANK is furthest above the average, if that explains a
 * third of EXCESS_S. For the caller to free. */
static char *where_excess_is(const struct profile *profile, int32_t rank, double excess_s)
{
    const char *kind = "zone ", *name = NULL;
    double most_s = excess_s / 3;
    for (size_t i = 0; i < profile->zones.count; i++) {
        const struct zone_row *zone = &profile->zones.rows[i];
        double above_s = zone->exclusive_s.max - zone->exclusive_s.avg;
        if (zone->exclusive_s.max_rank == rank && above_s > most_s) {
            name = zone->name;
            most_s = above_s;
        }
    }
    /* Of a chain of callers with the same excess, the innermost has the least total. */
    const struct function_row *found = NULL;
    for (size_t i = 0; !name && i < profile->samples.function_count; i++) {
        const struct function_row *function = &profile->samples.functions[i];
        const struct spread *total_s = &function->total_s;
        if (function->place.own && total_s->max_rank == rank &&
            total_s->max - total_s->avg > excess_s / 2 &&
            (!found || total_s->max < found->total_s.max))
            found = function;
    }
    if (found) {
        kind = "function ";
        name = found->name;
    }
    return name ? xasprintf(", mainly in %s%s", kind, name) : xstrdup("");
}

/* For the caller to free. */
static char *site_label(const struct site_row *site)
{
    return site ? profile_site_label(site) : xstrdup("MPI");
}

/* The site where some ranks spend much more than others, or NULL. */
static const struct site_row *where_others_wait(const struct profile *profile)
{
    const struct site_row *found = NULL;
    double most_s = 0;
    for (const struct site_row *site = profile->sites; site < profile->sites + profile->site_count;
         site++) {
        const struct spread *time_s = &site->totals.time_s;
        if (time_s->avg - time_s->min > most_s && !text_starts_with(site->name, "MPI_Init")) {
            found = site;
            most_s = time_s->avg - time_s->min;
        }
    }
    return found;
}

/* A dispatcher is not meant to have a share of the work. */
static double imbalance_stake_s(const struct profile *profile)
{
    const struct spread *compute_s = &profile->compute_s;
    const struct rank_row *dispatcher = profile_rank(profile, profile->efficiency.dispatcher);
    return compute_s->max - (dispatcher
                                 ? (compute_s->sum - dispatcher->compute_s) / (compute_s->count - 1)
                                 : compute_s->avg);
}

static void report_imbalance(struct profile *profile, struct rankset *slow,
                             const struct rank_row *slowest, const struct load *others)
{
    double stake_s = imbalance_stake_s(profile);
    bool several = rankset_size(slow) > 1;
    const struct site_row *site = where_others_wait(profile);
    char *ranks = rankset_phrase(slow), *wait = site_label(site);
    char *excess = where_excess_is(profile, slowest->rank, stake_s);
    char *host =
        profile->host_count > 1 && !several ? xasprintf(" (on %s)", slowest->host) : xstrdup("");
    profile_add_finding(
        profile,
        (struct finding){"imbalance", .ranks = *slow, site ? &site->place : NULL,
                         .stake_s = stake_s},
        "Load imbalance: %s%s %s %s against the others' %s%s. The others wait for %s in %s.", ranks,
        host, several ? "compute for up to" : "computes for", text_seconds(slowest->compute_s).text,
        text_seconds(others->compute_s).text, excess, several ? "them" : "it", wait);
    free(ranks);
    free(host);
    free(wait);
    free(excess);
}

static bool has_slow_node(const struct profile *profile)
{
    for (size_t i = 0; i < profile->finding_count; i++)
        if (strcmp(profile->findings[i].kind, "slow_node") == 0)
            return true;
    return false;
}

void find_imbalance(struct profile *profile)
{
    double stake_s = imbalance_stake_s(profile);
    if (!profile->has_mpi || has_slow_node(profile) || !findings_stand_out(profile, stake_s))
        return;
    const struct rank_row *slowest = profile_rank(profile, profile->compute_s.max_rank);
    struct rankset slow = {0};
    struct load others = {0};
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        if (row->compute_s > profile->compute_s.max - stake_s / 2)
            rankset_add(&slow, row->rank);
        else if (row->recorded && row->rank != profile->efficiency.dispatcher)
            load_add(&others, row);
    }
    if (slowest && others.waiting_s >= stake_s / 2 && has_more_work(profile, slowest, &others, 1.2))
        report_imbalance(profile, &slow, slowest, &others);
    else
        rankset_clear(&slow);
}

/* The site where even the rank that waits least waits most, or NULL. */
static const struct site_row *where_all_wait(const struct profile *profile)
{
    const struct site_row *found = NULL;
    for (size_t i = 0; i < profile->site_count; i++) {
        const struct site_row *site = &profile->sites[i];
        enum mpi_kind kind = mpi_call_info(site->call)->kind;
        if (kind != KIND_LIFECYCLE && kind != KIND_FILE &&
            site->totals.time_s.min > (found ? found->totals.time_s.min : 0))
            found = site;
    }
    return found;
}

/* If the same ranks were always late, those would not wait. Where all do, they take turns. */
void find_turns(struct profile *profile)
{
    /* In a run that hung, all wait too. Where calls were replayed, find_losses knows better. */
    if (!profile->complete || profile->rank_count < 2 || profile->efficiency.method)
        return;
    double least_s = INFINITY;
    for (size_t i = 0; i < profile->rank_count; i++)
        least_s = fmin(least_s, profile->rank_rows[i].waiting_s);
    double stake_s = least_s - findings_queued_s(profile, true);
    if (!findings_stand_out(profile, stake_s))
        return;
    struct rankset all = {0};
    rankset_add_range(&all, (struct rank_range){0, profile->ranks - 1});
    const struct site_row *site = where_all_wait(profile);
    char *wait = site_label(site);
    profile_add_finding(
        profile,
        (struct finding){"shifting_imbalance", .ranks = all, site ? &site->place : NULL,
                         .stake_s = stake_s},
        "Ranks take turns at being late: every rank waits for others for %s or more, "
        "mostly in %s. Share out the work evenly in every step, not only over the whole run.",
        text_seconds(least_s).text, wait);
    free(wait);
}

static void report_slow_node(struct profile *profile, const char *host, const struct load *here,
                             const struct load *elsewhere, bool is_busy)
{
    struct rankset slow = {0};
    for (size_t i = 0; i < profile->rank_count; i++)
        if (profile->rank_rows[i].host == host)
            rankset_add(&slow, profile->rank_rows[i].rank);
    char *ranks = rankset_phrase(&slow);
    profile_add_finding(
        profile,
        (struct finding){"slow_node", .ranks = slow,
                         .stake_s = here->compute_s - elsewhere->compute_s},
        "Slow node: all ranks on %s (%s) compute for about %s, against %s on other nodes, "
        "which wait for them. %s",
        host, ranks, text_seconds(here->compute_s).text, text_seconds(elsewhere->compute_s).text,
        is_busy ? "Something else is using its cores."
                : "Unless they were given more work, leave that node out.");
    free(ranks);
}

/* The slowest rank's node is to blame if all its ranks are slow and hardly any other rank is. */
void find_slow_node(struct profile *profile)
{
    const struct rank_row *rows = profile->rank_rows, *end = rows + profile->rank_count;
    const struct rank_row *slowest = profile_rank(profile, profile->compute_s.max_rank);
    if (!profile->has_mpi || profile->host_count < 2 || !slowest)
        return;

    struct load here = {0}, elsewhere = {0};
    double fastest_here_s = INFINITY, as_slow = 0;
    for (const struct rank_row *row = rows; row < end; row++) {
        if (row->recorded)
            load_add(row->host == slowest->host ? &here : &elsewhere, row);
        if (row->host == slowest->host)
            fastest_here_s = fmin(fastest_here_s, row->compute_s);
    }
    bool all_work_longer = true;
    for (const struct rank_row *row = rows; row < end; row++) {
        if (row->host == slowest->host)
            all_work_longer &= has_more_work(profile, row, &elsewhere, 1.1);
        else
            as_slow += row->compute_s * 1.1 > fastest_here_s;
    }
    double stake_s = here.compute_s - elsewhere.compute_s;
    bool is_busy = here.queued_s > stake_s / 2 && elsewhere.queued_s < here.queued_s / 10;
    bool is_slow = here.ranks >= 2 && as_slow <= elsewhere.ranks / 20 &&
                   findings_stand_out(profile, stake_s) && elsewhere.waiting_s >= stake_s / 2 &&
                   (is_busy || all_work_longer);
    if (is_slow)
        report_slow_node(profile, slowest->host, &here, &elsewhere, is_busy);
}
