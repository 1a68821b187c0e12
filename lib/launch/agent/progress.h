/* progress.h: what a rank is doing, and whether it is getting anywhere, told from its records. */
#ifndef RANKWISE_LAUNCH_AGENT_PROGRESS_H
#define RANKWISE_LAUNCH_AGENT_PROGRESS_H

#include "rundir/live/live.h"

struct segment;

/* A zeroed struct is a rank not yet seen. */
struct progress {
    struct beat_rank beat;
    uint64_t events, traffic; /* counts that grow with any progress */
    double unasked_s;         /* since the kernel was last asked about it */
    bool paused;              /* as of then */
    /* As of the first time that it was found polling since its last progress. */
    bool polls_counted;
    int64_t cpu_ns;
    uint64_t mpi_calls;
    /* The memory history takes one look in `stride`. */
    uint32_t taken, stride;
};

/* Look at SEGMENT, ELAPSED_S after the last look, and add to its memory history. On a full node the
 * agent's time is taken from a rank, so /proc is read only each ASK_EVERY_S, as a rule. */
void progress_measure(struct progress *progress, struct segment *segment, double elapsed_s,
                      double ask_every_s);

#endif
