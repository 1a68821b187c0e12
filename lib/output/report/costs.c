/* The tables of where the time went, and the flame graph. */
#include "output/report/sections.h"

#include "common/memory.h"
#include "output/export/flame.h"
#include "output/report/html.h"

#include <stdlib.h>
#include <string.h>

#define SPREAD_COLUMNS "Share|Average|Longest|On rank"

static void put_spread(FILE *out, const struct spread *time_s, double whole_s, const char *kind)
{
    td_bar(out, time_s->sum, whole_s, kind);
    td_seconds(out, time_s->avg);
    td_seconds(out, time_s->max);
    td_rank(out, time_s->max_rank);
}

static void put_owned_code(FILE *out, char *text)
{
    td_code(out, text);
    free(text);
}

static void put_regions(FILE *out, const struct profile *profile)
{
    size_t shown = html_row_limit(profile->region_count);
    fputs("<h3>Regions</h3>", out);
    html_table(out, "<Region|" SPREAD_COLUMNS "|Entries|In MPI");
    for (size_t i = 0; i < shown; i++) {
        const struct region_row *region = &profile->regions[i];
        html_row(out, i);
        td_code(out, region->path);
        put_spread(out, &region->wall_s, profile->zones.wall_s.sum, "compute");
        td_count(out, region->entries);
        td_percent(out, region->mpi_s.sum, region->wall_s.sum);
    }
    html_end_table(out, shown, profile->region_count);
}

void section_zones(FILE *out, const struct profile *profile)
{
    const struct zone_table *zones = &profile->zones;
    size_t shown = html_row_limit(zones->count);
    if (!shown)
        return;
    html_section(
        out, "zones", "Zones",
        "By the longest that a rank spent in the zone itself; Inclusive adds the zones inside it. "
        "A blue bar is mostly MPI. Click a heading to sort.");
    html_table(out, "<Zone|" SPREAD_COLUMNS "|Inclusive|In MPI|Calls");
    for (size_t i = 0; i < shown; i++) {
        const struct zone_row *zone = &zones->rows[i];
        html_row(out, i);
        td_code(out, zone->name);
        put_spread(out, &zone->exclusive_s, zones->wall_s.sum,
                   zone->mpi_s.sum > zone->exclusive_s.sum / 2 ? "mpi" : "compute");
        td_percent(out, zone->inclusive_s.sum, zones->wall_s.sum);
        td_percent(out, zone->mpi_s.sum, zone->exclusive_s.sum);
        td_count(out, zone->calls);
    }
    html_end_table(out, shown, zones->count);
    html_end_section(out);
}

static const char *kind_of(double time_s, double mpi_s, double blocked_s)
{
    return mpi_s > time_s / 2 ? "mpi" : blocked_s > time_s / 2 ? "io" : "compute";
}

static void put_lines(FILE *out, const struct samples *samples)
{
    size_t shown = html_row_limit(samples->line_count);
    html_table(out, "<Line|<Source|" SPREAD_COLUMNS "|In MPI");
    for (size_t i = 0; i < shown; i++) {
        const struct line_row *line = &samples->lines[i];
        html_row(out, i);
        char *place = xasprintf("%s:%d", basename(line->place.file), line->place.line);
        td_text(out, place);
        free(place);
        td_code(out, line->text ? line->text + strspn(line->text, " \t") : NULL);
        put_spread(out, &line->time_s, samples->time_s.sum,
                   kind_of(line->time_s.sum, line->mpi_s, line->blocked_s));
        td_percent(out, line->mpi_s, line->time_s.sum);
    }
    html_end_table(out, shown, samples->line_count);
}

static void put_functions(FILE *out, const struct samples *samples)
{
    size_t shown = html_row_limit(samples->function_count);
    html_table(out, "<Function|" SPREAD_COLUMNS "|With callees|Blocked");
    for (size_t i = 0; i < shown; i++) {
        const struct function_row *function = &samples->functions[i];
        double self_s = function->self_s.sum;
        html_row(out, i);
        td_code(out, function->name);
        put_spread(out, &function->self_s, samples->time_s.sum,
                   kind_of(self_s, function->is_mpi ? self_s : 0, function->blocked_s));
        td_percent(out, function->total_s.sum, samples->time_s.sum);
        td_percent(out, function->blocked_s, self_s);
    }
    html_end_table(out, shown, samples->function_count);
}

