/* tinyprofiler_import.h: the tables that AMReX's TinyProfiler prints, as a profile with zones and
 * regions. */
#ifndef RANKWISE_ANALYSIS_PROFILE_TINYPROFILER_IMPORT_H
#define RANKWISE_ANALYSIS_PROFILE_TINYPROFILER_IMPORT_H

#include "analysis/profile/profile.h"

/* Whether TEXT, a program's output, holds a report. */
bool tiny_is_in(const char *text);

/* The last report in TEXT, which is cut up in the process. NAME names the run, and the place of an
 * error. The caller destroys the result. */
struct profile *tiny_parse(char *text, const char *name, struct error *err);

#endif
