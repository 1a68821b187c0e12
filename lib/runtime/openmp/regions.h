/* regions.h: timing parallel regions, whichever OpenMP library reports them.
 *
 * Only outermost regions are timed, and only those of the first thread to begin one. Each thread
 * adds to records of its own, so that threads share no cache line that is written. */
#ifndef RANKWISE_RUNTIME_OPENMP_REGIONS_H
#define RANKWISE_RUNTIME_OPENMP_REGIONS_H

#include "common/sigsafe/clock.h"
#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

struct team_member {
    struct openmp_share_record *share;   /* NULL outside a timed region */
    uint64_t busy_since;                 /* 0 while it waits */
    struct openmp_share_record **shares; /* by region id */
};
extern RECORDER_TLS struct team_member openmp_member;

/* On the thread that begins a region at ADDRESS. Returns its id, or 0 if it is not timed. */
uint32_t region_begin(uintptr_t address);
void region_end(uint32_t region);

/* On each thread of its team, whose number there NUMBER gives if it is asked. */
void member_begin(uint32_t region, int (*number)(void));

static inline void member_pause(void)
{
    struct team_member *member = &openmp_member;
    if (member->share && member->busy_since)
        member->share->busy_ticks += clock_ticks() - member->busy_since;
    member->busy_since = 0;
}

static inline void member_resume(void)
{
    if (openmp_member.share)
        openmp_member.busy_since = clock_ticks();
}

static inline void member_end(void)
{
    member_pause();
    openmp_member.share = NULL;
}

void member_note_task(void);

#pragma GCC visibility pop

#endif
