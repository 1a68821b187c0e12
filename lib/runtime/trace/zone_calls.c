/* The calls that begin and end a zone by name, and that read the totals. */
#include "runtime/trace/zone.h"

#include "rundir/records/view.h"

#include <sys/mman.h>

enum { DEEPEST = 4096 };

/* The scopes that rankwise_zone_begin has opened. */
struct zone_thread {
    uint32_t depth;
    struct rankwise_scope scopes[DEEPEST];
};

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

RECORDER_PART(zone_calls) = {.end_thread = forget_open_scopes};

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
