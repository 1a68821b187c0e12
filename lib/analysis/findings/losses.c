/* Findings that follow from the efficiency, so that an inefficient run is never passed in silence.
 */
#include "analysis/findings/losses.h"

#include "analysis/findings/findings.h"
#include "analysis/tables/waits.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>

static const void *rows_of(const struct profile *profile, const struct profile_table *type,
                           size_t *count)
{
    struct data_table table = profile_list(profile, type, IN_JSON, SIZE_MAX);
    *count = table.count;
    return table.rows;
}

static const struct code_row *latest_code(const struct profile *profile)
{
    size_t count;
    const struct code_row *rows = rows_of(profile, &late_code_table, &count);
    return count ? rows : NULL;
}

/* For the caller to free. */
static char *late_code_phrase(const struct code_row *late)
{
    char *call = wait_row_label(&late->before);
    char *phrase = late->function
                       ? xasprintf("the function %s, which runs before %s", late->function, call)
                       : xasprintf("the code that runs before %s", call);
    free(call);
    return phrase;
}

static const struct wait_row *site_with_most(const struct profile *profile, bool moving)
{
    size_t count;
    const struct wait_row *rows = rows_of(profile, &waits_table, &count), *found = NULL;
    double most_s = 0;
    for (size_t i = 0; i < count; i++) {
        double time_s = moving ? rows[i].moving_s : rows[i].waiting_s;
        if (time_s > most_s) {
            found = &rows[i];
            most_s = time_s;
        }
    }
    return found;
}

static const struct site_row *costliest_site(const struct profile *profile)
{
    for (size_t i = 0; i < profile->site_count; i++) {
        enum mpi_kind kind = mpi_call_info(profile->sites[i].call)->kind;
        if (kind != KIND_LIFECYCLE && kind != KIND_FILE)
            return &profile->sites[i];
    }
    return NULL;
}

char *loss_place(const struct profile *profile, enum factor factor)
{
    const struct code_row *late = latest_code(profile);
    const struct wait_row *moving = site_with_most(profile, true);
    const struct site_row *site = costliest_site(profile);
    if (factor == FACTOR_LOAD_BALANCE || factor == FACTOR_SERIALISATION)
        return late ? code_row_label(late) : NULL;
    if (factor == FACTOR_TRANSFER && moving)
        return wait_row_label(moving);
    return factor <= FACTOR_TRANSFER && site ? profile_site_label(site) : NULL;
}

bool run_failed_early(const struct profile *profile)
{
    const double long_enough_s = 30;
    bool failed = false;
    for (size_t i = 0; i < profile->rank_count; i++)
        failed |= profile->rank_rows[i].state != RANK_EXITED || profile->rank_rows[i].status;
    double hung_s = 0;
    for (size_t i = 0; i < profile->pending_count; i++)
        hung_s = fmax(hung_s, profile->pending[i].longest_s);
    return failed && profile->working_s - hung_s < long_enough_s;
}

static bool has_finding(const struct profile *profile, const char *const *kinds)
{
    for (size_t i = 0; i < profile->finding_count; i++)
        if (text_is_among(profile->findings[i].kind, kinds))
            return true;
    return false;
}
#define KINDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define UNEVEN_RANKS "shared_core", "imbalance", "slow_node", "serial_io"
#define WAITS_IN_TURN "serialisation", "shifting_imbalance"

/* Whether a finding says why FACTOR is low. One on BLAS, for example, says nothing about that. */
static bool is_explained(const struct profile *profile, enum factor factor)
{
    const char *const *kinds[FACTOR_COUNT] = {
        [FACTOR_LOAD_BALANCE] = KINDS(UNEVEN_RANKS),
        [FACTOR_COMMUNICATION] = KINDS(UNEVEN_RANKS, WAITS_IN_TURN, "tiny_messages"),
        [FACTOR_SERIALISATION] = KINDS("shared_core", WAITS_IN_TURN),
        [FACTOR_TRANSFER] = KINDS("shared_core", "transfer", "tiny_messages"),
        [FACTOR_SERIAL_CODE] = KINDS("serial_code"),
        [FACTOR_THREAD_BALANCE] = KINDS("shared_core", "thread_imbalance"),
        [FACTOR_SYNCHRONISATION] = KINDS("shared_core", "thread_synchronisation")};
    return kinds[factor] && has_finding(profile, kinds[factor]);
}

