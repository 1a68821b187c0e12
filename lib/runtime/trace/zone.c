/* Zones. A thread's time always runs for its innermost zone, and each scope remembers the zone
 * around it, so there is no stack to overflow and nothing grows with the number of calls. */
#include "runtime/trace/zone.h"

#include "common/sigsafe/clock.h"
#include "runtime/trace/timeline.h"

static inline void switch_to(struct recorder_thread *self, struct zone_record *zone, uint64_t now)
{
    struct thread_record *thread = self->record;
    self->zone->exclusive += now - thread->switched;
    self->zone = zone;
    thread->switched = now;
    thread->zone = zone->id;
}

static inline struct rankwise_scope enter(struct recorder_thread *self, struct zone_record *zone)
{
    struct rankwise_scope scope = {zone, self->zone};
    uint64_t now = clock_ticks();
    if (LIKELY(zone->depth == 0))
        zone->opened = now;
    switch_to(self, zone, now);
    zone->calls++;
    zone->depth++;
    if (UNLIKELY(self->timeline))
        timeline_zone(self, zone, now);
    return scope;
}

static struct zone_record *add_zone(struct recorder_thread *self, uint32_t number)
{
    struct zone_record *zone = SEGMENT_ADD(recorder_segment, zone);
    if (zone) {
        zone->id = SEGMENT_ID(recorder_segment, zone, zone);
        zone->thread = self->id;
        zone->name = zone_name_text(number);
    }
    return self->zones[number] = zone;
}

struct rankwise_scope zone_enter(struct recorder_thread *self, uint32_t number)
{
    struct zone_record *zone = self->zones[number];
    if (!zone && !(number && (zone = add_zone(self, number))))
        return (struct rankwise_scope){0};
    return enter(self, zone);
}

struct recorder_thread *zone_thread(void)
{
    return recorder_self || recorder_start(START_FOR_API) ? recorder_thread() : NULL;
}

__attribute__((noinline)) static struct rankwise_scope enter_slowly(uint32_t *id, const char *name)
{
    static __typeof__(rankwise_scope_enter) *next;
    if (next || (next = PASS_ON(rankwise_scope_enter)))
        return next(id, name);
    struct recorder_thread *self = zone_thread();
    if (!self)
        return (struct rankwise_scope){0};
    uint32_t number = __atomic_load_n(id, __ATOMIC_ACQUIRE);
    if (!number)
        __atomic_store_n(id, number = zone_name_number(name), __ATOMIC_RELEASE);
    return zone_enter(self, number);
}

RECORDER_EXPORT struct rankwise_scope rankwise_scope_enter(uint32_t *id, const char *name)
{
    struct recorder_thread *self = recorder_self;
    struct zone_record *zone =
        LIKELY(self) ? self->zones[__atomic_load_n(id, __ATOMIC_RELAXED)] : NULL;
    return LIKELY(zone) ? enter(self, zone) : enter_slowly(id, name);
}

__attribute__((noinline)) static void leave_elsewhere(const struct rankwise_scope *scope)
{
    static __typeof__(rankwise_scope_leave) *next;
    if (next || (next = PASS_ON(rankwise_scope_leave)))
        next(scope);
}

RECORDER_EXPORT void rankwise_scope_leave(const struct rankwise_scope *scope)
{
    struct recorder_thread *self = recorder_self;
    struct zone_record *zone = scope->zone;
    /* A coroutine can end a scope on another thread, whose records are not ours to write. */
    if (UNLIKELY(!self || !zone || zone->thread != self->id)) {
        leave_elsewhere(scope);
        return;
    }
    uint64_t now = clock_ticks();
    if (LIKELY(--zone->depth == 0))
        zone->inclusive += now - zone->opened;
    switch_to(self, scope->outer, now);
    if (UNLIKELY(self->timeline))
        timeline_end(self, now);
}

/* pthread_exit in C leaves scopes without closing them. */
static void close_open_zones(struct recorder_thread *self)
{
    if (self->zone == &self->no_zone)
        return;
    uint64_t now = clock_ticks();
    switch_to(self, &self->no_zone, now);
    for (uint32_t number = 1; number < ZONE_NAMES; number++) {
        struct zone_record *zone = self->zones[number];
        if (zone && zone->depth) {
            for (; zone->depth; zone->depth--)
                if (self->timeline)
                    timeline_end(self, now);
            zone->inclusive += now - zone->opened;
        }
    }
}

RECORDER_PART(zones) = {.end_thread = close_open_zones};
