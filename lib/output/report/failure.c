/* Why a run failed: the stacks and the log. */
#include "output/report/sections.h"

#include "common/text.h"
#include "output/report/html.h"
#include "output/stacks/stacks_print.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_GROUPS = 30, OPEN_GROUPS = 4, MOST_FRAMES = 60, LONGEST_LINE = 400 };
enum { LONGEST_LOG = 20000 };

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
    size_t count = 0;
    for (char *line; (line = text_next_line(&frames)) && count++ < MOST_FRAMES;) {
        fputs("<span>", out);
        html_located(out, line + MIN(strspn(line, " "), 2), LONGEST_LINE);
        fputs("</span>", out);
    }
    if (count > MOST_FRAMES)
        fputs("<span>... the outer frames are in summary.json</span>", out);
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

void section_log(FILE *out, const char *name, const char *tail)
{
    if (!tail || !*tail)
        return;
    size_t length = strlen(tail);
    /* A line without its start could show a secret without the name that gives it away. */
    if (length > LONGEST_LOG) {
        const char *next = strchr(tail + length - LONGEST_LOG, '\n');
        tail = next && next[1] ? next + 1 : tail;
    }
    html_section(out, "log", "Log", NULL);
    fputs("<div class=source><p>The end of ", out);
    html_text(out, name, HTML_LONGEST_NAME);
    fputs("</p><pre class=log>", out);
    html_text(out, tail, (size_t)2 * LONGEST_LOG);
    fputs("</pre></div>\n", out);
    html_end_section(out);
}