/* Load balance and serialisation follow from the time outside MPI alone. */
static double excused_s(const struct profile *profile, enum factor factor)
{
    return findings_queued_s(profile,
                             factor != FACTOR_LOAD_BALANCE && factor != FACTOR_SERIALISATION);
}

/* Whether the data are so large that the run would lose time on the fastest network, with free
 * cores. A busy machine is then no excuse. */
static bool moves_too_much(const struct profile *profile)
{
    const double fastest_bytes_per_s = 20e9;
    const struct wait_row *site = site_with_most(profile, true);
    if (!site)
        return false;
    double least_s = (double)site->bytes / profile->ranks / fastest_bytes_per_s;
    return least_s >= FINDING_NOISE_S && least_s > 0.1 * profile->efficiency.most_useful_s &&
           least_s < site->moving_s;
}

/* How much sooner the run would end without FACTOR's loss; 0 if other programs' use of the cores,
 * or chance, could account for it. */
static double stake_of(const struct profile *profile, enum factor factor)
{
    const struct efficiency *efficiency = &profile->efficiency;
    double stake_s = efficiency->lost_s[factor] / efficiency->cores;
    if (factor == FACTOR_LOAD_BALANCE && efficiency->dispatcher >= 0)
        stake_s = efficiency->most_useful_s * (1 - efficiency->worker_balance);
    bool is_certain = factor == FACTOR_TRANSFER && moves_too_much(profile);
    double own_s = is_certain ? stake_s : stake_s - excused_s(profile, factor);
    bool is_chief = efficiency_judged(efficiency) < GOOD_EFFICIENCY &&
                    efficiency_worst(efficiency) == factor && own_s >= stake_s / 2 &&
                    own_s >= FINDING_NOISE_S;
    return is_chief || findings_stand_out(profile, own_s) ? stake_s : 0;
}

static struct rankset copy_of(const struct rankset *ranks)
{
    struct rankset copy = {0};
    rankset_add_all(&copy, ranks);
    return copy;
}

static struct rankset all_ranks(const struct profile *profile)
{
    struct rankset all = {0};
    rankset_add_range(&all, (struct rank_range){0, profile->ranks - 1});
    return all;
}

/* Waits for single messages are a chain, unless they are in exchanges and the ranks mostly work
 * together. Other waits come from uneven steps. */
static bool is_chain(const struct profile *profile)
{
    size_t count;
    const struct wait_row *rows = rows_of(profile, &waits_table, &count);
    double all_s = 0, for_one_s = 0;
    for (size_t i = 0; i < count; i++) {
        double time_s = rows[i].ideal_s > 0 ? rows[i].ideal_s : 0;
        all_s += time_s;
        const struct mpi_call_info *call = mpi_call_info(rows[i].call);
        bool exchanges = call->kind != KIND_RECEIVE && call->kind != KIND_PROBE &&
                         profile->efficiency.factors[FACTOR_SERIALISATION] > 0.6;
        for_one_s += call->traits & IS_COLLECTIVE || exchanges ? 0 : time_s;
    }
    return for_one_s > all_s / 4;
}

static void find_serialisation(struct profile *profile)
{
    double stake_s = stake_of(profile, FACTOR_SERIALISATION);
    const struct wait_row *site = site_with_most(profile, false);
    const struct code_row *late = latest_code(profile);
    if (!(stake_s > 0) || !site || !late)
        return;
    char *wait = wait_row_label(site), *code = late_code_phrase(late);
    bool chain = is_chain(profile);
    profile_add_finding(
        profile,
        (struct finding){chain ? "serialisation" : "shifting_imbalance",
                         .ranks = all_ranks(profile), &site->place, .stake_s = stake_s},
        "%s. They wait longest in %s, mostly for %s. A faster network would not help. %s",
        chain ? "Ranks work one after another" : "Ranks take turns at being late", wait, code,
        chain ? "Send what the next rank needs sooner, or in smaller pieces."
              : "Share out the work evenly in every step, not only over the whole run.");
    free(wait);
    free(code);
}

static void find_transfer(struct profile *profile)
{
    enum { LARGE_BYTES = 64 << 10 };
    double stake_s = stake_of(profile, FACTOR_TRANSFER);
    const struct wait_row *site = site_with_most(profile, true);
    if (!(stake_s > 0) || !site || has_finding(profile, KINDS("tiny_messages")))
        return;
    double bytes = (double)site->bytes / (double)site->calls;
    char *label = wait_row_label(site);
    char *size = bytes >= 1 ? xasprintf(" of about %s", text_bytes(bytes).text) : xstrdup("");
    profile_add_finding(
        profile,
        (struct finding){"transfer", .ranks = all_ranks(profile), &site->place, .stake_s = stake_s},
        "The time is spent on moving data, not on waiting for late ranks. The costliest call is "
        "%s, where the average rank moves data for %s in %.0f calls%s. %s, or use fewer ranks, so "
        "that each has more work.",
        label, text_seconds(site->moving_s).text, ceil((double)site->calls / profile->ranks), size,
        bytes >= LARGE_BYTES ? "Send less, compute while the data move" : "Make fewer calls");
    free(label);
    free(size);
}

