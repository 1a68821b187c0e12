/* From a code object and an instruction to a file, a function and a line. */
#include "common/cpython/cpython.h"

enum { CODE_UNIT = 2, NO_MORE = -1 };

/* Some bytes of the other side's memory, fetched a few at a time. */
struct stream {
    const struct cpython_reader *reader;
    uintptr_t next, end;
    size_t at, count;
    uint8_t bytes[128];
};

static int next_byte(struct stream *stream)
{
    if (stream->at == stream->count) {
        size_t left = stream->end - stream->next;
        size_t count = left < sizeof stream->bytes ? left : sizeof stream->bytes;
        if (!count || !cpython_read(stream->reader, stream->next, stream->bytes, count))
            return NO_MORE;
        stream->next += count;
        stream->count = count;
        stream->at = 0;
    }
    return stream->bytes[stream->at++];
}

/* Returns how many bytes it takes. */
static size_t encode(uint32_t character, char *bytes)
{
    /* Python keeps the bytes of a file's name that are not UTF-8 as lone surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *bytes = (char)character;
        return 1;
    }
    size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size; --i; character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    *bytes = (char)(0xff00 >> size | character);
    return size;
}

bool cpython_string(const struct cpython_reader *reader, uintptr_t string, char *text, size_t size)
{
    enum { KIND_MASK = 7, COMPACT = 1 << 3, ASCII = 1 << 4 };
    const struct cpython_layout *layout = &reader->python->layout;
    uint32_t state = (uint32_t)CPYTHON_INT(reader, string, string_state) >> layout->string_kind_bit;
    size_t width = state & KIND_MASK, length = CPYTHON_WORD(reader, string, object_size), used = 0;
    if (width != 1 && width != 2 && width != 4)
        return false;
    /* An instance of a subclass has a pointer where others have the characters. */
    uintptr_t data = !(state & COMPACT) ? CPYTHON_WORD(reader, string, string_wide_data)
                     : state & ASCII    ? string + layout->string_ascii_data
                                        : string + layout->string_wide_data;
    length = length < size ? length : size - 1;
    struct stream stream = {.reader = reader, .next = data, .end = data + length * width};
    while (length--) {
        uint32_t character = 0;
        for (size_t i = 0; i < width; i++) {
            int byte = next_byte(&stream);
            if (byte == NO_MORE)
                return false;
            character |= (uint32_t)byte << 8 * i;
        }
        char bytes[4];
        size_t count = encode(character, bytes);
        if (used + count >= size)
            break;
        for (size_t i = 0; i < count; i++)
            text[used++] = bytes[i];
    }
    text[used] = '\0';
    return true;
}

/* Python 3.9: pairs of a step in the bytecode, and the change of line that comes after it. */
static bool follow_steps(struct stream *table, int64_t offset, int64_t *line)
{
    for (int step; (step = next_byte(table)) != NO_MORE && (offset -= step) >= 0;)
        *line += (int8_t)next_byte(table);
    return true;
}

/* Python 3.10: pairs of a length of bytecode, and the change of line that comes before it. */
static bool follow_ranges(struct stream *table, int64_t offset, int64_t *line)
{
    for (int length; (length = next_byte(table)) != NO_MORE;) {
        int8_t change = (int8_t)next_byte(table);
        *line += change == INT8_MIN ? 0 : change;
        if ((offset -= length) < 0)
            return true;
    }
    return false;
}

static int64_t next_signed(struct stream *table)
{
    enum { MORE = 64, MOST_BITS = 36 };
    int64_t value = 0;
    for (int shift = 0, byte = MORE; byte & MORE && shift < MOST_BITS; shift += 6)
        value |= (int64_t)((byte = next_byte(table)) & (MORE - 1)) << shift;
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: entries of several forms, each of which alone begins with the top bit set. */
static bool follow_locations(struct stream *table, int64_t offset, int64_t *line)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14 };
    for (int byte; (byte = next_byte(table)) != NO_MORE;) {
        if (!(byte & 0x80))
            continue;
        int form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG)
            *line += next_signed(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            *line += form - SAME_LINE;
        if ((offset -= (int64_t)CODE_UNIT * ((byte & 7) + 1)) < 0)
            return true;
    }
    return false;
}

/* An instruction that the compiler added belongs to no line, and gets the one before it. */
static int32_t find_line(const struct cpython_reader *reader, const struct cpython_frame *frame)
{
    enum { LARGEST_TABLE = 64 << 20 };
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t bytes = CPYTHON_WORD(reader, frame->code, code_lines);
    uintptr_t size = CPYTHON_WORD(reader, bytes, object_size), data = bytes + layout->bytes_data;
    struct stream table = {.reader = reader, .next = data, .end = data + size};
    int64_t line = CPYTHON_INT(reader, frame->code, code_first_line);
    bool found = bytes && size < LARGEST_TABLE &&
                 (layout->minor == 9    ? follow_steps
                  : layout->minor == 10 ? follow_ranges
                                        : follow_locations)(&table, frame->offset, &line);
    return found && line > 0 && line <= INT32_MAX ? (int32_t)line : 0;
}

bool cpython_describe(const struct cpython_reader *reader, const struct cpython_frame *frame,
                      struct cpython_line *line)
{
    uintptr_t code = frame->code;
    if (CPYTHON_WORD(reader, code, object_type) != reader->python->code_type || frame->offset < 0)
        return false;
    uint64_t unit = (uint64_t)frame->offset / CODE_UNIT;
    if (reader->python->layout.minor >= 11 &&
        (unit < (uint32_t)CPYTHON_INT(reader, code, code_first_traceable) ||
         unit >= CPYTHON_WORD(reader, code, object_size)))
        return false;
    return (line->line = find_line(reader, frame)) &&
           cpython_string(reader, CPYTHON_WORD(reader, code, code_file), line->file,
                          sizeof line->file) &&
           cpython_string(reader, CPYTHON_WORD(reader, code, code_name), line->function,
                          sizeof line->function);
}
