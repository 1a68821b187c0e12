#include "analysis/findings/findings.h"

#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"

#include <math.h>
#include <stdarg.h>

bool inquiry_matters(const struct inquiry *inquiry, double stake_s)
{
    return stake_s > 0 && stake_s >= 0.1 * inquiry->working_s;
}

void inquiry_report(const struct inquiry *inquiry, const char *kind, double stake_s,
                    struct rankset *ranks, const char *format, ...)
{
    struct profile *profile = inquiry->profile;
    struct finding *finding = APPEND(profile->findings, profile->finding_count);
    *finding = (struct finding){.kind = kind, .stake_s = stake_s, .ranks = *ranks};
    *ranks = (struct rankset){0};

    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    finding->text =
        xasprintf("%s At stake: about %s, %.0f%% of the run.", text, text_seconds(stake_s).text,
                  fmin(100, 100 * stake_s / profile->wall_s.max));
}

static int by_stake(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return LARGER_FIRST(a->stake_s, b->stake_s);
}

void profile_add_findings(struct profile *profile)
{
    struct inquiry inquiry = {profile, profile_working_time(profile)};
    inquiry_find_shared_cores(&inquiry);
    if (!inquiry_find_slow_node(&inquiry))
        inquiry_find_imbalance(&inquiry);
    inquiry_find_turns(&inquiry);
    inquiry_find_floods(&inquiry);
    inquiry_find_serial_io(&inquiry);
    SORT(profile->findings, profile->finding_count, by_stake);
}