/* find_imbalance knows only of extra computing, by a wide margin. */
static void find_load_balance(struct profile *profile)
{
    const struct efficiency *efficiency = &profile->efficiency;
    double stake_s = stake_of(profile, FACTOR_LOAD_BALANCE);
    const struct code_row *late = latest_code(profile);
    if (!(stake_s > 0) || !late ||
        has_finding(profile, KINDS("imbalance", "slow_node", "serial_io")))
        return;
    char *ranks = rankset_phrase(&late->ranks), *code = late_code_phrase(late);
    profile_add_finding(
        profile,
        (struct finding){"imbalance", .ranks = copy_of(&late->ranks), &late->before.place,
                         .stake_s = stake_s},
        "Load imbalance: the busiest rank is outside MPI for %s, and the average one for %s. "
        "The others wait mostly for %s, on %s.",
        text_seconds(efficiency->most_useful_s).text, text_seconds(efficiency->mean_useful_s).text,
        code, ranks);
    free(ranks);
    free(code);
}

void find_losses(struct profile *profile)
{
    if (!profile->complete || !profile->efficiency.method)
        return;
    find_serialisation(profile);
    if (efficiency_judged(&profile->efficiency) < GOOD_EFFICIENCY) {
        find_transfer(profile);
        find_load_balance(profile);
    }
}

static char *why_untold(const struct profile *profile, enum factor worst)
{
    const struct efficiency *efficiency = &profile->efficiency;
    double lost_s = efficiency->lost_s[worst] / efficiency->cores;
    if (!profile->complete)
        return xstrdup("the run did not finish");
    if (lost_s < 2 * FINDING_NOISE_S)
        return xstrdup("the run is too short");
    if (excused_s(profile, worst) > lost_s / 2)
        return xasprintf(
            "ranks waited for a core for %.0f%% of the time, which could explain much of it",
            100 * efficiency->queued_share);
    return xstrdup(efficiency->unknown && worst < FACTOR_THREADS
                       ? efficiency->unknown
                       : "no single place in the program stands out");
}

static char *untold_remark(const struct profile *profile)
{
    enum factor worst = efficiency_worst(&profile->efficiency);
    char *why = why_untold(profile, worst), *place = loss_place(profile, worst);
    char *remark = xasprintf(
        "Efficiency is only %.0f%%, and the cause could not be told: %s. The largest loss is in "
        "%s%s%s.",
        100 * profile->efficiency.factors[FACTOR_PARALLEL], why, factor_infos[worst].name,
        place ? ", mostly at " : "", place ? place : "");
    free(why);
    free(place);
    return remark;
}

char *loss_remark(const struct profile *profile, bool *healthy)
{
    const struct efficiency *efficiency = &profile->efficiency;
    bool inefficient = efficiency_judged(efficiency) < GOOD_EFFICIENCY;
    size_t unrecorded = 0;
    for (size_t i = 0; i < profile->rank_count && !profile->imported; i++)
        unrecorded += !profile->rank_rows[i].recorded;
    if (healthy)
        *healthy = !inefficient && !run_failed_early(profile) && !unrecorded;
    if (unrecorded && unrecorded == profile->rank_count)
        return xstrdup("This run was not profiled, so nothing is known about where its time went. "
                       "That happens with --no-profile, and with a statically linked program.");
    if (run_failed_early(profile))
        return xstrdup("There is no advice on speed: too little of the program has run.");
    if (unrecorded)
        return xasprintf("%zu of the %zu ranks were not profiled, so findings may be missing.",
                         unrecorded, profile->rank_count);
    if (inefficient)
        return is_explained(profile, efficiency_worst(efficiency)) ? NULL : untold_remark(profile);
    if (!efficiency->measured || efficiency->dispatcher < 0)
        return NULL;
    return xasprintf("Rank %d hands out the work, so it is meant to wait. The load balance of the "
                     "other ranks is %.0f%%.",
                     efficiency->dispatcher, 100 * efficiency->worker_balance);
}
