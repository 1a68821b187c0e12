#include "timeline/order.h"

#include "base/memory.h"
#include "base/sort.h"
#include "timeline/events.h"

#include <stdlib.h>

static void add_message(struct marks *marks, int32_t rank, const struct event *event)
{
    bool arrival = event->kind == EVENT_RECEIVED;
    int32_t peer = (int32_t)(event->message.peer & INT32_MAX);
    *APPEND(marks->items, marks->count) = (struct mark){
        .ticks = event->ticks,
        .channel = {event->message.tag, (uint32_t)event->message.comm, arrival ? peer : rank,
                    arrival ? rank : peer},
        .rank = rank,
        .arrival = arrival,
    };
}

static void add_meeting(struct marks *marks, int32_t rank, const struct event *event)
{
    for (int arrival = 0; arrival <= 1; arrival++)
        *APPEND(marks->items, marks->count) = (struct mark){
            .ticks = arrival ? event->ticks : event->previous_ticks,
            .channel = {event->meeting.sequence, (uint32_t)event->meeting.comm, -1, -1},
            .rank = rank,
            .arrival = arrival,
        };
}

void marks_add(struct marks *marks, const struct view *view)
{
    struct event event;
    for (struct event_reader reader = {.view = view}; event_next(&reader, &event);)
        if (event.kind == EVENT_SENT || event.kind == EVENT_RECEIVED)
            add_message(marks, view->rank.rank, &event);
    for (struct event_reader reader = {.view = view}; event_next(&reader, &event);)
        if (event.kind == EVENT_MEETING)
            add_meeting(marks, view->rank.rank, &event);
}

static int compare_channels(const struct mark *a, const struct mark *b)
{
    int order = SMALLER_FIRST(a->channel.from, b->channel.from);
    order = order ? order : SMALLER_FIRST(a->channel.to, b->channel.to);
    order = order ? order : SMALLER_FIRST(a->channel.comm, b->channel.comm);
    return order ? order : SMALLER_FIRST(a->channel.label, b->channel.label);
}

static int compare_marks(const void *left, const void *right)
{
    const struct mark *a = *(struct mark *const *)left, *b = *(struct mark *const *)right;
    int order = compare_channels(a, b);
    order = order ? order : SMALLER_FIRST(a->arrival, b->arrival);
    order = order ? order : SMALLER_FIRST(a->ticks, b->ticks);
    return order ? order : SMALLER_FIRST(a, b);
}

/* MARKS holds one channel's departures and then its arrivals. Messages do not overtake, so the Nth
 * to arrive was the Nth to be sent. */
static void link_channel(struct mark **marks, size_t count, size_t *links)
{
    size_t departures = 0;
    while (departures < count && !marks[departures]->arrival)
        departures++;
    if (marks[0]->channel.from < 0) {
        ++*links;
        for (size_t i = 0; i < count; i++)
            marks[i]->link = *links;
        return;
    }
    for (size_t i = 0; i < departures && departures + i < count; i++)
        marks[i]->link = marks[departures + i]->link = ++*links;
}

size_t marks_link(struct marks *marks)
{
    struct mark **sorted = xcalloc(marks->count, sizeof *sorted);
    for (size_t i = 0; i < marks->count; i++)
        sorted[i] = &marks->items[i];
    qsort(sorted, marks->count, sizeof *sorted, compare_marks);

    size_t links = 0;
    for (size_t first = 0, end; first < marks->count; first = end) {
        for (end = first + 1;
             end < marks->count && compare_channels(sorted[first], sorted[end]) == 0;)
            end++;
        link_channel(sorted + first, end - first, &links);
    }
    free(sorted);
    return links;
}