void section_code(FILE *out, const struct profile *profile)
{
    const struct samples *samples = &profile->samples;
    if (samples->line_count) {
        html_section(out, "lines", "Hot lines",
                     "Time in MPI and in libraries counts on the line that called them.");
        put_lines(out, samples);
        html_end_section(out);
    }
    if (samples->function_count) {
        char *lead = xasprintf("By their own time, from %llu samples at %.0f a second.",
                               (unsigned long long)samples->taken, samples->achieved_hz);
        html_section(out, "functions", "Functions", lead);
        put_functions(out, samples);
        html_end_section(out);
        free(lead);
    }
}

void section_flame(FILE *out, const struct profile *profile)
{
    if (!profile->samples.node_count)
        return;
    html_section(out, "flame", "Flame graph", NULL);
    fputs("<div class=tall>", out);
    flame_write_svg(out, profile);
    fputs("</div>", out);
    html_end_section(out);
}

static void put_totals(FILE *out, const struct mpi_totals *totals, double whole_s)
{
    put_spread(out, &totals->time_s, whole_s, "mpi");
    td_count(out, totals->calls);
    td_bytes(out, (double)totals->bytes_sent);
}

static void put_sites(FILE *out, const struct profile *profile)
{
    size_t shown = html_row_limit(profile->site_count);
    fputs("<h3>By call site</h3>", out);
    html_table(out, "<Call|<From|" SPREAD_COLUMNS "|Calls|Sent");
    for (size_t i = 0; i < shown; i++) {
        html_row(out, i);
        td_text(out, profile->sites[i].name);
        put_owned_code(out, frame_phrase(&profile->sites[i].place));
        put_totals(out, &profile->sites[i].totals, profile->zones.wall_s.sum);
    }
    html_end_table(out, shown, profile->site_count);
}

void section_mpi(FILE *out, const struct profile *profile)
{
    size_t shown = html_row_limit(profile->call_count);
    if (!shown)
        return;
    html_section(out, "mpi", "MPI", "Times are a rank's; calls and bytes are of all ranks.");
    if (profile->site_count)
        put_sites(out, profile);
    fputs("<h3>By call</h3>", out);
    html_table(out, "<Call|" SPREAD_COLUMNS "|Calls|Sent|Received");
    for (size_t i = 0; i < shown; i++) {
        html_row(out, i);
        td_text(out, profile->calls[i].name);
        put_totals(out, &profile->calls[i].totals, profile->zones.wall_s.sum);
        td_bytes(out, (double)profile->calls[i].totals.bytes_received);
    }
    html_end_table(out, shown, profile->call_count);
    if (profile->region_count > 1)
        put_regions(out, profile);
    html_end_section(out);
}

/* Of a long path, the end says most. */
static void put_path(FILE *out, const char *path)
{
    enum { LONGEST = 70 };
    size_t length = strlen(path);
    const char *end = length > LONGEST ? strchr(path + length - LONGEST, '/') : NULL;
    put_owned_code(out, end ? xasprintf("...%s", end) : xstrdup(path));
}

void section_files(FILE *out, const struct profile *profile)
{
    size_t shown = html_row_limit(profile->file_count);
    if (!shown)
        return;
    html_section(out, "files", "Files", NULL);
    html_table(out, "<Path|Share|Ranks|Opens|Read|Written|Writes");
    for (size_t i = 0; i < shown; i++) {
        const struct file_row *file = &profile->files[i];
        html_row(out, i);
        put_path(out, file->path);
        td_bar(out, file->time_s.sum, profile->zones.wall_s.sum, "io");
        td_count(out, file->time_s.count);
        td_count(out, file->opens);
        td_bytes(out, (double)file->read.bytes);
        td_bytes(out, (double)file->written.bytes);
        td_count(out, file->written.calls);
    }
    html_end_table(out, shown, profile->file_count);
    html_end_section(out);
}
