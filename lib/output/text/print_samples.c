/* The sections on sampled functions, lines and the call tree. */
#include "output/text/print.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SOURCE = 100, DEEPEST_INDENT = 80 };

/* A share that is mostly 0 reads better with blanks there. */
static struct figure part_cell(double part, double whole)
{
    struct figure cell = {"-"};
    if (part > 0.005 * whole)
        snprintf(cell.text, sizeof cell.text, "%.0f%%", 100 * part / whole);
    return cell;
}

static void print_sampling(const struct page *page)
{
    const struct samples *samples = &page->profile->samples;
    profile_print_line(page->out,
                       "\nFunctions, by their own time: %" PRIu64
                       " samples at %.0f Hz (at most %.0f), %s "
                       "with a whole stack",
                       samples->taken, samples->achieved_hz, samples->asked_hz,
                       profile_share_cell((double)samples->rooted, (double)samples->taken).text);
}

/* Overloads have one name, so those among the rows shown go by their signatures. */
static const char *distinct_name(const struct function_row *rows, size_t shown, size_t index)
{
    enum { MOST_COMPARED = 1000 };
    for (size_t i = 0; i < shown && i < MOST_COMPARED; i++)
        if (i != index && rows[i].name == rows[index].name && rows[index].place.signature)
            return rows[index].place.signature;
    return rows[index].name;
}

bool profile_section_functions(const struct page *page)
{
    const struct samples *samples = &page->profile->samples;
    if (!samples->function_count)
        return false;
    /* Those that only call others are in the tree. */
    size_t count = samples->function_count;
    while (page->top != SIZE_MAX && count && samples->functions[count - 1].self_s.sum == 0)
        count--;
    size_t shown = profile_page_limit(page, count);
    print_sampling(page);
    profile_print_line(page->out, SPREAD_HEADING " %8s %7s  Function", "Blocked", "Total");
    for (size_t i = 0; i < shown; i++) {
        const struct function_row *row = &samples->functions[i];
        profile_print_line(page->out, "%s %8s %7s  %s",
                           profile_spread_cells(&row->self_s, samples->time_s.sum).text,
                           part_cell(row->blocked_s, row->self_s.sum).text,
                           profile_share_cell(row->total_s.sum, samples->time_s.sum).text,
                           distinct_name(samples->functions, shown, i));
    }
    profile_page_rest(page, count);
    return true;
}

bool profile_section_lines(const struct page *page)
{
    const struct samples *samples = &page->profile->samples;
    if (!samples->line_count)
        return false;
    size_t shown = profile_page_limit(page, samples->line_count);
    int width = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct frame *place = &samples->lines[i].place;
        int length = snprintf(NULL, 0, "%s:%d", basename(place->file), place->line);
        width = length > width ? length : width;
    }
    profile_print_line(page->out,
                       "\nLines, each with the time of its calls into MPI and libraries");
    profile_print_line(page->out, SPREAD_HEADING " %8s %5s  Line", "Blocked", "MPI");
    for (const struct line_row *row = samples->lines; row < samples->lines + shown; row++) {
        char *place = xasprintf("%s:%d", basename(row->place.file), row->place.line);
        const char *text = row->text ? row->text + strspn(row->text, " \t") : row->place.function;
        profile_print_line(page->out, "%s %8s %5s  %-*s  %s%.*s",
                           profile_spread_cells(&row->time_s, samples->time_s.sum).text,
                           part_cell(row->blocked_s, row->time_s.sum).text,
                           part_cell(row->mpi_s, row->time_s.sum).text, width, place,
                           text && !row->text ? "in " : "", LONGEST_SOURCE, text ? text : "");
        free(place);
    }
    profile_page_rest(page, samples->line_count);
    return true;
}

/* Above main, and above a thread's own code, is a chain of frames that only start it. */
static bool only_starts(const struct samples *samples, const struct tree_node *node)
{
    const struct function_row *function = &samples->functions[node->function];
    const struct tree_node *next = node + 1;
    return function->place.module &&
           (!function->place.own || (node->depth == 0 && !function->place.function)) &&
           next < samples->nodes + samples->node_count && next->depth > node->depth &&
           next->total_s.sum > 0.98 * node->total_s.sum;
}

bool profile_section_tree(const struct page *page)
{
    const struct samples *samples = &page->profile->samples;
    if (!samples->node_count)
        return false;
    bool whole = page->top == SIZE_MAX;
    double least_s = whole ? 0 : profile_tree_least_total(samples, 4 * page->top);
    if (least_s < samples->time_s.sum / 1000)
        profile_print_line(page->out, "\nCall tree");
    else
        profile_print_line(page->out, "\nCall tree, down to %s",
                           profile_share_cell(least_s, samples->time_s.sum).text);
    profile_print_line(page->out, SPREAD_HEADING " %7s  Function", "Self");
    uint32_t hidden = 0; /* levels at the top of the root at hand */
    for (size_t i = 0; i < samples->node_count; i++) {
        const struct tree_node *node = &samples->nodes[i];
        hidden = node->depth == 0 ? 0 : hidden;
        if (node->total_s.sum < least_s)
            continue;
        if (!whole && node->depth == hidden && only_starts(samples, node)) {
            hidden++;
            continue;
        }
        int indent = node->depth > hidden ? 2 * (int)(node->depth - hidden) : 0;
        profile_print_line(
            page->out, "%s %7s  %*s%s%s",
            profile_spread_cells(&node->total_s, samples->time_s.sum).text,
            node->self_s > 0 ? profile_share_cell(node->self_s, samples->time_s.sum).text : "-",
            indent < DEEPEST_INDENT ? indent : DEEPEST_INDENT, "",
            samples->functions[node->function].name,
            node->blocked_s > node->total_s.sum / 2 ? " (blocked)" : "");
    }
    return true;
}
