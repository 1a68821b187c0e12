/* The wait-for graph: a box for each group of ranks, one below the other, with arrows at the sides.
 * An arrow that points down runs on the right, and one that points up on the left. */
#include "output/report/sections.h"

#include "common/text.h"
#include "output/report/html.h"
#include "output/verdict/hang_text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BOXES = 16, WIDTH = 1000, BOX_WIDTH = 680, BOX_HEIGHT = 56, PITCH = 74 };
enum { BOX_LEFT = (WIDTH - BOX_WIDTH) / 2, LONGEST_LABEL = 88 };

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

static void put_box(FILE *out, const struct hang_group *group, int top)
{
    char *place = group->where ? frame_phrase(group->where) : NULL;
    char *doing = hang_group_doing(group);
    fprintf(out,
            "<svg x=%d y=%d width=%d height=%d%s><rect x=1 y=1 width=%d height=%d rx=8 />"
            "<text x=16 y=24><tspan class=who>",
            BOX_LEFT, top, BOX_WIDTH, BOX_HEIGHT, group->at_fault ? " class=fault" : "",
            BOX_WIDTH - 2, BOX_HEIGHT - 2);
    html_ranks(out, &group->ranks);
    fputs("</tspan> ", out);
    html_text(out, doing, LONGEST_LABEL);
    fputs("</text><text class=where x=16 y=43>", out);
    html_text(out, place, LONGEST_LABEL);
    if (group->seconds >= 0.1)
        fprintf(out, "%sfor %s", place ? ", " : "", text_seconds(group->seconds).text);
    fputs("</text></svg>\n", out);
    free(doing);
    free(place);
}

static void put_arrow(FILE *out, int from, int to, bool at_fault)
{
    int side = to >= from ? 1 : -1, x = WIDTH / 2 + side * BOX_WIDTH / 2;
    int reach = x + side * (int)(20 + 44 * sqrt(1 + abs(to - from))), tip = x + side * 9;
    /* Leaving below the middle and arriving above it keeps a box's arrows apart. */
    int slant = to == from ? -14 : 10 * side;
    int start = from * PITCH + BOX_HEIGHT / 2 + slant, end = to * PITCH + BOX_HEIGHT / 2 - slant;
    fprintf(out,
            "<g class='arrow%s'><path d='M%d %dC%d %d %d %d %d %d'/>"
            "<polygon points='%d,%d %d,%d %d,%d'/></g>\n",
            at_fault ? " fault" : "", x, start, reach, start, reach, end, tip, end, x, end,
            tip + side * 2, end - 5, tip + side * 2, end + 5);
}

void section_waits(FILE *out, const struct hang *hang)
{
    int count = hang->groups.count < MOST_BOXES ? (int)hang->groups.count : MOST_BOXES;
    if (!count)
        return;
    html_section(out, "waits", "Who waits for whom",
                 "An arrow points at the ranks that are waited for. Those at fault are red.");
    fprintf(out, "<svg class=waits viewBox='0 0 %d %d'>\n", WIDTH,
            (count - 1) * PITCH + BOX_HEIGHT);
    /* Backwards, so that the arrows of those at fault lie on top. */
    for (int i = count - 1; i >= 0; i--) {
        const struct hang_group *group = &hang->groups.items[i];
        put_box(out, group, i * PITCH);
        for (int j = 0; j < count; j++)
            if (overlap(&group->waits_for, &hang->groups.items[j].ranks))
                put_arrow(out, i, j, group->at_fault && hang->groups.items[j].at_fault);
    }
    fputs("</svg>\n", out);
    if (hang->groups.count > MOST_BOXES)
        fprintf(out, "<p class=note>%zu more groups are in summary.json.</p>\n",
                hang->groups.count - MOST_BOXES);
    html_end_section(out);
}
