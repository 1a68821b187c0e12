/* print.h: a profile as text, in sections. */
#ifndef RANKWISE_OUTPUT_TEXT_PRINT_H
#define RANKWISE_OUTPUT_TEXT_PRINT_H

#include "analysis/profile/profile.h"
#include "common/text.h"

struct print_options {
    uint32_t sections; /* a bit for each of profile_section_names; 0 for all that are not empty */
    size_t top;        /* the most rows of a table; SIZE_MAX for all */
};

enum { PRINT_DEFAULT_TOP = 10 };

extern const char *const profile_section_names[]; /* ends with NULL */

void profile_print(FILE *out, const struct profile *profile, const struct print_options *options);

/* The rest is shared by the files that print. */
struct page {
    FILE *out;
    const struct profile *profile;
    size_t top;
};

/* One line. Control characters, which users' names can hold, do not reach the terminal. */
void profile_print_line(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* How many of COUNT rows to show; and after them, a line on those left out. */
size_t profile_page_limit(const struct page *page, size_t count);
void profile_page_rest(const struct page *page, size_t count);

/* Columns, valid to the end of the statement. */
struct cells {
    char text[96];
};
#define SPREAD_HEADING "  Share       Min       Avg       Max  (rank)"
/* TIME_S as a share of WHOLE_S, which is a sum over ranks too, and its spread. */
struct cells profile_spread_cells(const struct spread *time_s, double whole_s);
struct figure profile_share_cell(double part, double whole); /* "12.3%" */
struct figure profile_bytes_cell(uint64_t bytes);            /* "-" for none */

/* Each prints one section, and returns false, having printed nothing, if it is empty. */
bool profile_section_summary(const struct page *page);
bool profile_section_findings(const struct page *page);
bool profile_section_zones(const struct page *page);
bool profile_section_calls(const struct page *page);
bool profile_section_sites(const struct page *page);
bool profile_section_sizes(const struct page *page);
bool profile_section_traffic(const struct page *page);
bool profile_section_regions(const struct page *page);
bool profile_section_files(const struct page *page);
bool profile_section_ranks(const struct page *page);
bool profile_section_functions(const struct page *page);
bool profile_section_lines(const struct page *page);
bool profile_section_tree(const struct page *page);

#endif
