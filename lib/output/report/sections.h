/* sections.h: the parts of a run's page. Each writes nothing if it has nothing to show. */
#ifndef RANKWISE_OUTPUT_REPORT_SECTIONS_H
#define RANKWISE_OUTPUT_REPORT_SECTIONS_H

#include "analysis/tables/tables.h"
#include "analysis/verdict/verdict.h"

void section_source(FILE *out, const struct verdict *verdict); /* and the values */
void section_waits(FILE *out, const struct hang *hang);
void section_stacks(FILE *out, const struct verdict *verdict);
void section_log(FILE *out, const char *name, const char *tail);

/* The whole run's time as one bar, for the head of the page. */
void section_time_split(FILE *out, const struct profile *profile);
void section_efficiency(FILE *out, const struct profile *profile); /* for the head too */
void section_over_time(FILE *out, const struct profile *profile);
void section_ranks(FILE *out, const struct profile *profile);
void section_memory(FILE *out, const struct profile *profile);
void section_heap(FILE *out, const struct profile *profile);
void section_traffic(FILE *out, const struct profile *profile);

/* All its tables and charts. */
void sections_of_profile(FILE *out, const struct profile *profile);

/* Its path, for the caller to free, or NULL. */
char *report_last_plotfile(const struct verdict *verdict);

#endif
