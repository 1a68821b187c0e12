#include "analysis/profile/profile.h"

#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

static int is_rank(const void *rank, const void *row)
{
    return SMALLER_FIRST(*(const int32_t *)rank, ((const struct rank_row *)row)->rank);
}

const struct rank_row *profile_rank(const struct profile *profile, int32_t rank)
{
    return profile->rank_count ? bsearch(&rank, profile->rank_rows, profile->rank_count,
                                         sizeof *profile->rank_rows, is_rank)
                               : NULL;
}

bool profile_has_regions(const struct profile *profile)
{
    return profile->region_count > (profile->imported ? 0 : 1);
}

bool profile_stake_matters(const struct profile *profile, double stake_s)
{
    return stake_s > 0 && stake_s >= 0.1 * profile->working_s;
}

void profile_add_finding(struct profile *profile, struct finding finding, const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    finding.text = finding.stake_s > 0
                       ? xasprintf("%s At stake: about %s, %.0f%% of the run.", text,
                                   text_seconds(finding.stake_s).text,
                                   fmin(100, 100 * finding.stake_s / profile->wall_s.max))
                       : xstrdup(text);
    *APPEND(profile->findings, profile->finding_count) = finding;
}

double profile_tree_least_total(const struct samples *samples, size_t most)
{
    double least_s = samples->time_s.sum / 10000;
    for (size_t count = SIZE_MAX; count > most && least_s < samples->time_s.sum / 10;) {
        least_s *= 1.25;
        count = 0;
        for (size_t i = 0; i < samples->tree_count; i++)
            count += samples->tree[i].total_s.sum >= least_s;
    }
    return least_s;
}

char *profile_site_label(const struct site_row *site)
{
    char *place = frame_phrase(&site->place);
    char *label = xasprintf("%s from %s", site->name, place);
    free(place);
    return label;
}

char *profile_function_label(const struct function_row *function)
{
    return xasprintf("%s%s", function->name,
                     function->blocked_s > function->self_s.sum / 2 ? " (blocked)" : "");
}

#define DROP(items, count) (free(items), (items) = NULL, (count) = 0)

void profile_drop_tables(struct profile *profile)
{
    for (size_t i = 0; i < profile->pending_count; i++)
        rankset_clear(&profile->pending[i].ranks);
    for (size_t i = 0; i < profile->region_count; i++)
        zone_table_clear(&profile->regions[i].zones);
    for (size_t i = 0; i < profile->merged_count; i++) {
        struct merged_table *merged = &profile->merged[i];
        if (merged->clear)
            merged->clear(merged);
        free(merged->rows);
        free(merged->state);
    }
    DROP(profile->merged, profile->merged_count);
    zone_table_clear(&profile->zones);
    DROP(profile->rank_rows, profile->rank_count);
    DROP(profile->calls, profile->call_count);
    DROP(profile->sites, profile->site_count);
    DROP(profile->regions, profile->region_count);
    DROP(profile->region_calls, profile->region_call_count);
    DROP(profile->pending, profile->pending_count);
    DROP(profile->files, profile->file_count);
    DROP(profile->traffic.links, profile->traffic.link_count);
    DROP(profile->traffic.cells, profile->traffic.side);
    DROP(profile->samples.functions, profile->samples.function_count);
    DROP(profile->samples.lines, profile->samples.line_count);
    DROP(profile->samples.tree, profile->samples.tree_count);
    DROP(profile->samples.costs, profile->samples.cost_count);
    findings_free(profile->findings, profile->finding_count);
    profile->findings = NULL;
    profile->finding_count = 0;
    name_index_clear(&profile->texts);
    name_index_clear(&profile->hosts);
    name_index_clear(&profile->paths);
    symbols_close(profile->own_symbols);
    profile->own_symbols = NULL;
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    profile_drop_tables(profile);
    for (size_t i = 0; i < profile->note_count; i++)
        free(profile->notes[i]);
    free(profile->notes);
    rankset_clear(&profile->missing);
    rankset_clear(&profile->cut_short);
    free(profile->run);
    free(profile->command);
    free(profile);
}

uint64_t profile_io_size_limit(int size_class)
{
    return (uint64_t)64 << 3 * size_class;
}
