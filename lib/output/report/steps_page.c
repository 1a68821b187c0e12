/* The page of a case with steps, which leads to each step's own. It may be mailed without those,
 * so it also has the advice on the step that went wrong, and the end of its log. */
#include "output/report/report.h"

#include "common/memory.h"
#include "output/report/html.h"
#include "output/report/origin.h"
#include "output/report/sections.h"

#include <stdlib.h>

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void put_step(FILE *out, const json_t *step)
{
    td_text(out, text_at(step, "step"));
    td_outcome(out, text_at(step, "outcome"));
    td_count(out, json_integer_value(json_object_get(step, "ranks")));
    td_seconds(out, json_number_value(json_object_get(step, "wall_s")));
    html_text_cell(out, text_at(step, "text"), false);
    html_text(out, text_at(step, "text"), HTML_LONGEST_SENTENCE);
    fputs(json_is_true(json_object_get(step, "shared")) ? " (shared with other cases)" : "", out);
    html_text_cell(out, NULL, false);
    if (*text_at(step, "run"))
        html_link(out, text_at(step, "run"), "report");
}

static void put_advice(FILE *out, const json_t *findings)
{
    if (!json_array_size(findings))
        return;
    html_section(out, "findings", "Findings", NULL);
    for (size_t i = 0; i < html_row_limit(json_array_size(findings)); i++)
        html_paragraph(out, "finding", text_at(json_array_get(findings, i), "text"));
    html_end_section(out);
}

int report_write_steps(const char *folder, const json_t *summary, struct error *err)
{
    const json_t *steps = json_object_get(summary, "steps");
    struct output page;
    if (html_open(&page, folder, text_at(summary, "run"), text_at(summary, "outcome"),
                  text_at(summary, "text"), err) < 0)
        return -1;
    FILE *out = page.stream;
    const char *bad_step = json_string_value(json_object_get(summary, "step"));
    const json_t *details = bad_step ? json_object_get(summary, "details") : NULL;
    for (size_t i = 0; i < json_array_size(details); i++)
        html_paragraph(out, "detail", json_string_value(json_array_get(details, i)));
    origin_put(out, folder, bad_step, NULL);
    html_end_head(out);
    html_section(out, "steps", "Steps", NULL);
    html_table(out, "<Step|<Outcome|Ranks|Time|<Verdict|<Details");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        html_row(out, i);
        put_step(out, json_array_get(steps, i));
    }
    html_end_table(out, 0, 0);
    html_end_section(out);
    if (bad_step) {
        put_advice(out, json_object_get(summary, "findings"));
        section_log(out, "the log of the step that went wrong", text_at(summary, "log_tail"));
    }
    return html_close(&page, err);
}
