/* A run's page: the verdict and the findings, then why it failed, then where its time went. */
#include "report/report.h"

#include "base/text.h"
#include "report/html.h"
#include "report/picture.h"
#include "report/sections.h"

#include <stdlib.h>
#include <time.h>

enum { MOST_FINDINGS = 30 };

static void put_origin(FILE *out, const struct profile *profile)
{
    time_t start = profile->start_unix_ns / 1000000000;
    struct tm calendar;
    char stamp[40] = "";
    if (gmtime_r(&start, &calendar))
        strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M UTC", &calendar);
    fputs("<p class=origin><code>", out);
    html_text(out, profile->command, HTML_LONGEST_NAME);
    fprintf(out, "</code> <span>started %s</span></p>\n", stamp);
}

static void put_tiles(FILE *out, const struct profile *profile)
{
    double sent = 0, read = 0, written = 0;
    for (size_t i = 0; i < profile->call_count; i++)
        sent += (double)profile->calls[i].totals.bytes_sent;
    for (size_t i = 0; i < profile->file_count; i++) {
        read += (double)profile->files[i].read.bytes;
        written += (double)profile->files[i].written.bytes;
    }
    struct figure ranks;
    snprintf(ranks.text, sizeof ranks.text, "%d", profile->ranks);
    fputs("<div class=tiles>", out);
    html_tile(out, "Wall time", text_seconds(profile->wall_s.max).text, "%s of CPU in all",
              text_seconds(profile->cpu_s.sum).text);
    html_tile(out, "Ranks", ranks.text, "on %zu node%s", profile->host_count,
              profile->host_count == 1 ? "" : "s");
    html_tile(out, "Peak memory", text_bytes(profile->peak_memory_bytes.max).text,
              "on rank %d; %s in all", profile->peak_memory_bytes.max_rank,
              text_bytes(profile->peak_memory_bytes.sum).text);
    if (profile->has_mpi)
        html_tile(out, "Sent by MPI", text_bytes(sent).text, "by all ranks");
    if (profile->compute_s.count)
        html_tile(out, "Written", text_bytes(written).text, "%s read", text_bytes(read).text);
    fputs("</div>\n", out);
}

static void put_findings(FILE *out, const struct verdict *verdict)
{
    bool healthy = verdict->outcome == OUTCOME_OK && verdict->profile;
    if (!verdict->finding_count && !healthy)
        return;
    html_section(out, "findings", "Findings", NULL);
    if (!verdict->finding_count)
        fputs("<p class=clear>No findings: nothing that Rankwise looks for cost this run much "
              "time.</p>\n",
              out);
    for (size_t i = 0; i < verdict->finding_count && i < MOST_FINDINGS; i++) {
        fprintf(out, "<div class='finding%s'><b>",
                i < verdict->failure_finding_count ? " fault" : "");
        for (const char *c = verdict->findings[i].kind; *c; c++)
            putc(*c == '_' ? ' ' : *c, out);
        fputs("</b><p>", out);
        html_text(out, verdict->findings[i].text, HTML_LONGEST_SENTENCE);
        fputs("</p></div>\n", out);
    }
    html_end_section(out);
}

static void put_profile(FILE *out, const struct profile *profile)
{
    section_ranks(out, profile);
    section_zones(out, profile);
    section_code(out, profile);
    section_flame(out, profile);
    section_mpi(out, profile);
    section_traffic(out, profile);
    section_files(out, profile);
    section_memory(out, profile);
}

static void put_caveats(FILE *out, const struct verdict *verdict)
{
    html_notes(out, verdict->notes, verdict->note_count);
    if (verdict->profile)
        html_notes(out, verdict->profile->notes, verdict->profile->note_count);
}

int report_write_run(const struct verdict *verdict, struct error *err)
{
    const struct profile *profile = verdict->profile;
    struct output page;
    if (html_open(&page, verdict->folder, verdict->run, outcome_name(verdict->outcome),
                  verdict->text, err) < 0)
        return -1;
    FILE *out = page.stream;
    bool ok = verdict->outcome == OUTCOME_OK;
    if (profile)
        put_origin(out, profile);
    if (profile && ok) {
        put_tiles(out, profile);
        section_time_split(out, profile);
    }
    html_end_head(out);
    put_findings(out, verdict);
    section_source(out, verdict);
    section_waits(out, &verdict->hang);
    section_stacks(out, verdict);
    if (!ok)
        section_log(out, verdict);
    /* After a failure these would push its cause off the first screen. */
    if (profile && !ok) {
        html_section(out, "totals", "The run so far", NULL);
        put_tiles(out, profile);
        section_time_split(out, profile);
        html_end_section(out);
    }
    put_caveats(out, verdict);
    if (profile)
        put_profile(out, profile);
    char *plotfile = report_last_plotfile(verdict);
    section_picture(out, plotfile);
    free(plotfile);
    if (ok)
        section_log(out, verdict);
    return html_close(&page, err);
}
