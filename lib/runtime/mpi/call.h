/* call.h: one MPI call, from its start to its end. Calls made inside another are not recorded, so a
 * thread's state is also that of its call. What runs on every call is inline. */
#ifndef RANKWISE_RUNTIME_MPI_CALL_H
#define RANKWISE_RUNTIME_MPI_CALL_H

#include "common/sigsafe/clock.h"
#include "runtime/core/in_call.h"
#include "runtime/mpi/comm.h"

#pragma GCC visibility push(hidden)

#define INLINE static inline __attribute__((always_inline))

/* One symbol that we define. */
struct entry {
    const char *name;
    enum mpi_call call;
    enum { AHEAD_UNTRIED, AHEAD_NOTHING, AHEAD_WRAPPED } ahead; /* of a PMPI_ one's MPI_ twin */
    void *next;                                                 /* the definition that it hides */
};

/* Where the program called from. Take it in the function that the program called. */
struct caller {
    const void *address, *frame;
};
#define CALLER ((struct caller){__builtin_return_address(0), __builtin_dwarf_cfa()})

/* One thread's memory of a call site. */
struct site {
    const void *address;
    const struct entry *entry;
    void *next;
    uint64_t code;
};

/* A short cut to an mpi_record. */
struct recent_record {
    uint64_t site;
    uint64_t key; /* its size class, zone, region and call */
    struct mpi_record *record;
} __attribute__((aligned(32)));

enum { SITE_BITS = 11, RECENT_BITS = 10, KNOWN_TYPES = 16, RECORD_SLOTS = 1 << 16 };

struct mpi_thread {
    struct mpi_in_call in;
    struct recorder_thread *thread;

    /* The call in progress. */
    struct site *site;
    struct comm *comm;
    uint64_t ended;
    uint64_t sent, received, size; /* bytes; `size` is a buffer's, which may not be filled */
    bool in_vain;                  /* it polled and found nothing */
    int root;                      /* as the program gave it */
    struct operation sending;      /* half of an MPI_Sendrecv */
    const struct group *sources;
    MPI_Status status;

    /* Set by a Fortran or PMPI_ entry point, for the C wrapper that it leads to. */
    struct handover {
        enum mpi_call call;
        struct caller caller;
        struct entry *through;
    } handover;

    /* The requests of a wait or test; see request.c. */
    struct claim {
        const MPI_Request *handles;
        uint32_t *ids;
        MPI_Status *statuses;
        size_t room;
        int count;
        bool any_active, any_receive;
        uint64_t stamp;
    } claim;

    struct {
        MPI_Message handle;
        struct operation probe;
        const struct group *sources;
    } matched;

    struct known_type {
        MPI_Datatype handle;
        uint32_t era;
        uint64_t size;
    } types[KNOWN_TYPES];

    uint32_t *peer_ids; /* by world rank */
    struct recent_record recent[1 << RECENT_BITS];
    struct site sites[1 << SITE_BITS];
    uint16_t record_ids[RECORD_SLOTS]; /* open-addressed */
};

/* What holds for all threads. */
extern struct mpi_state {
    bool recording; /* from MPI_Init to MPI_Finalize */
    bool paused;
    bool threaded; /* several threads may be in MPI at once */
    uint32_t region;
    uint32_t type_era; /* counts freed datatypes, whose handles get reused */
} mpi_state;

/* This thread's state, while its next call needs no special care. */
extern RECORDER_TLS struct mpi_thread *mpi_ready;

/* This thread's state, or NULL if a call from FRAME is not to be recorded. */
struct mpi_thread *call_thread(const void *frame);

void *entry_resolve(struct entry *entry);

static inline void *entry_next(struct entry *entry)
{
    return LIKELY(entry->next) ? entry->next : entry_resolve(entry);
}

static inline uint32_t site_slot(const void *address)
{
    return (uint32_t)(uintptr_t)address * 0x9e3779b1U >> (32 - SITE_BITS);
}

/* Leaves the site and frame in the thread's state, which it returns. NULL as call_thread. */
struct mpi_thread *call_prepare(struct entry *entry, struct caller caller);

/* For a thread that keeps a timeline. */
void trace_begin(struct mpi_thread *c);
void trace_sent(struct mpi_thread *c, const struct operation *send, uint64_t bytes);
void trace_received(struct mpi_thread *c, const struct operation *receive, uint64_t bytes);
void trace_end(struct mpi_thread *c);

