#include "rundir/records/view.h"

#include "rundir/records/segment.h"

static void view_table(struct view *view, const struct segment *segment, enum table table)
{
    uint32_t count = segment_count(segment, table), dropped = segment->tables[table].dropped;
    const void *records = count ? segment_reach(segment, table, count) : NULL;
    view->tables[table] = records ? (struct view_table){records, count, dropped}
                                  : (struct view_table){.dropped = dropped + count};
}

/* What the supervisor noted still tells a rank that failed from one that was stopped. */
static void keep_only_its_end(struct view *view, const struct segment *segment)
{
    view->rank.flags = (view->rank.flags | RANK_DAMAGED) & ~(uint32_t)RANK_RECORDED;
    view->rank.command = view->rank.program = 0;
    for (int i = 0; i < TABLE_COUNT; i++) {
        if ((i != TABLE_stop && i != TABLE_trapped) || !segment_table_is_sound(segment, i))
            view->tables[i] = (struct view_table){0};
        view->tables[i].dropped = 0;
    }
}

void view_segment(struct view *view, const struct segment *segment)
{
    uint32_t state = __atomic_load_n(&segment->rank.state, __ATOMIC_ACQUIRE);
    for (int i = 0; i < TABLE_COUNT; i++)
        view_table(view, segment, i);
    uint32_t text_size = VIEW_COUNT(view, text);
    bool sound =
        segment_check((struct segment *)segment) && !(text_size && *view_text(view, text_size - 1));
    view->rank = segment->rank;
    if (sound)
        view->rank.state = state;
    else
        keep_only_its_end(view, segment);
    if (view->rank.state == RANK_RUNNING)
        view->rank.end = instant_now();
    view_settle(view);
}

void view_settle(struct view *view)
{
    struct rank_record *rank = &view->rank;
    rank->host[sizeof rank->host - 1] = rank->cores[sizeof rank->cores - 1] = '\0';
    double seconds = ((double)rank->end.monotonic_ns - (double)rank->start.monotonic_ns) / 1e9;
    bool elapsed = rank->end.ticks > rank->start.ticks && seconds > 0;
    view->seconds_per_tick = elapsed ? seconds / (double)(rank->end.ticks - rank->start.ticks) : 0;
}

double view_seconds_since(const struct view *view, uint64_t ticks)
{
    return ticks < view->rank.end.ticks ? view_seconds(view, view->rank.end.ticks - ticks) : 0;
}

double view_wall_seconds(const struct view *view)
{
    return view_seconds_since(view, view->rank.start.ticks);
}

int64_t view_unix_ns(const struct view *view, uint64_t ticks)
{
    const double longest_ns = 1e18; /* keeps a damaged record's figures convertible */
    uint64_t start = view->rank.start.ticks;
    double ns = ticks > start ? view_seconds(view, ticks - start) * 1e9 : 0;
    return (int64_t)((uint64_t)view->rank.start_unix_ns + (uint64_t)(ns < longest_ns ? ns : 0));
}

bool view_is_complete(const struct view *view)
{
    uint32_t flags = view->rank.flags;
    return view->rank.state == RANK_EXITED &&
           (!(flags & RANK_MPI_STARTED) || flags & RANK_MPI_FINISHED);
}

struct zone_time view_zone_time(const struct view *view, const struct zone_record *zone)
{
    struct zone_time time = {view_seconds(view, zone->inclusive),
                             view_seconds(view, zone->exclusive)};
    if (zone->depth) {
        const struct thread_record *thread = VIEW_GET(view, thread, zone->thread);
        time.inclusive_s += view_seconds_since(view, zone->opened);
        if (thread && thread->zone == zone->id)
            time.exclusive_s += view_seconds_since(view, thread->switched);
    }
    return time;
}

/* A coarse clock gives nested zones the same tick; the outer one was then added first. */
static bool opened_before(const struct zone_record *a, const struct zone_record *b)
{
    return a->opened != b->opened ? a->opened < b->opened : a < b;
}

const struct zone_record *view_next_open_zone(const struct view *view, uint32_t thread,
                                              const struct zone_record *outer)
{
    const struct zone_record *next = NULL;
    VIEW_EACH (view, zone, zone) {
        if (zone->depth && zone->thread == thread && (!outer || opened_before(outer, zone)) &&
            (!next || opened_before(zone, next)))
            next = zone;
    }
    return next;
}
