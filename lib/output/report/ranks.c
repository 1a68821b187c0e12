/* Each rank's time and memory. */
#include "output/report/sections.h"

#include "output/report/chart.h"
#include "output/report/html.h"

#include <math.h>

enum { PARTS = 4, MOST_COLUMNS = 256, MOST_WITH_GAPS = 64 };

static const char *const PART_STYLES[PARTS] = {"compute", "mpi", "io", "startup"};

static void parts_of(const struct rank_row *row, double parts[PARTS])
{
    parts[0] = row->recorded ? row->compute_s : 0;
    parts[1] = row->mpi_s;
    parts[2] = row->io_s;
    parts[3] = row->startup_s;
}

static void put_bar(FILE *out, const double parts[PARTS], double whole)
{
    fputs("<div class=bar>", out);
    for (int i = 0; i < PARTS; i++)
        if (parts[i] > 0)
            fprintf(out, "<i class=%s style='width:%.2f%%'></i>", PART_STYLES[i],
                    100 * parts[i] / whole);
    fputs("</div>", out);
}

void section_time_split(FILE *out, const struct profile *profile)
{
    const char *names[PARTS] = {profile->has_mpi ? "Compute" : "All but I/O", "MPI", "I/O",
                                "MPI start and end"};
    double parts[PARTS] = {profile->compute_s.sum, profile->mpi_s.sum, profile->io_s.sum,
                           profile->startup_s.sum};
    double whole = parts[0] + parts[1] + parts[2] + parts[3];
    if (!(whole > 0))
        return;
    fputs("<div class=split>", out);
    put_bar(out, parts, whole);
    fputs("<p class=legend>", out);
    for (int i = 0; i < PARTS; i++)
        if (profile->has_mpi || i % 2 == 0)
            fprintf(out, "<span><i class=%s></i>%s <b>%s</b></span>", PART_STYLES[i], names[i],
                    text_share(parts[i], whole).text);
    fputs("</p></div>\n", out);
}

static void put_column(const struct chart *chart, const struct rank_row *row, double left,
                       double right)
{
    double parts[PARTS], gap = chart->x.max <= MOST_WITH_GAPS ? 0.1 : 0;
    parts_of(row, parts);
    fprintf(chart->out, "<g><title>rank %d: compute %s, MPI %s, I/O %s</title>", row->rank,
            text_seconds(parts[0]).text, text_seconds(parts[1]).text, text_seconds(parts[2]).text);
    chart_column(chart, left, right - gap, parts, PART_STYLES, PARTS);
    fputs("</g>\n", chart->out);
}

/* An average over a column's ranks would hide the one that the others wait for. */
static void put_columns(FILE *out, const struct profile *profile)
{
    int32_t each = (profile->ranks + MOST_COLUMNS - 1) / MOST_COLUMNS;
    struct chart chart = {out,
                          {.title = "rank", .max = profile->ranks},
                          {.max = profile->wall_s.max, .unit = AXIS_SECONDS}};
    char title[100] = "Time of each rank";
    if (each > 1)
        snprintf(title, sizeof title, "Of each %d ranks, the one that worked longest outside MPI",
                 each);
    chart_begin(&chart, title);
    const struct rank_row *row = profile->rank_rows, *end = row + profile->rank_count;
    while (row < end) {
        const struct rank_row *busiest = row;
        int32_t first = row->rank / each * each;
        for (; row < end && row->rank < first + each; row++)
            if (row->compute_s + row->io_s > busiest->compute_s + busiest->io_s)
                busiest = row;
        put_column(&chart, busiest, first, fmin(first + each, profile->ranks));
    }
    chart_end(&chart);
}

static void draw_wall_time(FILE *out, struct cell_at at)
{
    const struct rank_row *row = at.row;
    const struct profile *profile = at.table->context;
    double parts[PARTS];
    parts_of(row, parts);
    fprintf(out, "<td data-v=%.6g class=wide>", row->wall_s);
    put_bar(out, parts, profile->wall_s.max);
}

void section_ranks(FILE *out, const struct profile *profile)
{
    if (!profile->rank_count)
        return;
    struct data_table table = profile_list(profile, &ranks_table, IN_HTML, HTML_MOST_ROWS);
    html_section(out, "ranks", table.title, table.lead);
    if (profile->rank_count > FEW_RANKS)
        put_columns(out, profile);
    html_put_table(out, table, draw_wall_time);
    html_end_section(out);
    table_clear(&table);
}

void section_memory(FILE *out, const struct profile *profile)
{
    const struct memory_curve *curve = &profile->memory;
    struct chart_point outline[2 * MEMORY_POINTS], average[MEMORY_POINTS];
    size_t count = curve->count;
    if (count < 2)
        return;
    struct chart chart = {
        out,
        {.title = "time since the start", .max = (count - 1) * curve->step_s, .unit = AXIS_SECONDS},
        {.unit = AXIS_BYTES}};
    for (size_t i = 0; i < count; i++) {
        double at = (double)i * curve->step_s;
        average[i] = (struct chart_point){at, curve->bytes[i].avg};
        outline[i] = (struct chart_point){at, curve->bytes[i].max};
        outline[2 * count - 1 - i] = (struct chart_point){at, curve->bytes[i].min};
        chart.y.max = fmax(chart.y.max, curve->bytes[i].max);
    }
    html_section(out, "memory", "Memory", NULL);
    chart_begin(&chart, "The average rank's resident memory, in a band from the least to the most");
    chart_line(&chart, outline, 2 * count, "band");
    chart_line(&chart, average, count, "s0");
    chart_end(&chart);
    html_end_section(out);
}
