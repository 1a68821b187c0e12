/* A run that slows as it goes. Its pace is the rate of its MPI calls. */
#include "analysis/findings/findings.h"

#include "analysis/tables/history.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

enum { PARTS = 5, LEAST_PERIODS = 3, LEAST_CALLS = 4 }; /* the last two in each part */

/* A program that moves on to another phase changes its pace once, and not again and again. */
static bool slows_steadily(const struct period_row parts[PARTS])
{
    int drops = 0;
    for (int i = 1; i < PARTS; i++) {
        double ratio = parts[i].calls_per_s / parts[i - 1].calls_per_s;
        if (!(ratio < 1.03) ||
            parts[i].calls_per_s * (parts[i].end_s - parts[i].start_s) < LEAST_CALLS)
            return false;
        drops += ratio < 0.95;
    }
    return drops >= 3 && parts[0].calls_per_s >= 1.5 * parts[PARTS - 1].calls_per_s;
}

/* The function whose time for each call has grown most, or NULL. */
static const char *what_grew(const struct period_row *first, const struct period_row *last)
{
    const char *name = NULL;
    double most_s = 0;
    for (size_t i = 0; i < last->function_count; i++) {
        double growth_s = last->functions[i].share / last->calls_per_s;
        for (size_t j = 0; j < first->function_count; j++)
            if (first->functions[j].name == last->functions[i].name)
                growth_s -= first->functions[j].share / first->calls_per_s;
        if (growth_s > most_s) {
            name = last->functions[i].name;
            most_s = growth_s;
        }
    }
    return name;
}

void find_slowdown(struct profile *profile)
{
    struct data_table table = profile_list(profile, &over_time_table, IN_JSON, SIZE_MAX);
    const struct period_row *periods = table.rows;
    size_t count = table.count;
    for (; count && isnan(periods->calls_per_s); count--)
        periods++;
    while (count && isnan(periods[count - 1].calls_per_s))
        count--;
    if (count < (size_t)PARTS * LEAST_PERIODS)
        return;
    struct period_row parts[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        parts[i] =
            periods_join(periods + i * count / PARTS, (i + 1) * count / PARTS - i * count / PARTS);
    const struct period_row *first = parts, *last = parts + PARTS - 1;
    double stake_s = (last->end_s - first->start_s) *
                     (1 - periods_join(periods, count).calls_per_s / first->calls_per_s);
    if (!slows_steadily(parts) ||
        !findings_stand_out(profile, stake_s - findings_queued_s(profile, true)))
        return;
    const char *grown = what_grew(first, last);
    profile_add_finding(profile, (struct finding){"slowdown", .stake_s = stake_s},
                        "The run slows as it goes: the time from one MPI call to the next is %.1f "
                        "times as long in its last fifth as in its first.%s%s%s",
                        first->calls_per_s / last->calls_per_s,
                        grown ? " Most of the growth is in " : "", grown ? grown : "",
                        grown ? "." : "");
}
