/* The lines of source that a verdict is about, and the values that a debugger saw there. */
#include "output/report/sections.h"

#include "common/memory.h"
#include "output/report/html.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLACES = 8, MOST_RANKS_WITH_VALUES = 8, MOST_VARIABLES = 60, LONGEST_LINE = 400 };

struct marked_line {
    const struct frame *frame;
    struct rankset ranks; /* that are there */
    const char *remark;   /* on why else it is shown, or NULL */
    bool at_fault;
};

struct marked_lines {
    struct marked_line items[MOST_PLACES];
    size_t count;
    bool is_cut;
};

static bool is_same_line(const struct frame *a, const struct frame *b)
{
    return a->line ? a->file == b->file && a->line == b->line : !b->line && a->module == b->module;
}

/* FRAME and RANKS may be NULL. */
static void mark(struct marked_lines *lines, const struct frame *frame, const struct rankset *ranks,
                 const char *remark, bool at_fault)
{
    if (!frame)
        return;
    struct marked_line *line = lines->items, *end = line + lines->count;
    while (line < end && !is_same_line(line->frame, frame))
        line++;
    if (line == lines->items + MOST_PLACES) {
        lines->is_cut = true;
        return;
    }
    if (line == end)
        lines->items[lines->count++] = (struct marked_line){frame, {0}, remark, at_fault};
    else if (!line->remark && line > lines->items)
        line->remark = remark;
    if (ranks)
        rankset_add_all(&line->ranks, ranks);
}

static void mark_all(struct marked_lines *lines, const struct verdict *verdict)
{
    const struct hang *hang = &verdict->hang;
    mark(lines, verdict->where, NULL, NULL, true);
    for (size_t i = 0; i < verdict->stacks.count && !hang_is_found(hang->kind); i++) {
        const struct stack_group *group = verdict->stacks.items[i];
        if (group->role == ROLE_FAULT)
            mark(lines, stack_where(&group->stack), &group->ranks, NULL, true);
    }
    for (size_t i = 0; i < hang->groups.count && hang_is_found(hang->kind); i++) {
        const struct hang_group *group = &hang->groups.items[i];
        mark(lines, group->where, &group->ranks, NULL, group->at_fault);
        mark(lines, group->lock_where, NULL, "where the lock was taken", true);
    }
    if (hang->message.exists)
        mark(lines, hang->message.where, NULL, "where the message was sent", true);
    for (size_t i = 0; i < verdict->failure_finding_count; i++)
        mark(lines, verdict->findings[i].where, NULL, "named in a finding", true);
}

static void put_text(FILE *out, struct symbols *symbols, const struct frame *frame)
{
    fputs("<pre>", out);
    for (int offset = -SOURCE_CONTEXT; offset <= SOURCE_CONTEXT; offset++) {
        const char *text = symbols_source(symbols, frame, offset);
        if (!text)
            continue;
        fprintf(out, "<span%s><i>%d</i>", offset ? "" : " class=here", frame->line + offset);
        html_text(out, text, LONGEST_LINE);
        fputs("</span>", out);
    }
    fputs("</pre>", out);
}

static void put_line(FILE *out, struct symbols *symbols, const struct marked_line *line)
{
    const struct frame *frame = line->frame;
    char *place = frame->file && frame->line ? xasprintf("%s:%d", frame->file, frame->line)
                                             : frame_phrase(frame);
    fprintf(out, "<div class='source%s'><p><span>", line->at_fault ? " fault" : "");
    html_located(out, place, LONGEST_LINE);
    fputs("</span> <small>", out);
    bool has_ranks = line->ranks.range_count && frame->line;
    if (has_ranks)
        html_ranks(out, &line->ranks);
    if (line->remark)
        fprintf(out, "%s%s", has_ranks ? "; " : "", line->remark);
    fputs("</small></p>", out);
    if (symbols_source(symbols, frame, 0)) {
        put_text(out, symbols, frame);
    } else {
        char *why = symbols_why_no_source(symbols, frame);
        fputs("<div class=absent>The source cannot be shown. <div class=sentence>", out);
        html_text(out, why, HTML_LONGEST_SENTENCE);
        fputs("</div></div>", out);
        free(why);
    }
    fputs("</div>\n", out);
    free(place);
}

static void put_values(FILE *out, const struct frame_values *values, bool open)
{
    size_t shown = 0, known = 0;
    fprintf(out, "<details%s><summary><b>Values on rank %d</b> in ", open ? " open" : "",
            values->rank);
    html_located(out, values->place, HTML_LONGEST_NAME);
    fputs("</summary>\n", out);
    html_table(out, "<Name|<Kind|<Value");
    for (size_t i = 0; i < values->count; i++) {
        const struct variable *variable = &values->variables[i];
        if (strcmp(variable->value, "<optimized out>") == 0 || known++ >= MOST_VARIABLES)
            continue;
        html_row(out, shown++);
        td_code(out, variable->name);
        td_text(out, variable->is_argument ? "argument" : "local");
        html_text_cell(out, variable->value, true);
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
    struct marked_lines lines = {0};
    mark_all(&lines, verdict);
    bool needs_line = verdict->outcome == OUTCOME_CRASHED || verdict->outcome == OUTCOME_HUNG;
    if (!lines.count && !verdict->value_count && !needs_line)
        return;
    html_section(out, "source", "Source", NULL);
    if (!lines.count && needs_line)
        fprintf(out, "<p class=absent>The source cannot be shown, because %s.</p>\n",
                verdict->stacks.count ? "no stack points to a line of the program's own code"
                                      : "no stack was recorded");
    for (size_t i = 0; i < lines.count; i++) {
        put_line(out, verdict->symbols, &lines.items[i]);
        rankset_clear(&lines.items[i].ranks);
    }
    if (lines.is_cut)
        fputs("<p class=note>Other ranks are at further lines, which the stacks give.</p>\n", out);
    for (size_t i = 0; i < verdict->value_count && i < MOST_RANKS_WITH_VALUES; i++)
        put_values(out, &verdict->values[i], i == 0);
    html_end_section(out);
}
