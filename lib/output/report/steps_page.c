/* The page of a case with steps, which leads to each step's own. */
#include "output/report/report.h"

#include "common/memory.h"
#include "output/report/html.h"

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
    fputs("<td class='t code'>", out);
    html_text(out, text_at(step, "text"), HTML_LONGEST_SENTENCE);
    fputs(json_is_true(json_object_get(step, "shared")) ? " (shared with other cases)<td>" : "<td>",
          out);
    if (*text_at(step, "run"))
        html_link(out, text_at(step, "run"), "report");
}

int report_write_steps(const char *folder, const json_t *summary, struct error *err)
{
    const json_t *steps = json_object_get(summary, "steps");
    struct output page;
    if (html_open(&page, folder, text_at(summary, "run"), text_at(summary, "outcome"),
                  text_at(summary, "text"), err) < 0)
        return -1;
    FILE *out = page.stream;
    html_end_head(out);
    html_section(out, "steps", "Steps", NULL);
    html_table(out, "<Step|<Outcome|Ranks|Time|<Verdict|Details");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        html_row(out, i);
        put_step(out, json_array_get(steps, i));
    }
    html_end_table(out, 0, 0);
    html_end_section(out);
    return html_close(&page, err);
}
