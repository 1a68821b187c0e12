/* A profile as one CSV table, with a row for each figure that has a spread over ranks. */
#include "output/export/export.h"

#include "analysis/merge/compare.h"
#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* Counts that are 0 stay empty. */
struct subject {
    const char *table, *name, *place;
    uint64_t calls, bytes;
};

static void put_count(FILE *out, uint64_t count)
{
    putc(',', out);
    if (count)
        fprintf(out, "%" PRIu64, count);
}

static void put_row(FILE *out, const struct subject *subject, const char *figure,
                    const struct spread *spread)
{
    fprintf(out, "%s,", subject->table);
    text_put_csv(out, subject->name);
    putc(',', out);
    if (subject->place)
        text_put_csv(out, subject->place);
    put_count(out, subject->calls);
    put_count(out, subject->bytes);
    fprintf(out, ",%s,%.10g,%.10g,%.10g,", figure, spread->min, spread->avg, spread->max);
    if (spread->max_rank >= 0)
        fprintf(out, "%d", spread->max_rank);
    fprintf(out, ",%.2f\n", spread_imbalance(spread));
}

static void put_overview(FILE *out, const struct profile *profile)
{
    struct subject run = {.table = "run", .name = profile->run};
    put_row(out, &run, "wall_s", &profile->wall_s);
    if (profile->imported)
        return;
    put_row(out, &run, "compute_s", &profile->compute_s);
    if (profile->has_mpi) {
        put_row(out, &run, "mpi_s", &profile->mpi_s);
        put_row(out, &run, "startup_s", &profile->startup_s);
    }
    put_row(out, &run, "io_s", &profile->io_s);
    put_row(out, &run, "cpu_s", &profile->cpu_s);
    put_row(out, &run, "peak_memory_bytes", &profile->peak_memory_bytes);
}

static void put_zones(FILE *out, const struct zone_table *zones, const char *table,
                      const char *place)
{
    for (const struct zone_row *zone = zones->rows; zone < zones->rows + zones->count; zone++) {
        struct subject subject = {table, zone->name, place, zone->calls, 0};
        put_row(out, &subject, "exclusive_s", &zone->exclusive_s);
        put_row(out, &subject, "inclusive_s", &zone->inclusive_s);
        subject.calls = zone->mpi_calls;
        if (zone->mpi_calls)
            put_row(out, &subject, "mpi_s", &zone->mpi_s);
    }
}

static void put_totals(FILE *out, const char *table, const char *name, const char *place,
                       const struct mpi_totals *totals)
{
    put_row(out, &(struct subject){table, name, place, totals->calls, totals->bytes_sent}, "time_s",
            &totals->time_s);
}

static void put_mpi(FILE *out, const struct profile *profile)
{
    for (size_t i = 0; i < profile->call_count; i++)
        put_totals(out, "mpi", profile->calls[i].name, NULL, &profile->calls[i].totals);
    for (size_t i = 0; i < profile->site_count; i++) {
        char *place = frame_phrase(&profile->sites[i].place);
        put_totals(out, "sites", profile->sites[i].name, place, &profile->sites[i].totals);
        free(place);
    }
    for (size_t i = 0; i < profile->region_count; i++) {
        const struct region_row *region = &profile->regions[i];
        put_row(out, &(struct subject){"regions", region->name, region->path, region->entries, 0},
                "wall_s", &region->wall_s);
        for (size_t j = 0; j < region->call_count; j++)
            put_totals(out, "region_mpi", region->calls[j].name, region->path,
                       &region->calls[j].totals);
        put_zones(out, &region->zones, "region_zones", region->path);
    }
}

static void put_samples(FILE *out, const struct samples *samples)
{
    for (size_t i = 0; i < samples->function_count; i++) {
        const struct function_row *function = &samples->functions[i];
        struct subject subject = {"functions", function->name, function->place.module, 0, 0};
        put_row(out, &subject, "self_s", &function->self_s);
        put_row(out, &subject, "total_s", &function->total_s);
    }
    for (size_t i = 0; i < samples->line_count; i++) {
        const struct line_row *line = &samples->lines[i];
        char *name = xasprintf("%s:%d", line->place.file, line->place.line);
        put_row(out, &(struct subject){"lines", name, line->place.function, 0, 0}, "time_s",
                &line->time_s);
        free(name);
    }
}

int export_csv(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    const struct profile *profile = source->profile;
    fputs("table,name,place,calls,bytes,figure,min,avg,max,slowest_rank,imbalance_percent\n", out);
    put_overview(out, profile);
    put_zones(out, &profile->zones, "zones", NULL);
    put_mpi(out, profile);
    for (size_t i = 0; i < profile->file_count; i++) {
        const struct file_row *file = &profile->files[i];
        put_row(out,
                &(struct subject){"io", file->path, NULL, file->read.calls + file->written.calls,
                                  file->read.bytes + file->written.bytes},
                "time_s", &file->time_s);
    }
    put_samples(out, &profile->samples);
    return 0;
}

void export_csv_comparison(FILE *out, const struct run_comparison *comparison)
{
    fputs("kind,name,run,ranks,calls,time_s\n", out);
    for (size_t i = 0; i < comparison->row_count; i++)
        for (size_t run = 0; run < comparison->run_count; run++) {
            const struct compared_row *row = &comparison->rows[i];
            const struct profile *profile = comparison->runs[run].profile;
            if (!row->cells[run].present)
                continue;
            fprintf(out, "%s,", compared_kind_names[row->kind]);
            text_put_csv(out, row->name);
            putc(',', out);
            text_put_csv(out, profile->run);
            put_count(out, (uint64_t)profile->ranks);
            put_count(out, row->cells[run].calls);
            fprintf(out, ",%.10g\n", row->cells[run].time_s);
        }
}
