/* print.h: a profile, or a comparison of several, as text. */
#ifndef RANKWISE_OUTPUT_TEXT_PRINT_H
#define RANKWISE_OUTPUT_TEXT_PRINT_H

#include "analysis/tables/tables.h"
#include "output/table/table.h"

struct run_comparison;

struct print_options {
    uint64_t sections; /* a bit for each of profile_section_names; 0 for all that are not empty */
    size_t top;        /* the most rows of a table; SIZE_MAX for all */
};

enum { PRINT_DEFAULT_TOP = USUAL_ROWS };

/* "summary", "findings", then the tables' sections, and NULL. */
const char *const *profile_section_names(void);

void profile_print(FILE *out, const struct profile *profile, const struct print_options *options);

/* One screen: where the time went, memory, the costliest zones, calls and sites, and the notes. */
void profile_print_summary(FILE *out, const struct profile *profile);
/* The findings, or a line saying that there are none. */
void profile_print_findings(FILE *out, const struct profile *profile);

void run_comparison_print(FILE *out, const struct run_comparison *comparison);

#endif
