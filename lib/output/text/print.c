#include "output/text/print.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdarg.h>
#include <stdlib.h>

/* X(name, printer, what to say if it is asked for and empty) */
#define SECTIONS(X)                                                                                \
    X("summary", profile_section_summary, "")                                                      \
    X("findings", profile_section_findings, "")                                                    \
    X("zones", profile_section_zones, "No zones were recorded.")                                   \
    X("mpi", profile_section_calls, "No MPI calls were recorded.")                                 \
    X("sites", profile_section_sites, "No call sites were recorded.")                              \
    X("sizes", profile_section_sizes, "No messages or file accesses were recorded.")               \
    X("traffic", profile_section_traffic, "No point-to-point messages were recorded.")             \
    X("regions", profile_section_regions, "No MPI_Pcontrol regions were recorded.")                \
    X("files", profile_section_files, "No file I/O was recorded.")                                 \
    X("ranks", profile_section_ranks, "There are no figures for single ranks.")                    \
    X("functions", profile_section_functions, "No samples were recorded.")                         \
    X("lines", profile_section_lines,                                                              \
      "No samples have a source line: that takes a build with -g.")                                \
    X("tree", profile_section_tree, "No samples were recorded.")

const char *const profile_section_names[] = {
#define X(name, printer, if_empty) name,
    SECTIONS(X) NULL
#undef X
};

static const struct {
    bool (*print)(const struct page *page);
    const char *if_empty;
} sections[] = {
#define X(name, printer, if_empty) {printer, if_empty},
    SECTIONS(X)
#undef X
};

void profile_print(FILE *out, const struct profile *profile, const struct print_options *options)
{
    struct page page = {out, profile, options->top};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        bool asked = options->sections & 1U << i;
        if ((asked || !options->sections) && !sections[i].print(&page) && asked)
            profile_print_line(out, "\n%s", sections[i].if_empty);
    }
}

void profile_print_line(FILE *out, const char *format, ...)
{
    for (; *format == '\n'; format++)
        putc('\n', out);
    char line[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    text_make_printable(line);
    int length = (int)strlen(line);
    while (length && line[length - 1] == ' ')
        length--;
    fprintf(out, "%.*s\n", length, line);
}

size_t profile_page_limit(const struct page *page, size_t count)
{
    return count < page->top ? count : page->top;
}

void profile_page_rest(const struct page *page, size_t count)
{
    if (count > page->top)
        profile_print_line(page->out, "  (%zu more with --all)", count - page->top);
}

struct figure profile_share_cell(double part, double whole)
{
    struct figure cell;
    snprintf(cell.text, sizeof cell.text, "%.1f%%", whole > 0 ? 100 * part / whole : 0);
    return cell;
}

struct figure profile_bytes_cell(uint64_t bytes)
{
    return bytes ? text_bytes((double)bytes) : (struct figure){"-"};
}

struct cells profile_spread_cells(const struct spread *time_s, double whole_s)
{
    char rank[16] = "";
    if (time_s->max_rank >= 0 && time_s->max > 0)
        snprintf(rank, sizeof rank, "(%d)", time_s->max_rank);
    struct cells cells;
    snprintf(cells.text, sizeof cells.text, "%7.12s %9.16s %9.16s %9.16s %7s",
             profile_share_cell(time_s->sum, whole_s).text, text_seconds(time_s->min).text,
             text_seconds(time_s->avg).text, text_seconds(time_s->max).text, rank);
    return cells;
}
