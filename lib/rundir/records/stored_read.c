#include "rundir/records/stored.h"

#include "common/sigsafe/rank_list.h"
#include "rundir/records/checksum.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    FIRST_RANK_RECORD_SIZE = 240,
    MOST_GROWTH =
        64, /* of a record since it was stored; it bounds the memory that a file can ask for */
};

static const char cut_short[] = "the profile is cut short";
static const char damaged[] = "the profile is damaged";
const char STORED_RANK_DAMAGED[] = "a rank's tables are damaged";

static bool read_sound_opening(struct stored_opening *opening, const char *bytes, size_t size)
{
    for (size_t at = 0; at + sizeof *opening <= MIN(size, STORED_OPENING_BYTES);
         at += sizeof *opening) {
        memcpy(opening, bytes + at, sizeof *opening);
        if (opening->checksum == checksum_of(opening, offsetof(struct stored_opening, checksum)))
            return true;
    }
    return false;
}

const char *stored_read_opening(struct stored_opening *opening, const void *bytes, size_t size)
{
    struct stored_header *header = &opening->header;
    bool checked = read_sound_opening(opening, bytes, size);
    if (size == 0)
        return "the file is empty";
    if (!checked) {
        if (memcmp(bytes, STORED_MAGIC, MIN(size, sizeof header->magic)) != 0)
            return "not a Rankwise profile";
        if (size < sizeof *header)
            return cut_short;
        *opening = (struct stored_opening){0};
        memcpy(opening, bytes, MIN(size, sizeof *opening));
        /* In version 1, the first rank's record begins where the checksum now is. */
        opening->first_rank = (int32_t)opening->checksum;
    }
    if (header->version > STORED_VERSION)
        return "the profile is from a newer Rankwise; upgrade to read it";
    if (!checked && header->version != 1)
        return size < STORED_OPENING_BYTES ? cut_short : damaged;
    return header->rank_count && !header->run[sizeof header->run - 1] ? NULL : damaged;
}

/* Where the ranks have checksums, one wrong byte here is damage that costs nothing. */
static bool is_trailer(const char *bytes, uint32_t version)
{
    int wrong = 0;
    for (size_t i = 0; i < sizeof(struct stored_trailer); i++)
        wrong += bytes[i] != STORED_END[i];
    return wrong <= (version > 1);
}

const char *stored_begin(struct stored_reader *reader, const void *bytes, size_t size)
{
    struct stored_opening opening;
    *reader = (struct stored_reader){.rank = -1};
    const char *problem = stored_read_opening(&opening, bytes, size);
    if (problem)
        return problem;
    reader->header = opening.header;
    size_t start = opening.header.version == 1 ? sizeof opening.header : STORED_OPENING_BYTES;
    if (size < start + sizeof(struct stored_trailer))
        return cut_short;
    reader->next = (const char *)bytes + start;
    reader->end = (const char *)bytes + size - sizeof(struct stored_trailer);
    if (!is_trailer(reader->end, opening.header.version))
        return cut_short;
    reader->ranks_left = reader->header.rank_count;
    for (int i = 0; i < TABLE_COUNT; i++)
        reader->kinds[i] = table_kind(i);
    return NULL;
}

void stored_end(struct stored_reader *reader)
{
    for (int i = 0; i < TABLE_COUNT; i++)
        if (reader->resized[i]) {
            free(reader->resized[i]);
            reader->resized[i] = NULL;
        }
}

struct span {
    const char *next, *end;
};

static const void *take(struct span *span, uint64_t size)
{
    size += -size % 8;
    if (size > (uint64_t)(span->end - span->next))
        return NULL;
    span->next += size;
    return span->next - size;
}

static const void *resize(struct stored_reader *reader, enum table table,
                          const struct stored_table *shape, const char *records)
{
    size_t size = table_shapes[table].record_size;
    if (table == TABLE_text || size > (uint64_t)shape->record_size * MOST_GROWTH)
        return NULL;
    free(reader->resized[table]);
    char *copy = reader->resized[table] = calloc(MAX(shape->count, 1), size);
    for (size_t i = 0; copy && i < shape->count; i++)
        memcpy(copy + i * size, records + i * shape->record_size, MIN(size, shape->record_size));
    return copy;
}

