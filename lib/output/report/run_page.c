/* A run's page: the verdict and the findings, then why it failed, then where its time went. */
#include "output/report/report.h"

#include "analysis/findings/losses.h"
#include "common/text.h"
#include "output/report/html.h"
#include "output/report/origin.h"
#include "output/report/picture.h"
#include "output/report/sections.h"
#include "output/verdict/verdict_text.h"

#include <stdlib.h>

enum { MOST_FINDINGS = 30 };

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

static void put_finding_list(FILE *out, const struct verdict *verdict, size_t first, size_t end)
{
    for (size_t i = first; i < end && i < first + MOST_FINDINGS; i++) {
        fprintf(out, "<div class='finding%s'><b>",
                i < verdict->failure_finding_count ? " fault" : "");
        for (const char *c = verdict->findings[i].kind; *c; c++)
            putc(*c == '_' ? ' ' : *c, out);
        fputs("</b>", out);
        html_paragraph(out, "", verdict->findings[i].text);
        fputs("</div>\n", out);
    }
}

/* The first COUNT of them. */
static void put_findings(FILE *out, const struct verdict *verdict, size_t count)
{
    if (!count && !(verdict->outcome == OUTCOME_OK && verdict->profile))
        return;
    html_section(out, "findings", "Findings", NULL);
    bool healthy = true;
    char *remark = verdict->outcome == OUTCOME_OK && verdict->profile
                       ? loss_remark(verdict->profile, &healthy)
                       : NULL;
    if (!count && healthy)
        fputs("<p class=clear>No findings: nothing that Rankwise looks for cost this run much "
              "time.</p>\n",
              out);
    put_finding_list(out, verdict, 0, count);
    if (remark)
        html_paragraph(out, healthy ? "note" : "finding", remark);
    free(remark);
    html_end_section(out);
}

static void put_caveats(FILE *out, const struct verdict *verdict)
{
    const struct profile *profile = verdict->profile;
    if (!verdict->note_count && !(profile && profile->note_count))
        return;
    html_section(out, "notes", "Notes", NULL);
    html_notes(out, verdict->notes, verdict->note_count);
    if (profile)
        html_notes(out, profile->notes, profile->note_count);
    html_end_section(out);
}

static void put_totals(FILE *out, const struct profile *profile)
{
    put_tiles(out, profile);
    section_efficiency(out, profile);
    section_time_split(out, profile);
}

/* The totals, and the findings on speed, would push the cause off the first screen. */
static void put_failure(FILE *out, const struct verdict *verdict)
{
    html_end_head(out);
    put_findings(out, verdict, verdict->failure_finding_count);
    section_waits(out, &verdict->hang);
    section_source(out, verdict);
    section_stacks(out, verdict);
    section_log(out, verdict->log_name, verdict->log_tail);
    if (!verdict->profile)
        return;
    html_section(out, "totals", "Totals", NULL);
    put_totals(out, verdict->profile);
    put_finding_list(out, verdict, verdict->failure_finding_count, verdict->finding_count);
    html_end_section(out);
}

static void put_success(FILE *out, const struct verdict *verdict)
{
    if (verdict->profile)
        put_totals(out, verdict->profile);
    html_end_head(out);
    put_findings(out, verdict, verdict->finding_count);
    section_source(out, verdict);
    section_stacks(out, verdict);
}

int report_write_run(const struct verdict *verdict, struct error *err)
{
    struct output page;
    if (html_open(&page, verdict->folder, verdict->run, verdict_heading(verdict), verdict->text,
                  err) < 0)
        return -1;
    FILE *out = page.stream;
    bool ok = verdict->outcome == OUTCOME_OK;
    for (size_t i = 0; i < verdict->detail_count; i++)
        html_paragraph(out, "detail", verdict->details[i]);
    origin_put(out, verdict->folder, NULL, verdict->profile);
    (ok ? put_success : put_failure)(out, verdict);
    if (verdict->request_advice) {
        html_section(out, "request", "What the job asked for", NULL);
        html_paragraph(out, "lines", verdict->request_advice);
        html_end_section(out);
    }
    put_caveats(out, verdict);
    if (verdict->profile)
        sections_of_profile(out, verdict->profile);
    char *plotfile = report_last_plotfile(verdict);
    section_picture(out, plotfile);
    free(plotfile);
    if (ok)
        section_log(out, verdict->log_name, verdict->log_tail);
    return html_close(&page, err);
}
