/* origin.h: what was run, when and where, which a reader who has only the page must be told. */
#ifndef RANKWISE_OUTPUT_REPORT_ORIGIN_H
#define RANKWISE_OUTPUT_REPORT_ORIGIN_H

#include <stdio.h>

struct profile;

/* Of run-job's job in FOLDER, or of its STEP unless that is NULL. NULL if it is not known. The
 * caller frees it. */
char *origin_command(const char *folder, const char *step);

/* For the head of the page on the run in FOLDER. STEP and PROFILE may be NULL. */
void origin_put(FILE *out, const char *folder, const char *step, const struct profile *profile);

#endif
