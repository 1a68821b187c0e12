/* Callers are above their callees, so that main is on the first screen however deep the tree is.
 * Each box is an <svg> of its own, which cuts its label to fit at any width. */
#include "output/export/flame.h"

#include "common/memory.h"
#include "output/export/export.h"

#include <stdlib.h>
#include <string.h>

enum { ROW_HEIGHT = 18, HEADING_HEIGHT = 44, MOST_BOXES = 2500, LONGEST_NAME = 120 };

static const char style[] =
    "<style>.flame{font:12px sans-serif}.flame text{fill:#1a1a1a;pointer-events:none}"
    ".flame svg{cursor:pointer}.flame svg rect{width:100%;height:17px;stroke:var(--paper,#fff)}"
    ".flame svg:hover rect{stroke:#000}</style>\n";

/* A click spreads a box over the whole width; a click on one above it goes back. */
static const char script[] =
    "<script>/*<![CDATA[*/\n"
    "for (const flame of document.querySelectorAll('svg.flame')) {\n"
    "  const boxes = [...flame.querySelectorAll('svg')].map(node => ({node,\n"
    "    x: parseFloat(node.getAttribute('x')), width: "
    "parseFloat(node.getAttribute('width'))}));\n"
    "  for (const chosen of boxes)\n"
    "    chosen.node.onclick = () => boxes.forEach(({node, x, width}) => {\n"
    "      const left = Math.max(0, (x - chosen.x) / chosen.width);\n"
    "      const right = Math.min(1, (x + width - chosen.x) / chosen.width);\n"
    "      node.setAttribute('x', 100 * Math.min(left, 1) + '%');\n"
    "      node.setAttribute('width', 100 * Math.max(right - left, 0) + '%');\n"
    "    });\n"
    "}\n"
    "/*]]>*/</script>\n";

enum tint { OWN, LIBRARY, MPI, BLOCKED };

static const struct {
    const char *meaning;
    int hue, saturation;
} tints[] = {[OWN] = {"program", 30, 90},
             [LIBRARY] = {"system library", 50, 25},
             [MPI] = {"MPI", 210, 80},
             [BLOCKED] = {"asleep or in I/O", 140, 45}};

struct box {
    const char *name;
    enum tint tint;
    uint32_t y;
    double left_s;
    const struct spread *time_s;
};

static void put_box(FILE *out, flame_text_writer *put_text, const struct box *box, double whole_s,
                    struct figure (*unit)(double))
{
    const struct spread *time_s = box->time_s;
    fprintf(out, "<svg x=\"%.7g%%\" y=\"%u\" width=\"%.5g%%\" height=\"%d\"><title>",
            100 * box->left_s / whole_s, box->y, 100 * time_s->sum / whole_s, ROW_HEIGHT);
    put_text(out, box->name, LONGEST_NAME);
    fprintf(out, "\n%s: %s a rank", text_share(time_s->sum, whole_s).text, unit(time_s->avg).text);
    if (strcmp(unit(time_s->min).text, unit(time_s->max).text) != 0)
        fprintf(out, ", from %s to %s on rank %d", unit(time_s->min).text, unit(time_s->max).text,
                time_s->max_rank);
    fputs("</title>", out);
    fprintf(
        out,
        "<rect width=\"100%%\" height=\"17\" fill=\"hsl(%d,%d%%,%d%%)\"/><text x=\"4\" y=\"13\">",
        tints[box->tint].hue, tints[box->tint].saturation,
        66 + (int)(hash_text(0, box->name) % 14));
    put_text(out, box->name, LONGEST_NAME);
    fputs("</text></svg>\n", out);
}

static enum tint tint_of(const struct function_row *function, const struct tree_entry *entry)
{
    if (function->is_mpi)
        return MPI;
    return entry->blocked_s > entry->total_s.sum / 2 ? BLOCKED
           : function->place.own                     ? OWN
                                                     : LIBRARY;
}

