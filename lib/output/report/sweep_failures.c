/* What went wrong in a sweep. The page is mailed without the cases' own, so it says all it can. */
#include "output/report/sweep_sections.h"

#include "common/memory.h"
#include "jobs/table/cases.h"
#include "output/report/html.h"
#include "output/report/origin.h"

#include <stdlib.h>

enum { MOST_OPEN = 10, MOST_FAILURES = 500, LONGEST_COMMAND = 500 };

static void put_failure(FILE *out, const struct case_table *table, const struct case_row *row)
{
    const char *name = *row->label ? row->label : row->folder;
    char *folder = xasprintf("%s/%s", table->folder, row->folder);
    char *command = origin_command(folder, row->step);
    fputs("<div class='finding fault'><p>", out);
    if (row->has_report)
        html_link(out, row->folder, name);
    else
        html_text(out, name, HTML_LONGEST_NAME);
    fputs("<br>", out);
    html_text(out, row->verdict, HTML_LONGEST_SENTENCE);
    fputs("</p><p class=origin>", out);
    if (command) {
        fputs("<code>", out);
        html_text(out, command, LONGEST_COMMAND);
        fputs("</code> ", out);
    }
    if (row->status.ended_unix_ms) {
        fputs("<span>ended ", out);
        html_date(out, row->status.ended_unix_ms);
        fputs("</span>", out);
    }
    if (*row->status.slurm_job) {
        fputs(" <span>Slurm job ", out);
        html_text(out, row->status.slurm_job, HTML_LONGEST_NAME);
        fputs("</span>", out);
    }
    fputs("</p></div>\n", out);
    free(command);
    free(folder);
}

void sweep_put_failures(FILE *out, const struct case_table *table)
{
    size_t all = table->in_state[JOB_FAILED] + table->in_state[JOB_KILLED], shown = 0;
    if (!all)
        return;
    html_section(out, "findings", "What went wrong",
                 "Running the sweep again does these cases, and any whose program or "
                 "input files have changed.");
    for (size_t i = 0; i < table->count && shown < MOST_FAILURES; i++) {
        if (!table->rows[i].verdict)
            continue;
        if (shown++ == MOST_OPEN)
            fprintf(out, "<details><summary>%zu more</summary>\n", all - MOST_OPEN);
        put_failure(out, table, &table->rows[i]);
    }
    if (all > shown)
        fprintf(out, "<p class=note>The other %zu are in " RUNFILE_CASES ".</p>\n", all - shown);
    fputs(shown > MOST_OPEN ? "</details>\n" : "", out);
    html_end_section(out);
}
