/* pause_print.h: what pause-ranks prints. */
#ifndef RANKWISE_OUTPUT_LIVE_PAUSE_PRINT_H
#define RANKWISE_OUTPUT_LIVE_PAUSE_PRINT_H

#include "analysis/pause/pause.h"

#include <stdio.h>

/* The user's frames as one tree from main inwards, the rarest branch first. */
void snapshot_print_tree(FILE *out, const struct snapshot *snapshot);
/* On stderr, the ranks whose stacks are old or missing. */
void snapshot_warn(const struct snapshot *snapshot);
/* Have gdb show the arguments and locals of one rank at each place. */
void snapshot_print_locals(FILE *out, const struct snapshot *snapshot, const struct target *target);

/* Both after tally_finish. */
void tally_print(FILE *out, const struct tally *tally, struct symbols *symbols);
json_t *tally_json(const struct tally *tally);

#endif
