/* The efficiency, who caused the waiting, and the run over time. */
#include "output/report/sections.h"

#include "analysis/tables/history.h"
#include "output/report/chart.h"
#include "output/report/html.h"
#include "output/text/efficiency_text.h"

#include <math.h>
#include <stdlib.h>

static const char *const DOING_STYLES[DOING_COUNT] = {"compute", "mpi", "io", "idle", "startup"};
static const char *const DOING_NAMES[DOING_COUNT] = {"Compute", "MPI", "I/O", "Idle",
                                                     "MPI start and end"};

void section_efficiency(FILE *out, const struct profile *profile)
{
    const struct efficiency *efficiency = &profile->efficiency;
    if (!efficiency->measured)
        return;
    fputs("<div class=factors id=efficiency>", out);
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        if (!factor_is_shown(efficiency, factor, profile->ranks))
            continue;
        double value = efficiency->factors[factor];
        char *loss = factor_loss_text(efficiency, factor);
        fprintf(out,
                "<span class=depth%d>%s</span><b>%.0f%%</b><span class=share><span><i class=%s "
                "style='width:%.1f%%'></i></span></span><small>%s</small>\n",
                factor_infos[factor].depth, factor_infos[factor].name, 100 * value,
                value < GOOD_EFFICIENCY ? "poor" : "clear", 100 * value, loss);
        free(loss);
    }
    fputs("</div>\n", out);
    char *caveat = efficiency_caveat(efficiency);
    html_notes(out, &caveat, caveat != NULL);
    free(caveat);
}

/* report.js adds up the titles of the periods that are chosen. */
static void put_period(const struct chart *chart, const struct period_row *row)
{
    FILE *out = chart->out;
    fprintf(out, "<g class=period data-end='%s'>", text_seconds(row->end_s).text);
    fputs("<title>", out);
    for (size_t i = 0; i < row->function_count; i++) {
        fprintf(out, "%s%.1f%% ", i ? "\n" : "", 100 * row->functions[i].share);
        html_text(out, row->functions[i].name, HTML_LONGEST_NAME);
    }
    fputs("</title>", out);
    chart_column(chart, row->start_s, row->end_s, row->shares, DOING_STYLES, DOING_COUNT);
    fputs("</g>\n", out);
}

void section_over_time(FILE *out, const struct profile *profile)
{
    struct data_table table = profile_list(profile, &over_time_table, IN_HTML, MOST_PERIODS);
    const struct period_row *rows = table.rows;
    if (table.count < 2)
        return;
    struct chart chart = {
        out,
        {.title = "time since the start", .max = rows[table.count - 1].end_s, .unit = AXIS_SECONDS},
        {.max = 1, .unit = AXIS_PERCENT}};
    struct chart_point efficiency[MOST_PERIODS];
    size_t known = 0;
    html_section(out, "time", table.title, table.lead);
    chart_begin(&chart, "Share of the time");
    for (const struct period_row *row = rows; row < rows + table.count; row++) {
        put_period(&chart, row);
        if (!isnan(row->parallel))
            efficiency[known++] =
                (struct chart_point){(row->start_s + row->end_s) / 2, row->parallel};
    }
    chart_line(&chart, efficiency, known, "s7");
    chart_end(&chart);
    fputs("<p class=legend>", out);
    for (int i = 0; i < DOING_COUNT; i++)
        fprintf(out, "<span><i class=%s></i>%s</span>", DOING_STYLES[i], DOING_NAMES[i]);
    fprintf(out, "%s</p><div id=stretch></div>\n",
            known ? "<span><i class='s7 line'></i>Efficiency between ranks</span>" : "");
    html_end_section(out);
}
