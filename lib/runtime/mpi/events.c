#include "runtime/mpi/events.h"

#include "runtime/mpi/call.h"

static void add_channel(const struct logged_record *event, uint64_t bytes)
{
    static struct record_index index = {TABLE_channel, NULL};
    struct channel_record key = {.site = event->site,
                                 .comm = event->comm,
                                 .peer = event->peer,
                                 .tag = event->tag,
                                 .datatype = event->datatype,
                                 .call = event->call,
                                 .receives = event->kind == LOGGED_RECEIVE};
    struct channel_record *channel =
        bytes && event->peer >= 0
            ? misuse_record_for(&index, &key, offsetof(struct channel_record, bytes))
            : NULL;
    if (channel && (!channel->bytes || bytes < channel->bytes))
        channel->bytes = bytes;
}

uint32_t events_add(struct mpi_thread *c, const struct logged_record *event)
{
    static const struct mpi_thread *writer;
    if (event->kind == LOGGED_SEND)
        add_channel(event, event->bytes);
    if (writer && writer != c && mpi_state.threaded)
        misuse_flag(CHECKS_UNORDERED);
    writer = c;
    if (checks.record->flags & CHECKS_EVENTS_CUT)
        return 0;
    struct logged_record *record = SEGMENT_ADD(recorder_segment, logged);
    if (!record) {
        misuse_flag(CHECKS_EVENTS_CUT);
        return 0;
    }
    *record = *event;
    return SEGMENT_ID(recorder_segment, logged, record);
}

void events_complete(struct mpi_thread *c, uint32_t id, enum logged_flag flags)
{
    const struct operation *current = &c->in.activity->current;
    if (id)
        events_add(c, &(struct logged_record){.kind = LOGGED_COMPLETION,
                                              .site = current->site,
                                              .call = current->call,
                                              .flags = LOGGED_BLOCKS | flags,
                                              .detail = id});
}

void events_arrived(struct logged_record receive, uint32_t id, int32_t peer, struct arrival arrival)
{
    receive.flags |= LOGGED_ARRIVED;
    if (arrival.cancelled) {
        receive.flags |= LOGGED_CANCELLED;
    } else {
        receive.peer = peer;
        receive.tag = receive.flags & LOGGED_ANY_TAG ? arrival.tag : receive.tag;
        add_channel(&receive, arrival.bytes);
    }
    if (id)
        SEGMENT_RECORDS(recorder_segment, logged)[id - 1] = receive;
}