INLINE void call_open(struct mpi_thread *c, enum mpi_call call)
{
    struct activity_record *activity = c->in.activity;
    mpi_ready = NULL;
    c->in.caller = c->site->address;
    c->sent = c->received = c->size = 0;
    c->in_vain = false;
    activity->entered = clock_ticks();
    activity->zone = c->thread->zone->id;
    activity->region = mpi_state.region;
    activity->current =
        (struct operation){.site = c->site->code, .peer = PEER_NONE, .tag = TAG_ANY};
    __atomic_store_n(&activity->current.call, call, __ATOMIC_RELEASE);
    if (UNLIKELY(c->thread->timeline))
        trace_begin(c);
}

/* NULL if the call is only to be passed on. Otherwise call c->site->next, then call_returned. */
INLINE struct mpi_thread *call_begin(struct entry *entry, enum mpi_call call, struct caller caller)
{
    struct mpi_thread *c = mpi_ready;
    struct site *site = c ? &c->sites[site_slot(caller.address)] : NULL;
    if (LIKELY(site && site->address == caller.address && site->entry == entry)) {
        c->site = site;
        c->in.frame = caller.frame;
    } else if (!(c = call_prepare(entry, caller))) {
        return NULL;
    }
    call_open(c, call);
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
}

INLINE void call_found(struct mpi_thread *c, bool found)
{
    c->in_vain = !found;
}

/* Never NULL. */
struct mpi_record *totals_find(struct mpi_thread *c, uint64_t site, uint64_t key);
struct peer_record *totals_add_peer(struct mpi_thread *c, int32_t rank);

/* The record of world rank RANK, or NULL. */
INLINE struct peer_record *totals_peer(struct mpi_thread *c, int32_t rank)
{
    if (rank < 0)
        return NULL;
    uint32_t id = LIKELY(c->peer_ids) ? c->peer_ids[rank] : 0;
    return LIKELY(id) ? SEGMENT_RECORDS(recorder_segment, peer) + id - 1 : totals_add_peer(c, rank);
}

enum { KEY_ZONE_SHIFT = 8, KEY_REGION_SHIFT = 32, KEY_CALL_SHIFT = 48 };

INLINE void call_count(struct mpi_thread *c, enum mpi_call call, uint64_t ticks)
{
    const struct activity_record *activity = c->in.activity;
    uint64_t size = c->sent ? c->sent : c->received | c->size;
    uint64_t key = size_class(size) | activity->zone << KEY_ZONE_SHIFT |
                   (uint64_t)activity->region << KEY_REGION_SHIFT |
                   (uint64_t)call << KEY_CALL_SHIFT;
    uint64_t site = activity->current.site;
    struct recent_record *recent =
        &c->recent[((site << 6) + key) * 0x9e3779b97f4a7c15U >> (64 - RECENT_BITS)];
    if (UNLIKELY(recent->site != site || recent->key != key))
        *recent = (struct recent_record){site, key, totals_find(c, site, key)};
    struct mpi_record *record = recent->record;
    record->calls++;
    record->ticks += ticks;
    record->bytes_sent += c->sent;
    record->bytes_received += c->received;
    if (UNLIKELY(ticks > record->longest_ticks))
        record->longest_ticks = ticks;
}

INLINE void call_note_progress(struct mpi_thread *c, uint32_t traits)
{
    struct activity_record *activity = c->in.activity;
    if (traits & IS_POLL && c->in_vain) {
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
INLINE void call_end(struct mpi_thread *c, enum mpi_call call, uint32_t traits)
{
    struct activity_record *activity = c->in.activity;
    /* The counters of two cores can differ a little. */
    uint64_t ticks = c->ended > activity->entered ? c->ended - activity->entered : 0;
    if (UNLIKELY(c->thread->timeline))
        trace_end(c);
    if (!(traits & IS_UNCOUNTED))
        call_note_progress(c, traits);
    __atomic_store_n(&activity->current.call, CALL_NONE, __ATOMIC_RELEASE);
    if (!(traits & IS_UNCOUNTED)) {
        activity->ticks += ticks;
        if (LIKELY(!mpi_state.paused))
            call_count(c, call, ticks);
    }
    mpi_ready = c;
}

#pragma GCC visibility pop

#endif