/* Tables are stored in order, so the search begins at *NEXT, after the one before. */
static bool read_table(struct stored_reader *reader, struct span *body, struct view *view,
                       int *next)
{
    const struct stored_table *shape = take(body, sizeof *shape);
    const void *records = shape ? take(body, (uint64_t)shape->count * shape->record_size) : NULL;
    for (int tried = 0; records && tried < TABLE_COUNT; tried++) {
        int i = *next;
        *next = i + 1 < TABLE_COUNT ? i + 1 : 0;
        if (reader->kinds[i] == shape->kind) {
            if (shape->record_size != table_shapes[i].record_size)
                records = resize(reader, i, shape, records);
            view->tables[i] = (struct view_table){records, shape->count, shape->dropped};
            break;
        }
    }
    return records;
}

static bool read_body(struct stored_reader *reader, struct span *body, uint32_t rank_record_size,
                      uint32_t table_count, struct view *view)
{
    const void *rank = take(body, rank_record_size);
    if (!rank)
        return false;
    memset(view, 0, sizeof *view);
    memcpy(&view->rank, rank, MIN(rank_record_size, sizeof view->rank));
    if (view->rank.rank < 0 || view->rank.rank >= view->rank.ranks || view->rank.ranks > RANK_LIMIT)
        return false;
    int next = 0;
    for (uint32_t i = 0; i < table_count; i++)
        if (!read_table(reader, body, view, &next))
            return false;
    uint32_t text_size = VIEW_COUNT(view, text);
    if (text_size && *view_text(view, text_size - 1))
        return false;
    view_settle(view);
    return true;
}

static const char *next_of_version_1(struct stored_reader *reader, struct view *view)
{
    struct span rest = {reader->next, reader->end};
    const uint32_t *table_count = take(&rest, sizeof *table_count);
    bool sound =
        table_count && read_body(reader, &rest, FIRST_RANK_RECORD_SIZE, *table_count, view);
    reader->next = rest.next;
    return sound && (reader->ranks_left || rest.next == rest.end) ? NULL : damaged;
}

/* The head at the reader's place, if it is sound and what it announces is there. */
static const struct stored_rank *head_here(const struct stored_reader *reader)
{
    const struct stored_rank *head = (const struct stored_rank *)reader->next;
    size_t room = (size_t)(reader->end - reader->next), frame = sizeof *head + sizeof(uint64_t);
    bool sound = room >= frame && memcmp(head->mark, STORED_RANK_MARK, sizeof head->mark) == 0 &&
                 head->checksum == checksum_of(head, offsetof(struct stored_rank, checksum)) &&
                 head->body_size <= room - frame && head->body_size % 8 == 0;
    return sound ? head : NULL;
}

static const char *next_with_checksum(struct stored_reader *reader, struct view *view)
{
    const struct stored_rank *head = head_here(reader);
    if (!head) {
        while (reader->end - reader->next >= 8 && !head_here(reader))
            reader->next += 8;
        if (!head_here(reader))
            reader->ranks_left = 0;
        return STORED_RANK_DAMAGED;
    }
    struct span body = {(const char *)(head + 1), (const char *)(head + 1) + head->body_size};
    reader->next = body.end + sizeof(uint64_t);
    /* Damage that took several heads with it has been counted as one rank. */
    if (reader->next == reader->end)
        reader->ranks_left = 0;
    if (head->rank >= 0 && head->rank < head->ranks && head->ranks <= RANK_LIMIT) {
        reader->rank = head->rank;
        reader->ranks = head->ranks;
    }
    bool sound = *(const uint64_t *)body.end == checksum_of(body.next, head->body_size) &&
                 read_body(reader, &body, head->rank_record_size, head->table_count, view);
    return sound ? NULL : STORED_RANK_DAMAGED;
}

const char *stored_next(struct stored_reader *reader, struct view *view)
{
    reader->ranks_left--;
    reader->rank = -1;
    reader->ranks = 0;
    return reader->header.version == 1 ? next_of_version_1(reader, view)
                                       : next_with_checksum(reader, view);
}
