/* cpython.h: reading a CPython interpreter's stacks, in this process or another. Signal-safe.
 * What is read may be half-built or freed, so every call can fail, and none runs on for ever. */
#ifndef RANKWISE_COMMON_CPYTHON_CPYTHON_H
#define RANKWISE_COMMON_CPYTHON_CPYTHON_H

#include "common/cpython/layout.h"

#include <stddef.h>
#include <string.h>

struct cpython {
    struct cpython_layout layout;
    uintptr_t runtime, code_type; /* the addresses of _PyRuntime and PyCode_Type */
};

struct cpython_reader {
    const struct cpython *python;
    /* NULL reads this process directly, which only a thread that Python has called may do. */
    bool (*read)(void *context, uintptr_t address, void *to, size_t size);
    void *context;
};

static inline bool cpython_read(const struct cpython_reader *reader, uintptr_t address, void *to,
                                size_t size)
{
    if (reader->read)
        return reader->read(reader->context, address, to, size);
    memcpy(to, (const void *)address, size);
    return true;
}

/* The field of SIZE bytes at OFFSET in OBJECT. 0 if OBJECT is 0, or cannot be read. */
static inline uintptr_t cpython_field(const struct cpython_reader *reader, uintptr_t object,
                                      size_t offset, size_t size)
{
    uintptr_t value = 0;
    return object && cpython_read(reader, object + offset, &value, size) ? value : 0;
}

#define CPYTHON_WORD(reader, object, field)                                                        \
    cpython_field(reader, object, (reader)->python->layout.field, sizeof(uintptr_t))
#define CPYTHON_INT(reader, object, field)                                                         \
    ((int32_t)cpython_field(reader, object, (reader)->python->layout.field, sizeof(int32_t)))

/* The release, as in sys.hexversion, of an interpreter whose symbols FIND gives, or 0 if it is
 * older than 3.9. Before 3.11 the micro version is not known, and is given as 0. */
uint32_t cpython_version(const struct cpython_reader *reader,
                         uintptr_t (*find)(const char *name, void *context), void *context);

/* Find the layout of Python 3.MINOR for READER's PYTHON, whose addresses are set. False unless
 * that version is known, and was built in a way that is. */
bool cpython_open(struct cpython *python, const struct cpython_reader *reader, int minor);
/* Is the file at PATH named like the interpreter, or its library? */
bool cpython_is_interpreter(const char *path);

/* The state of the thread whose pthread_t is at least LOW and below HIGH, or 0. */
uintptr_t cpython_find_thread(const struct cpython_reader *reader, uintptr_t low, uintptr_t high);

struct cpython_cursor {
    uintptr_t frame; /* the next one; 0 at the end */
    uintptr_t cframe;
    uint32_t steps;
};

struct cpython_frame {
    uintptr_t address;
    uintptr_t code; /* 0 in a frame that only marks where C called */
    int64_t offset; /* of its instruction, in bytes */
    bool ends_run;  /* C called it, so it is the last that one call of the loop runs */
};

struct cpython_cursor cpython_begin(const struct cpython_reader *reader, uintptr_t thread);
/* Where on the C stack the loop that runs CURSOR's frame has its locals. 0 in Python 3.9. */
uintptr_t cpython_anchor(const struct cpython_reader *reader, struct cpython_cursor cursor);

/* Step outwards. It is inline because each MPI call takes a few steps. */
static inline bool cpython_next(const struct cpython_reader *reader, struct cpython_cursor *cursor,
                                struct cpython_frame *frame)
{
    enum { MOST_STEPS = 1 << 20, TAG_BITS = 3, CODE_UNIT = 2 };
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t at = frame->address = cursor->frame;
    if (!at || ++cursor->steps > MOST_STEPS) {
        cursor->frame = 0;
        return false;
    }
    cursor->frame = CPYTHON_WORD(reader, at, frame_previous);
    frame->code = CPYTHON_WORD(reader, at, frame_code) & ~(uintptr_t)TAG_BITS;
    if (layout->minor < 11) {
        frame->offset = CPYTHON_INT(reader, at, frame_position);
        frame->offset *= layout->minor == 10 ? CODE_UNIT : 1;
        frame->ends_run = true;
    } else {
        uintptr_t bytecode = frame->code + layout->code_size;
        frame->ends_run = cpython_field(reader, at, layout->frame_entry, 1) >= layout->entry_from;
        if (frame->ends_run && layout->minor > 11)
            frame->code = 0;
        if (layout->frame_copy && frame->code)
            bytecode = cpython_field(reader, CPYTHON_WORD(reader, frame->code, code_copies),
                                     layout->copies_items +
                                         sizeof at * (uint32_t)CPYTHON_INT(reader, at, frame_copy),
                                     sizeof at);
        frame->offset = (int64_t)(CPYTHON_WORD(reader, at, frame_position) - bytecode);
    }
    if (frame->ends_run)
        cursor->cframe = CPYTHON_WORD(reader, cursor->cframe, cframe_previous);
    return true;
}

enum { CPYTHON_LONGEST_FILE = 1024, CPYTHON_LONGEST_NAME = 256 };

struct cpython_line {
    char file[CPYTHON_LONGEST_FILE];
    char function[CPYTHON_LONGEST_NAME]; /* with its class, from 3.11 */
    int32_t line;
};

/* False for a frame that has not begun to run, or is none at all. */
bool cpython_describe(const struct cpython_reader *reader, const struct cpython_frame *frame,
                      struct cpython_line *line);

/* The str at STRING, in UTF-8, cut to fit SIZE. */
bool cpython_string(const struct cpython_reader *reader, uintptr_t string, char *text, size_t size);

#endif
