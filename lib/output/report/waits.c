/* The wait-for graph: a box for each group of ranks, one below the other, with arrows at the sides.
 * An arrow that points down runs on the right, and one that points up on the left. Both are cells
 * of a grid in report.css, so a box is as high as its text needs at any width. */
#include "output/report/sections.h"

#include "common/memory.h"
#include "common/text.h"
#include "output/report/html.h"
#include "output/verdict/hang_text.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_BOXES = 16 };

static bool overlap(const struct rankset *a, const struct rankset *b)
{
    for (size_t i = 0, j = 0; i < a->range_count && j < b->range_count;)
        if (a->ranges[i].last < b->ranges[j].first)
            i++;
        else if (b->ranges[j].last < a->ranges[i].first)
            j++;
        else
            return true;
    return false;
}

static void put_box(FILE *out, const struct hang_group *group, int row)
{
    char *doing = hang_group_doing(group);
    fprintf(out, "<div class='box%s' style=grid-row:%d><b class=who>",
            group->at_fault ? " fault" : "", row + 1);
    html_ranks(out, &group->ranks);
    fputs("</b> ", out);
    html_text(out, doing, HTML_LONGEST_NAME);
    fputs("<small>", out);
    if (group->seconds >= 0.1)
        fprintf(out, " (%s)", text_seconds(group->seconds).text);
    if (group->waits_for.range_count) {
        fputs(" &rarr;&nbsp;", out);
        html_ranks(out, &group->waits_for);
    }
    fputs("</small>", out);
    if (group->where) {
        char *place = frame_phrase(group->where);
        char *text = group->called ? xasprintf("%s, called in %s", group->called, place) : NULL;
        fputs("<code>", out);
        html_located(out, text ? text : place, HTML_LONGEST_NAME);
        fputs("</code>", out);
        free(text);
        free(place);
    }
    fputs("</div>\n", out);
    free(doing);
}

/* The further it goes, the further it swings out, so that arrows do not hide each other. */
static void put_arrow(FILE *out, int from, int to, int rows, bool at_fault)
{
    const char *way = to > from ? "down" : to < from ? "up" : "self";
    fprintf(out, "<i class='arrow %s%s' style=grid-row:%d/%d;width:%.0f%%></i>\n", way,
            at_fault ? " fault" : "", MIN(from, to) + 1, MAX(from, to) + 1,
            35 + 65.0 * abs(to - from) / MAX(rows - 1, 2));
}

void section_waits(FILE *out, const struct hang *hang)
{
    int count = hang->groups.count < MOST_BOXES ? (int)hang->groups.count : MOST_BOXES;
    if (!count)
        return;
    html_section(
        out, "waits", "Who waits for whom",
        "An arrow points at the ranks that are waited for. Those at fault come first, in red.");
    const struct hang_group *groups = hang->groups.items;
    fputs("<div class=waits>\n", out);
    for (int i = 0; i < count; i++)
        put_box(out, &groups[i], i);
    /* Backwards, so that the arrows of those at fault lie on top. */
    for (int i = count - 1; i >= 0; i--)
        for (int j = 0; j < count; j++)
            if (overlap(&groups[i].waits_for, &groups[j].ranks))
                put_arrow(out, i, j, count, groups[i].at_fault && groups[j].at_fault);
    fputs("</div>\n", out);
    if (hang->groups.count > MOST_BOXES)
        fprintf(out, "<p class=note>%zu more groups are in summary.json.</p>\n",
                hang->groups.count - MOST_BOXES);
    html_end_section(out);
}