static void put_heading(FILE *out, flame_text_writer *put_text, const struct profile *profile)
{
    fputs("<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
          "<text x=\"4\" y=\"16\" font-weight=\"bold\">",
          out);
    put_text(out, profile->command, LONGEST_NAME);
    fprintf(out, " (%zu rank%s)</text>\n", profile->rank_count,
            profile->rank_count == 1 ? "" : "s");
    int x = 4;
    for (size_t i = 0; i < COUNT_OF(tints); i++) {
        fprintf(out,
                "<rect x=\"%d\" y=\"25\" width=\"11\" height=\"11\" fill=\"hsl(%d,%d%%,70%%)\"/>"
                "<text x=\"%d\" y=\"35\">%s</text>\n",
                x, tints[i].hue, tints[i].saturation, x + 15, tints[i].meaning);
        x += 36 + 7 * (int)strlen(tints[i].meaning);
    }
    fprintf(out, "<text x=\"%d\" y=\"35\">Click a box to zoom, and \"all\" to go back.</text>\n",
            x);
}

static void put_legend(FILE *out, unsigned tints_used)
{
    fputs("<p class=legend>", out);
    for (size_t i = 0; i < COUNT_OF(tints); i++)
        if (tints_used >> i & 1)
            fprintf(out, "<span><i style='color:hsl(%d,%d%%,70%%)'></i>%s</span>", tints[i].hue,
                    tints[i].saturation, tints[i].meaning);
    fputs("</p>", out);
}

/* HEADED is the profile whose heading goes above the boxes, or NULL. Gives a bit for each tint. */
static unsigned write_tree(FILE *out, const struct profile *headed, const struct samples *samples,
                           flame_text_writer *put_text, struct figure (*unit)(double))
{
    const struct tree_entry *end = samples->tree + samples->tree_count;
    double least_s = profile_tree_least_total(samples, MOST_BOXES), whole_s = samples->time_s.sum;
    uint32_t rows = 1, top = headed ? HEADING_HEIGHT : 0;
    unsigned tints_used = 0;
    for (const struct tree_entry *entry = samples->tree; entry < end; entry++)
        if (entry->total_s.sum >= least_s && entry->depth + 2 > rows)
            rows = entry->depth + 2;

    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame\" width=\"100%%\" "
            "height=\"%u\">\n%s",
            top + rows * ROW_HEIGHT, style);
    if (headed)
        put_heading(out, put_text, headed);
    put_box(out, put_text, &(struct box){"all", LIBRARY, top, 0, &samples->time_s}, whole_s, unit);
    double *next_s = xcalloc(rows, sizeof *next_s); /* where each depth's next box begins */
    for (const struct tree_entry *entry = samples->tree; entry < end; entry++) {
        if (entry->total_s.sum < least_s)
            continue;
        const struct function_row *function = &samples->functions[entry->function];
        double left_s = next_s[entry->depth + 1] = next_s[entry->depth];
        next_s[entry->depth] += entry->total_s.sum;
        struct box box = {function->name, tint_of(function, entry),
                          top + (entry->depth + 1) * ROW_HEIGHT, left_s, &entry->total_s};
        put_box(out, put_text, &box, whole_s, unit);
        tints_used |= 1U << box.tint;
    }
    free(next_s);
    fprintf(out, "%s</svg>\n", script);
    return tints_used;
}

void flame_write_figure(FILE *out, const struct samples *tree, struct figure (*unit)(double),
                        flame_text_writer *put_text)
{
    fputs("<figure><div class=tall>", out);
    unsigned tints_used = write_tree(out, NULL, tree, put_text, unit);
    fputs("</div>", out);
    put_legend(out, tints_used);
    fputs("</figure>\n", out);
}

int export_flame(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    write_tree(out, source->profile, &source->profile->samples, text_put_html_within, text_seconds);
    return 0;
}
