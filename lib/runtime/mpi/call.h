/* call.h: one MPI call, from its start to its end. What runs on every call is inline. */
#ifndef RANKWISE_RUNTIME_MPI_CALL_H
#define RANKWISE_RUNTIME_MPI_CALL_H

#include "common/sigsafe/clock.h"
#include "runtime/mpi/comm.h"
#include "runtime/mpi/sites.h"
#include "runtime/mpi/totals.h"
#include "runtime/mpi/trace.h"
#include "runtime/mpi/windows.h"

#pragma GCC visibility push(hidden)

/* What holds for all threads. */
extern struct mpi_state {
    bool recording; /* from MPI_Init to MPI_Finalize */
    bool paused;
    bool threaded; /* several threads may be in MPI at once */
    union setting setting;
} mpi_state;

/* Put all threads' cached types and plans out of date, as when a handle may be reused. */
INLINE void call_new_era(void)
{
    __atomic_fetch_add(&mpi_state.setting.era, 1, __ATOMIC_RELEASE);
}

/* This thread's state, while its next call needs no special care. */
extern RECORDER_TLS struct mpi_thread *mpi_ready;

/* This thread's state, or NULL if a call from FRAME is not to be recorded. */
struct mpi_thread *call_thread(const void *frame);

/* call_begin for any case, and not inline. */
struct mpi_thread *call_begin_slowly(struct entry *entry, enum mpi_call call, struct caller caller);

INLINE void call_start_clock(struct mpi_thread *c)
{
    c->in.activity->entered = clock_ticks();
    c->is_untimed = false;
}

INLINE void call_begin_timing(struct mpi_thread *c, bool may_skip)
{
    if (may_skip && LIKELY(!c->traced)) {
        c->in.activity->entered = c->ended;
        c->is_untimed = true;
    } else {
        call_start_clock(c);
    }
}

INLINE void call_open(struct mpi_thread *c, enum mpi_call call, const void *return_address)
{
    struct activity_record *activity = c->in.activity;
    struct site *site = c->site;
    struct recorder_thread *thread = c->thread;
    mpi_ready = NULL;
    c->in.caller = return_address;
    c->sent = c->received = c->size = c->room = 0;
    c->found_nothing = false;
    call_begin_timing(c, site->pace.untimed);
    activity->zone = thread->zone->id;
    activity->region = mpi_state.setting.region;
    activity->current.site = site->code;
    activity->current.flags = 0;
    activity->current.comm = 0;
    activity->current.peer = PEER_NONE;
    activity->current.tag = TAG_ANY;
    activity->current.sequence = 0;
    __atomic_store_n(&activity->current.call, call, __ATOMIC_RELEASE);
    if (UNLIKELY(thread->timeline))
        trace_begin(c);
}

/* NULL if the call is only to be passed on. Otherwise call c->site->next, then call_returned. */
INLINE struct mpi_thread *call_begin(struct entry *entry, enum mpi_call call, struct caller caller)
{
    struct mpi_thread *c = mpi_ready;
    if (UNLIKELY(!c))
        return call_begin_slowly(entry, call, caller);
    struct site *site = &c->sites[site_slot(caller.address)];
    __asm__("" : "+r"(site)); /* or gcc works the address out twice */
    /* Two hot sites may well share a slot, and the later then has the next one. */
    if (UNLIKELY(site->address != caller.address || site->entry != entry)) {
        site = &c->sites[(site - c->sites + 1) % SITES];
        if (site->address != caller.address || site->entry != entry)
            return call_begin_slowly(entry, call, caller);
    }
    c->site = site;
    c->in.frame = caller.frame;
    call_open(c, call, caller.address);
    return c;
}

/* Should this call of a PMPI_ name go through the wrapper of its MPI_ twin? */
bool call_hand_over(struct entry *entry, struct caller caller);

INLINE void call_on(struct mpi_thread *c, struct comm *comm)
{
    c->comm = comm;
    c->in.activity->current.comm = comm->id;
}

void call_collective(struct mpi_thread *c, struct comm *comm);
void call_rooted(struct mpi_thread *c, int root, struct comm *comm);

INLINE void call_opens(struct mpi_thread *c, const char *file_name)
{
    c->in.file_name = file_name;
}

INLINE void call_returned(struct mpi_thread *c)
{
    c->ended = clock_ticks();
    if (UNLIKELY(c->ended >= c->window_due))
        window_turn(c);
}

INLINE uint64_t call_ticks(const struct mpi_thread *c)
{
    /* The counters of two cores can differ a little. */
    uint64_t entered = c->in.activity->entered;
    return c->ended > entered ? c->ended - entered : 0;
}

/* Returns the call's ticks. PACE is that of a call that cannot block, and NULL for any other. If an
 * untimed call turns out long, the sampler has started its clock. */
INLINE uint64_t call_returned_paced(struct mpi_thread *c, struct pace *pace)
{
    if (pace && LIKELY(c->is_untimed)) {
        pace->untimed--;
        c->ended += pace->ticks;
        return pace->ticks;
    }
    call_returned(c);
    uint64_t ticks = call_ticks(c);
    if (pace)
        pace_note(pace, ticks, c->ended);
    return ticks;
}

INLINE void call_found(struct mpi_thread *c, bool found)
{
    c->found_nothing = !found;
}

INLINE void call_count(struct mpi_thread *c, enum mpi_call call, uint64_t ticks)
{
    const struct activity_record *activity = c->in.activity;
    uint64_t size = c->sent ? c->sent : c->received | c->size;
    uint64_t key = totals_key(call, size_class(size), activity->zone, activity->region);
    uint64_t site = activity->current.site;
    struct recent_record *recent =
        &c->recent[((site << 6) + key) * 0x9e3779b97f4a7c15U >> (64 - RECENT_BITS)];
    if (UNLIKELY(recent->site != site || recent->key != key))
        *recent = (struct recent_record){site, key, totals_find(c, site, key)};
    totals_add(recent->record, ticks, c->sent, c->received);
}

INLINE void call_note_progress(struct mpi_thread *c, uint32_t traits)
{
    struct activity_record *activity = c->in.activity;
    if (traits & IS_POLL && c->found_nothing) {
        if (!activity->polled.call)
            activity->polling_since = activity->entered;
        activity->polled_at = c->ended;
        activity->polled = activity->current;
    } else {
        activity->polled.call = 0;
        activity->progress++;
    }
}

/* Every finished call passes through here. */
INLINE void call_leave(struct mpi_thread *c, uint32_t traits, uint64_t ticks)
{
    if (UNLIKELY(c->traced))
        trace_end(c);
    struct activity_record *activity = c->in.activity;
    if (!(traits & IS_UNCOUNTED))
        call_note_progress(c, traits);
    __atomic_store_n(&activity->current.call, CALL_NONE, __ATOMIC_RELEASE);
    if (!(traits & IS_UNCOUNTED))
        activity->ticks += ticks;
}

INLINE void call_end(struct mpi_thread *c, enum mpi_call call, uint32_t traits)
{
    uint64_t ticks = call_ticks(c);
    call_leave(c, traits, ticks);
    if (!(traits & IS_UNCOUNTED) && LIKELY(!mpi_state.paused))
        call_count(c, call, ticks);
    mpi_ready = c;
}

/* The same, not inline. */
void call_end_slowly(struct mpi_thread *c, enum mpi_call call, uint32_t traits);

#pragma GCC visibility pop

#endif
