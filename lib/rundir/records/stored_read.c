#include "rundir/records/stored.h"

#include "common/sigsafe/rank_list.h"

#include <string.h>

static const char cut_short[] = "the profile is cut short";
static const char damaged[] = "the profile is damaged";

const char *stored_read_header(struct stored_header *header, const void *bytes, size_t size)
{
    if (size == 0)
        return "the file is empty";
    if (memcmp(bytes, STORED_MAGIC, size < sizeof header->magic ? size : sizeof header->magic) != 0)
        return "not a Rankwise profile";
    if (size < sizeof *header)
        return cut_short;
    memcpy(header, bytes, sizeof *header);
    if (header->version > STORED_VERSION)
        return "the profile is from a newer Rankwise; upgrade to read it";
    bool sound = header->version && header->rank_count && !header->run[sizeof header->run - 1];
    return sound ? NULL : damaged;
}

const char *stored_begin(struct stored_reader *reader, const void *bytes, size_t size)
{
    const char *problem = stored_read_header(&reader->header, bytes, size);
    if (problem)
        return problem;
    reader->next = (const char *)bytes + sizeof reader->header;
    reader->end = (const char *)bytes + size - sizeof(struct stored_trailer);
    reader->ranks_left = reader->header.rank_count;
    if (reader->end < reader->next ||
        memcmp(reader->end, STORED_END, sizeof(struct stored_trailer)) != 0)
        return cut_short;
    return NULL;
}

static const void *take(struct stored_reader *reader, uint64_t size)
{
    size += -size % 8;
    if (size > (uint64_t)(reader->end - reader->next))
        return NULL;
    reader->next += size;
    return reader->next - size;
}

static bool read_table(struct stored_reader *reader, struct view *view)
{
    const struct stored_table *shape = take(reader, sizeof *shape);
    const void *records = shape ? take(reader, (uint64_t)shape->count * shape->record_size) : NULL;
    if (!records)
        return false;
    for (int i = 0; i < TABLE_COUNT; i++)
        if (table_shapes[i].kind == shape->kind) {
            view->tables[i] = (struct view_table){records, shape->count, shape->dropped};
            return shape->record_size == table_shapes[i].record_size;
        }
    return true;
}

const char *stored_next(struct stored_reader *reader, struct view *view)
{
    const struct stored_rank *head = take(reader, sizeof *head);
    if (!head || head->rank.rank < 0 || head->rank.rank >= head->rank.ranks ||
        head->rank.ranks > RANK_LIMIT)
        return damaged;
    view->rank = head->rank;
    memset(view->tables, 0, sizeof view->tables);
    for (uint32_t i = 0; i < head->table_count; i++)
        if (!read_table(reader, view))
            return damaged;
    uint32_t text_size = VIEW_COUNT(view, text);
    if (text_size && *view_text(view, text_size - 1))
        return damaged;
    view_settle(view);
    return --reader->ranks_left || reader->next == reader->end ? NULL : damaged;
}
