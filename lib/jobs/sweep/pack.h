/* pack.h: a sweep's cases side by side, on this machine or in this allocation, by GNU parallel. */
#ifndef RANKWISE_JOBS_SWEEP_PACK_H
#define RANKWISE_JOBS_SWEEP_PACK_H

#include <sys/types.h>

struct progress;
struct error;

/* How many of the largest case this machine, or the allocation that we are in, has room for. */
size_t pack_room(const struct progress *progress);

/* Prepare the remaining cases, run them, and collect. Returns the exit status, or -1. */
int pack_run(const struct progress *progress, size_t at_once, struct error *err);

/* What parallel starts for each case. CONTROL is a folder that pack_run made, and PLACE is where
 * its list has the case. The result is 0 however the case ended, 1 if no more are to start, or -1.
 */
int pack_work(const char *control, off_t place, struct error *err);

#endif
