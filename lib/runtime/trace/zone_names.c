/* Zones by name: numbering the names, the begin and end calls, and the totals. */
#include "runtime/trace/zone.h"

#include "common/sigsafe/hash.h"
#include "rundir/records/view.h"

#include <string.h>
#include <sys/mman.h>

enum { OTHERS = ZONE_NAMES - 1, PROBES = 256, LONGEST_NAME = 255, DEEPEST = 4096 };

/* An open-addressed set of text offsets. A name's number is its slot. */
static uint32_t names[ZONE_NAMES];

/* The scopes that rankwise_zone_begin has opened. */
struct zone_thread {
    uint32_t depth;
    struct rankwise_scope scopes[DEEPEST];
};

/* Fill an empty slot with NAME, unless another thread is first. Returns what it holds then. */
static uint32_t fill_slot(uint32_t number, const char *name)
{
    uint32_t held = __atomic_load_n(&names[number], __ATOMIC_ACQUIRE);
    if (held)
        return held;
    uint32_t text = segment_add_text(recorder_segment, name);
    return __atomic_compare_exchange_n(&names[number], &held, text, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? text
               : held;
}

uint32_t zone_name_number(const char *name)
{
    char cut[LONGEST_NAME + 1];
    if (!name || !*name)
        name = "(unnamed)";
    if (strnlen(name, sizeof cut) == sizeof cut) {
        memcpy(cut, name, LONGEST_NAME);
        cut[LONGEST_NAME] = '\0';
        name = cut;
    }
    uint64_t hash = hash_text(0, name);
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        uint32_t number = 1 + (uint32_t)((hash + probe) % (OTHERS - 1));
        if (strcmp(recorder_text(fill_slot(number, name)), name) == 0)
            return number;
    }
    fill_slot(OTHERS, "(other zones)");
    return OTHERS;
}

uint32_t zone_name_text(uint32_t number)
{
    return __atomic_load_n(&names[number], __ATOMIC_ACQUIRE);
}

RECORDER_EXPORT void rankwise_zone_begin(const char *name)
{
    struct recorder_thread *self = zone_thread();
    if (!self) {
        __typeof__(rankwise_zone_begin) *next = PASS_ON(rankwise_zone_begin);
        if (next)
            next(name);
        return;
    }
    if (!self->named_zones && !(self->named_zones = recorder_allocate(sizeof *self->named_zones)))
        return;
    struct zone_thread *open = self->named_zones;
    if (open->depth < DEEPEST)
        open->scopes[open->depth] = zone_enter(self, zone_name_number(name));
    open->depth++;
}

RECORDER_EXPORT void rankwise_zone_end(void)
{
    struct zone_thread *open = recorder_self ? recorder_self->named_zones : NULL;
    __typeof__(rankwise_zone_end) *next = open ? NULL : PASS_ON(rankwise_zone_end);
    if (next)
        next();
    else if (open && open->depth && --open->depth < DEEPEST)
        rankwise_scope_leave(&open->scopes[open->depth]);
}

static void forget_open_scopes(struct recorder_thread *self)
{
    if (self->named_zones)
        self->named_zones->depth = 0;
}

RECORDER_PART(zone_names) = {.end_thread = forget_open_scopes};

RECORDER_EXPORT void rankwise_zones_visit(rankwise_zone_visitor *visit, void *context)
{
    __typeof__(rankwise_zones_visit) *next = PASS_ON(rankwise_zones_visit);
    if (next)
        next(visit, context);
    size_t size = ZONE_NAMES * sizeof(struct rankwise_zone_totals);
    struct rankwise_zone_totals *totals = recorder_segment ? recorder_allocate(size) : NULL;
    if (!totals)
        return;

    struct view view;
    view_segment(&view, recorder_segment);
    VIEW_EACH (&view, zone, zone) {
        if (!zone->calls)
            continue;
        uint32_t number = zone_name_number(recorder_text(zone->name));
        struct zone_time time = view_zone_time(&view, zone);
        totals[number].name = recorder_text(zone->name);
        totals[number].calls += zone->calls;
        totals[number].inclusive_s += time.inclusive_s;
        totals[number].exclusive_s += time.exclusive_s;
    }
    for (uint32_t number = 1; number < ZONE_NAMES; number++)
        if (totals[number].calls)
            visit(&totals[number], context);
    munmap(totals, size);
}
