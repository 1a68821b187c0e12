/* What went wrong in a sweep. The page is mailed without the cases' own, so it says all it can. */
#include "output/report/sweep_sections.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/table/cases.h"
#include "output/report/html.h"

#include <stdlib.h>

enum { MOST_OPEN = 10, MOST_FAILURES = 500, LONGEST_COMMAND = 500 };

static void put_words(FILE *out, const struct config *node)
{
    if (node->text) {
        text_put_shell(out, node->text);
        putc(' ', out);
    }
    for (size_t i = 0; !node->text && i < node->count; i++)
        put_words(out, node->children[i]);
}

/* That of the step that went wrong, if there are steps. NULL if it is not known. */
static char *command_of(const struct case_table *table, const struct case_row *row)
{
    struct error ignored;
    char *path = xasprintf("%s/%s/" RUNFILE_CONFIG, table->folder, row->folder), *text = NULL;
    struct config *config = config_read_yaml(path, &ignored);
    const struct config *command = config_find(
        row->step ? config_child(config_find(config, "steps"), row->step) : config, "command");
    size_t size;
    FILE *out = command ? open_memstream(&text, &size) : NULL;
    if (out) {
        put_words(out, command);
        fclose(out);
    }
    config_destroy(config);
    free(path);
    return text;
}

static void put_failure(FILE *out, const struct case_table *table, const struct case_row *row)
{
    const char *name = *row->label ? row->label : row->folder;
    char *command = command_of(table, row);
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
        html_text(out, text_trim(command), LONGEST_COMMAND);
        fputs("</code> ", out);
    }
    if (row->status.ended_unix_ms) {
        fputs("<span>ended ", out);
        html_date(out, row->status.ended_unix_ms);
        fputs("</span>", out);
    }
    fputs("</p></div>\n", out);
    free(command);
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
