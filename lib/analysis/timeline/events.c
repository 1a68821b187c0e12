#include "analysis/timeline/events.h"

static const int operand_counts[1 << EVENT_KIND_BITS] = {
    [EVENT_ZONE] = 1,     [EVENT_CALL] = 3,       [EVENT_SENT] = 4,
    [EVENT_RECEIVED] = 4, [EVENT_COLLECTIVE] = 2, [EVENT_REGION] = 1,
};

static bool has_more(const struct event_reader *reader, const struct timeline_record *record)
{
    return reader->offset < record->used &&
           reader->offset <= sizeof record->bytes - EVENT_MOST_BYTES &&
           VIEW_GET(reader->view, thread, record->thread);
}

bool event_next(struct event_reader *reader, struct event *event)
{
    const struct timeline_record *record;
    while ((record = VIEW_GET(reader->view, timeline, reader->record + 1)) &&
           !has_more(reader, record)) {
        reader->record++;
        reader->offset = 0;
    }
    if (!record)
        return false;
    if (reader->offset == 0)
        reader->ticks = record->start;

    uint64_t head;
    const uint8_t *next = unpack_number(record->bytes + reader->offset, &head);
    event->kind = head & ((1 << EVENT_KIND_BITS) - 1);
    event->thread = record->thread;
    event->previous_ticks = reader->ticks;
    event->ticks = reader->ticks += head >> EVENT_KIND_BITS;
    for (int i = 0; i < operand_counts[event->kind]; i++)
        next = unpack_number(next, &event->operands[i]);
    reader->offset = (uint32_t)(next - record->bytes);
    return true;
}
