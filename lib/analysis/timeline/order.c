#include "analysis/timeline/order.h"

#include "analysis/timeline/events.h"
#include "common/memory.h"
#include "common/sort.h"

#include <stdlib.h>
#include <sys/param.h>

/* Meetings are numbered already, and one channel holds so many that follow each other. */
enum { CHANNEL_MEETINGS = 16 };

struct channel {
    uint32_t ends[2]; /* how many departures and arrivals */
    uint32_t first_link;
};

static uint32_t find_channel(struct channels *channels, int32_t from, int32_t to, uint64_t comm,
                             uint64_t label)
{
    uint64_t ranks = (uint64_t)(uint32_t)from << 32 | (uint32_t)to;
    uint32_t route = pair_index_add(&channels->routes, ranks, (uint32_t)comm);
    uint32_t count = channels->ids.count, id = pair_index_add(&channels->ids, label, route);
    if (id == count)
        (void)APPEND(channels->items, count);
    return id;
}

static void add_message(struct marks *marks, struct channels *channels, int32_t rank,
                        const struct event *event)
{
    bool arrival = event->kind == EVENT_RECEIVED;
    int32_t peer = (int32_t)(event->message.peer & INT32_MAX);
    uint32_t id = find_channel(channels, arrival ? peer : rank, arrival ? rank : peer,
                               event->message.comm, event->message.tag);
    *APPEND(marks->items, marks->count) = (struct mark){event->ticks, id, 0, arrival};
}

static void add_meeting(struct marks *marks, struct channels *channels, const struct event *event)
{
    uint64_t sequence = event->meeting.sequence;
    uint32_t id = find_channel(channels, -1, -1, event->meeting.comm, sequence / CHANNEL_MEETINGS);
    uint32_t nth = sequence % CHANNEL_MEETINGS, *ends = channels->items[id].ends;
    ends[0] = ends[1] = MAX(ends[0], nth + 1);
    *APPEND(marks->items, marks->count) = (struct mark){event->previous_ticks, id, nth, false};
    *APPEND(marks->items, marks->count) = (struct mark){event->ticks, id, nth, true};
}

static int by_time(const void *left, const void *right)
{
    const struct mark *a = *(struct mark *const *)left, *b = *(struct mark *const *)right;
    int order = SMALLER_FIRST(a->ticks, b->ticks);
    order = order ? order : a->arrival - b->arrival;
    return order ? order : SMALLER_FIRST(a, b);
}

struct mark **marks_by_time(const struct marks *marks)
{
    struct mark **sorted = xcalloc(marks->count, sizeof *sorted);
    bool in_order = true;
    for (size_t i = 0; i < marks->count; i++) {
        sorted[i] = &marks->items[i];
        in_order &= i == 0 || by_time(&sorted[i - 1], &sorted[i]) < 0;
    }
    if (!in_order)
        SORT(sorted, marks->count, by_time);
    return sorted;
}

struct marks marks_read(const struct view *view, struct channels *channels)
{
    struct marks marks = {0};
    struct event event;
    for (struct event_reader reader = {.view = view}; event_next(&reader, &event);)
        if (event.kind == EVENT_SENT || event.kind == EVENT_RECEIVED)
            add_message(&marks, channels, view->rank.rank, &event);
    struct mark **sorted = marks_by_time(&marks);
    for (size_t i = 0; i < marks.count; i++)
        sorted[i]->nth = channels->items[sorted[i]->link].ends[sorted[i]->arrival]++;
    free(sorted);
    for (struct event_reader reader = {.view = view}; event_next(&reader, &event);)
        if (event.kind == EVENT_COLLECTIVE && !(event.meeting.comm & COLLECTIVE_LOOSE))
            add_meeting(&marks, channels, &event);
    return marks;
}

static uint32_t link_count(const struct channel *channel)
{
    return MIN(channel->ends[0], channel->ends[1]);
}

uint32_t channels_end(struct channels *channels)
{
    uint32_t links = 0;
    for (uint32_t id = 0; id < channels->ids.count; id++) {
        channels->items[id].first_link = links + 1;
        links += link_count(&channels->items[id]);
    }
    return links;
}

/* Messages do not overtake, so the Nth to arrive was the Nth to be sent. */
void marks_link(const struct marks *marks, const struct channels *channels)
{
    for (size_t i = 0; i < marks->count; i++) {
        struct mark *mark = &marks->items[i];
        const struct channel *channel = &channels->items[mark->link];
        mark->link = mark->nth < link_count(channel) ? channel->first_link + mark->nth : 0;
    }
}

void channels_clear(struct channels *channels)
{
    pair_index_clear(&channels->routes);
    pair_index_clear(&channels->ids);
    free(channels->items);
    channels->items = NULL;
}
