/* The ring of output. It takes no lock, since write may be called from a signal handler: threads
 * that print in the same instant can spoil each other's line, but never write outside the ring. */
#include "runtime/output/output.h"

#include "common/sigsafe/clock.h"
#include "runtime/output/site.h"
#include "runtime/unwind/memory.h"

#include <errno.h>
#include <string.h>

enum { RING = OUTPUT_BLOCKS * OUTPUT_BLOCK };

bool output_is_on;

/* The tables grow as they are used, so that a rank that says little stores little. The counts in
 * the record are copies, since the program might write over those. */
static struct {
    struct output_record *record;
    char *text;
    struct output_mark_record *marks;
    uint64_t bytes, room, mark_count, budgets[2], new_budget;
    uint32_t shapes[64];
    int fd;
    bool in_line, growing;
} ring;

static bool add_blocks(uint64_t end)
{
    struct segment *segment = recorder_segment;
    if (!ring.record && !(ring.record = SEGMENT_ADD(segment, output)))
        return false;
    for (; ring.room < end;
         ring.room = ring.room + OUTPUT_BLOCK < RING ? ring.room + OUTPUT_BLOCK : UINT64_MAX) {
        if (!SEGMENT_ADD(segment, output_text))
            return false;
        ring.text = SEGMENT_RECORDS(segment, output_text)->text;
    }
    return true;
}

static bool grow(uint64_t end)
{
    if (!recorder_segment || __atomic_exchange_n(&ring.growing, true, __ATOMIC_ACQUIRE))
        return false;
    int saved = errno;
    output_is_on = add_blocks(end);
    errno = saved;
    __atomic_store_n(&ring.growing, false, __ATOMIC_RELEASE);
    return output_is_on;
}

static void add_mark(int fd, uint64_t now)
{
    if (!recorder_is_this_process())
        return;
    int saved = errno;
    uint64_t number = __atomic_fetch_add(&ring.mark_count, 1, __ATOMIC_RELAXED);
    struct output_mark_record *mark = NULL;
    if (number < OUTPUT_MARKS && (mark = SEGMENT_ADD(recorder_segment, output_mark)))
        ring.marks = SEGMENT_RECORDS(recorder_segment, output_mark);
    else if (segment_count(recorder_segment, TABLE_output_mark) == OUTPUT_MARKS && ring.marks)
        mark = &ring.marks[number % OUTPUT_MARKS];
    errno = saved;
    if (!mark)
        return;
    *mark = (struct output_mark_record){.start = ring.bytes, .ticks = now, .fd = fd};
    mark->count = site_take(mark->frames);
    ring.record->marks = number + 1;
}

static void append(const char *data, size_t size)
{
    uint64_t start = ring.bytes, end = start + size;
    if (end > ring.room) /* another thread came between */
        return;
    ring.bytes = end;
    size_t at = start % RING, first = size < RING - at ? size : RING - at;
    memcpy(ring.text + at, data, first);
    if (first < size)
        memcpy(ring.text, data + first, size - first);
    ring.record->bytes = end;
    ring.in_line = data[size - 1] != '\n';
}

/* A flood repeats a few kinds of line, and an error message is of none of them. A kind is told by
 * the letters among a line's first bytes. */
static bool is_of_a_new_kind(const char *data, size_t size)
{
    uint64_t words[2] = {0}, hash = 1;
    if (size >= sizeof words)
        memcpy(words, data, sizeof words);
    else
        memcpy(words, data, size);
    for (int i = 0; i < 2; i++) {
        uint64_t letters = (words[i] >> 6 & 0x0101010101010101) * 0xff;
        hash = (hash + (words[i] & letters)) * 0x9e3779b97f4a7c15;
    }
    uint32_t *slot = &ring.shapes[hash >> 58], shape = (uint32_t)(hash >> 26);
    bool is_new = *slot != shape;
    *slot = shape;
    return is_new;
}

static void begin_line(int fd, const char *data, size_t size)
{
    uint64_t now = clock_ticks();
    if (ring.in_line)
        append("\n", 1);
    ring.record->ticks = now;
    ring.record->fd = ring.fd = fd;
    bool is_new = is_of_a_new_kind(data, size);
    if (UNLIKELY(site_is_due(&ring.budgets[fd - 1], now) ||
                 (is_new && site_is_due(&ring.new_budget, now))))
        add_mark(fd, now);
}

struct piece {
    int fd;
    const char *data;
    size_t size;
};

static void add_piece(void *argument)
{
    const struct piece *piece = argument;
    if (!ring.in_line || piece->fd != ring.fd)
        begin_line(piece->fd, piece->data, piece->size);
    append(piece->data, piece->size);
}

void output_add(int fd, const void *data, int64_t size)
{
    if (size <= 0)
        return;
    size_t kept = size < RING ? size : RING;
    uint64_t end = ring.bytes + kept + 1;
    /* A write to /dev/null succeeds even from memory that is not there. */
    if (LIKELY(end <= ring.room) || grow(end))
        memory_guard(add_piece, &(struct piece){fd, (const char *)data + size - kept, kept});
}

void output_add_parts(int fd, const struct iovec *parts, int64_t size)
{
    for (; size > 0; parts++) {
        int64_t length = (int64_t)parts->iov_len < size ? (int64_t)parts->iov_len : size;
        output_add(fd, parts->iov_base, length);
        size -= length;
    }
}

void output_add_byte(int fd, int byte)
{
    uint64_t at = ring.bytes;
    if (UNLIKELY(!ring.in_line || fd != ring.fd || at >= ring.room)) {
        output_add(fd, &(char){(char)byte}, 1);
        return;
    }
    ring.text[at % RING] = (char)byte;
    ring.record->bytes = ring.bytes = at + 1;
    ring.in_line = byte != '\n';
}

void output_note_unflushed(uint32_t bytes)
{
    if (ring.record)
        ring.record->unflushed = bytes;
}
