/* footprint.h: what a step did to its case's folder, so that it can be undone before the step runs
 * again. It is kept in the step's folder, as step.txt:
 *
 *     # version 1
 *     hash HEX                     of the step's settings, and of those of the steps before it
 *     open                         until the step has ended, with a line for each path before it:
 *     had SIZE MTIME_NS CRC PATH
 *     made PATH                    afterwards: each new file or folder
 *     changed PATH                 and each older file that it rewrote or removed
 *
 * Paths start from the case's folder. Adding to the end of a small file, as to a log, is no change.
 */
#ifndef RANKWISE_JOBS_STEPS_FOOTPRINT_H
#define RANKWISE_JOBS_STEPS_FOOTPRINT_H

#include "common/words.h"

#include <stdint.h>

struct error;

struct footprint {
    struct words made, changed;
};

/* STEP is the step's folder, in the case's FOLDER. */
int footprint_begin(const char *folder, const char *step, uint64_t hash, struct error *err);
/* FILLED are the step's templates, in the work folder. It writes them afresh, so they do not count
 * as changed. */
int footprint_end(const char *folder, const char *step, const struct words *filled,
                  struct error *err);

bool footprint_has_hash(const char *step, uint64_t hash);

/* That of a step that never ended is worked out from how the folder is now. */
struct footprint footprint_read(const char *folder, const char *step);
void footprint_clear(struct footprint *footprint);

/* Is NAME, at the top of the case's FOLDER, a step's own folder? Or something that steps have made?
 */
bool footprint_is_step(const char *folder, const char *name);
bool footprint_covers(const char *folder, const char *name);

#endif
