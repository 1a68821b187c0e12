/* pace.h: which of a site's calls are timed, among those that cannot block.
 *
 * Reading the clock is half of what such a call costs us, so one timed call may stand for a random
 * number of those that follow. It does so only while the error that this has put into the site's
 * total, estimated from how much its timed calls differ, is under 1.25% of that total, and
 * while long calls, which it would mostly miss, make up under 2% of it. */
#ifndef RANKWISE_RUNTIME_MPI_PACE_H
#define RANKWISE_RUNTIME_MPI_PACE_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A zeroed struct is a new site's. */
struct pace {
    uint32_t untimed, ticks; /* the next `untimed` calls are taken to last `ticks` */
    uint64_t timed, total;
    uint64_t next_choice; /* all calls are timed until `timed` reaches this */
    uint64_t squares;     /* of the differences between one timed call and the next */
    uint64_t long_ticks;  /* in long calls, seen or not */
    uint64_t variance;    /* of `total` */
};

/* A call was timed, and took TICKS. That may be one that was to go untimed. NOISE is any number
 * whose low bits are hard to foresee. */
void pace_note(struct pace *pace, uint64_t ticks, uint64_t noise);

#pragma GCC visibility pop

#endif
