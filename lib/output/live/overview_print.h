/* overview_print.h: watch-ranks' screen. */
#ifndef RANKWISE_OUTPUT_LIVE_OVERVIEW_PRINT_H
#define RANKWISE_OUTPUT_LIVE_OVERVIEW_PRINT_H

#include "analysis/watch/overview.h"

#include <stdio.h>

/* At most HEIGHT lines of WIDTH columns, leaving out the first SKIP rows. Returns the rows shown.
 */
size_t overview_print(FILE *out, const struct overview *overview, const char *run, size_t skip,
                      int height, int width);
json_t *overview_json(const struct overview *overview);

/* Redraw every INTERVAL_S, until the run in FOLDER ends or the user leaves. */
int overview_follow(const char *folder, const struct rankset *only, double interval_s,
                    struct error *err);

#endif
