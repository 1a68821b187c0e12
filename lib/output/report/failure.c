/* Why a run failed: the source, the values, the stacks and the log. */
#include "output/report/sections.h"

#include "common/text.h"
#include "output/report/html.h"
#include "output/stacks/stacks_print.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS = 30, OPEN_GROUPS = 4, MOST_RANKS_WITH_VALUES = 8, MOST_VARIABLES = 60 };
enum { LONGEST_STACK = 8000, LONGEST_LINE = 400, LONGEST_LOG = 20000 };

static void put_source(FILE *out, struct symbols *symbols, const struct frame *frame)
{
    fputs("<div class=source><p>", out);
    html_text(out, frame->file, LONGEST_LINE);
    fputs("</p><pre>", out);
    for (int offset = -SOURCE_CONTEXT; offset <= SOURCE_CONTEXT; offset++) {
        const char *text = symbols_source(symbols, frame, offset);
        if (!text)
            continue;
        fprintf(out, "<span%s><i>%d</i>", offset ? "" : " class=here", frame->line + offset);
        html_text(out, text, LONGEST_LINE);
        fputs("</span>", out);
    }
    fputs("</pre></div>\n", out);
}

static void put_values(FILE *out, const struct frame_values *values, bool open)
{
    size_t shown = 0, known = 0;
    fprintf(out, "<details%s><summary><b>Values on rank %d</b> in ", open ? " open" : "",
            values->rank);
    html_text(out, values->place, HTML_LONGEST_NAME);
    fputs("</summary>\n", out);
    html_table(out, "<Name|<Kind|<Value");
    for (size_t i = 0; i < values->count; i++) {
        const struct variable *variable = &values->variables[i];
        if (strcmp(variable->value, "<optimized out>") == 0 || known++ >= MOST_VARIABLES)
            continue;
        html_row(out, shown++);
        td_code(out, variable->name);
        td_text(out, variable->is_argument ? "argument" : "local");
        fputs("<td class='t code'>", out);
        html_value(out, variable->name, variable->value, HTML_LONGEST_NAME);
    }
    html_end_table(out, shown, known);
    if (known < values->count)
        fprintf(out, "<p class=note>%zu more were optimised out; build with -O0 to see them.</p>",
                values->count - known);
    fputs("</details>\n", out);
}

void section_source(FILE *out, const struct verdict *verdict)
{
    bool has_source = verdict->where && symbols_source(verdict->symbols, verdict->where, 0);
    if (!has_source && !verdict->value_count)
        return;
    html_section(out, "source", "Source", NULL);
    if (has_source)
        put_source(out, verdict->symbols, verdict->where);
    for (size_t i = 0; i < verdict->value_count && i < MOST_RANKS_WITH_VALUES; i++)
        put_values(out, &verdict->values[i], i == 0);
    html_end_section(out);
}

/* The text is what the terminal shows, so that both fold a long stack alike. */
static void put_group(FILE *out, const struct stack_group *group, bool open)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return;
    stack_group_print(stream, group, STACK_BRIEF);
    fclose(stream);
    char *frames = text, *heading = text_next_line(&frames);
    fprintf(out, "<details class='stack%s'%s><summary>", group->role == ROLE_FAULT ? " fault" : "",
            open ? " open" : "");
    html_text(out, heading, LONGEST_LINE);
    fputs("</summary><pre>", out);
    html_text(out, frames, LONGEST_STACK);
    fputs("</pre></details>\n", out);
    free(text);
}

static void put_ranks_note(FILE *out, const char *what, const struct rankset *ranks)
{
    if (!ranks->range_count)
        return;
    fprintf(out, "<p class=note>%s: ", what);
    html_ranks(out, ranks);
    fputs(".</p>\n", out);
}

void section_stacks(FILE *out, const struct verdict *verdict)
{
    const struct stack_groups *groups = &verdict->stacks;
    if (!groups->count)
        return;
    html_section(out, "stacks", "Stacks",
                 "Ranks with the same stack are shown once, those at fault first.");
    for (size_t i = 0; i < groups->count && i < MOST_GROUPS; i++)
        put_group(out, groups->items[i], i < OPEN_GROUPS);
    if (groups->count > MOST_GROUPS)
        fprintf(out, "<p class=note>%zu more stacks are left out.</p>\n",
                groups->count - MOST_GROUPS);
    put_ranks_note(out, "Failed later", &verdict->failed_later);
    put_ranks_note(out, "Not at fault, only stopped afterwards", &verdict->ended_after);
    html_end_section(out);
}

void section_log(FILE *out, const struct verdict *verdict)
{
    if (!verdict->log_tail || !*verdict->log_tail)
        return;
    size_t length = strlen(verdict->log_tail);
    const char *tail = verdict->log_tail;
    /* A line without its start could show a secret without the name that gives it away. */
    if (length > LONGEST_LOG) {
        const char *next = strchr(tail + length - LONGEST_LOG, '\n');
        tail = next && next[1] ? next + 1 : tail;
    }
    html_section(out, "log", "Log", NULL);
    fputs("<div class=source><p>The end of ", out);
    html_text(out, verdict->log_name, HTML_LONGEST_NAME);
    fputs("</p><pre class=log>", out);
    html_text(out, tail, (size_t)2 * LONGEST_LOG);
    fputs("</pre></div>\n", out);
    html_end_section(out);
}
