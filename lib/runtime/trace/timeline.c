#include "runtime/trace/timeline.h"

#include "rundir/records/mpi_calls.h"
#include "runtime/trace/followers.h"

#include <errno.h>

enum { DEEPEST_FOLLOWED = 1024, FIRST_CALL_KEY = FOLLOWER_KEYS / 2 + 1 };

struct tokens {
    uint32_t depth;
    uint64_t open[DEEPEST_FOLLOWED];
};

struct timeline_thread {
    uint8_t *next, *limit; /* an event fits while next < limit */
    struct timeline_record *record;
    uint64_t latest;
    struct tokens followed;
};

static bool tracing;
static const struct follower *follower;
static struct tokens followed_regions;

__attribute__((noinline)) static bool take_record(struct recorder_thread *self)
{
    struct timeline_thread *thread = self->timeline;
    struct timeline_record *record = tracing ? SEGMENT_ADD(recorder_segment, timeline) : NULL;
    if (!record)
        return false;
    record->thread = self->id;
    record->start = thread->latest;
    thread->record = record;
    thread->next = record->bytes;
    thread->limit = record->bytes + sizeof record->bytes - EVENT_MOST_BYTES;
    return true;
}

static inline void append(struct recorder_thread *self, enum event_kind kind, uint64_t now,
                          const uint64_t *operands, int count)
{
    struct timeline_thread *thread = self->timeline;
    if (UNLIKELY(thread->next >= thread->limit) && !take_record(self))
        return;
    /* The counter can step back a little when a thread moves to another socket. */
    uint64_t elapsed = now > thread->latest ? now - thread->latest : 0;
    thread->latest += elapsed;
    struct timeline_record *record = thread->record;
    uint8_t *next = pack_number(thread->next, elapsed << EVENT_KIND_BITS | kind);
    for (int i = 0; i < count; i++)
        next = pack_number(next, operands[i]);
    thread->next = next;
    __atomic_store_n(&record->used, (uint32_t)(next - record->bytes), __ATOMIC_RELEASE);
}

__attribute__((noinline)) static void follow_begin(struct tokens *tokens, uint32_t key,
                                                   const char *name)
{
    int saved = errno;
    if (tokens->depth < DEEPEST_FOLLOWED)
        tokens->open[tokens->depth] = follower->begin(key, name);
    tokens->depth++;
    errno = saved;
}

__attribute__((noinline)) static void follow_end(struct tokens *tokens)
{
    int saved = errno;
    if (tokens->depth && --tokens->depth < DEEPEST_FOLLOWED)
        follower->end(tokens->open[tokens->depth]);
    errno = saved;
}

static void end_followed(void)
{
    struct timeline_thread *thread = recorder_self ? recorder_self->timeline : NULL;
    while (thread && thread->followed.depth)
        follow_end(&thread->followed);
}

void timeline_zone(struct recorder_thread *self, const struct zone_record *zone, uint64_t now)
{
    append(self, EVENT_ZONE, now, (uint64_t[]){zone->id}, 1);
    if (UNLIKELY(follower))
        follow_begin(&self->timeline->followed, zone->id, recorder_text(zone->name));
}

void timeline_call(struct recorder_thread *self, uint16_t call, uint64_t site, uint64_t now)
{
    append(self, EVENT_CALL, now, (uint64_t[]){call, code_module(site), code_offset(site)}, 3);
    if (UNLIKELY(follower))
        follow_begin(&self->timeline->followed, FIRST_CALL_KEY + call, mpi_call_info(call)->name);
}

void timeline_end(struct recorder_thread *self, uint64_t now)
{
    append(self, EVENT_END, now, NULL, 0);
    if (UNLIKELY(follower))
        follow_end(&self->timeline->followed);
}

void timeline_sent(struct recorder_thread *self, int32_t peer, int32_t tag, uint64_t comm,
                   uint64_t bytes)
{
    if (peer >= 0)
        append(self, EVENT_SENT, 0, (uint64_t[]){peer, (uint32_t)tag, (uint32_t)comm, bytes}, 4);
}

void timeline_received(struct recorder_thread *self, int32_t peer, int32_t tag, uint64_t comm,
                       uint64_t bytes, uint64_t now)
{
    if (peer >= 0)
        append(self, EVENT_RECEIVED, now, (uint64_t[]){peer, (uint32_t)tag, (uint32_t)comm, bytes},
               4);
}

void timeline_collective(struct recorder_thread *self, uint64_t comm, uint64_t sequence,
                         uint64_t now)
{
    append(self, EVENT_COLLECTIVE, now, (uint64_t[]){comm, sequence}, 2);
}

void timeline_region(struct recorder_thread *self, enum event_kind kind,
                     const struct region_record *region, uint64_t now)
{
    bool entering = kind == EVENT_REGION;
    append(self, kind, now, (uint64_t[]){SEGMENT_ID(recorder_segment, region, region)}, entering);
    if (!follower || !follower->takes_regions)
        return;
    if (entering)
        follow_begin(&followed_regions, 0, recorder_text(region->name));
    else
        follow_end(&followed_regions);
}

static void start(void)
{
    tracing = recorder_segment->tables[TABLE_timeline].capacity > 0;
    if (!(follower = callgrind_follower()))
        follower = tracy_follower(recorder_segment->rank.rank, end_followed);
}

static void begin_thread(struct recorder_thread *self)
{
    if ((tracing || follower) && !self->timeline &&
        (self->timeline = recorder_allocate(sizeof *self->timeline)))
        self->timeline->latest = recorder_segment->rank.start.ticks;
}

RECORDER_PART(timeline) = {.start = start, .begin_thread = begin_thread};
