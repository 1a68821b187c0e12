/* From the runtime to each thread's innermost frame. */
#include "common/cpython/cpython.h"

static const struct cpython_layout layouts[] = {
#include "common/cpython/layouts.def"
};

uint32_t cpython_version(const struct cpython_reader *reader,
                         uintptr_t (*find)(const char *name, void *context), void *context)
{
    uintptr_t version = find("Py_Version", context);
    if (version)
        return (uint32_t)cpython_field(reader, version, 0, sizeof(uint32_t));
    /* Only the functions that each of these added tell them apart. */
    return find("Py_NewRef", context)         ? 0x030a00f0
           : find("PyFrame_GetBack", context) ? 0x030900f0
                                              : 0;
}

static bool follow_description(const struct cpython_reader *reader, struct cpython *python)
{
    enum { VERSION_AT = 8, FREE_THREADED_AT = 16, FINAL = 0xf0 };
    struct cpython_layout *layout = &python->layout;
    uint16_t *fields[] = {&layout->interpreters,        &layout->interpreter_next,
                          &layout->interpreter_threads, &layout->thread_next,
                          &layout->thread_id,           &layout->thread_frame};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = (uint16_t)cpython_field(reader, python->runtime, *fields[i], sizeof **fields);
    return cpython_field(reader, python->runtime, VERSION_AT, 1) == FINAL &&
           cpython_field(reader, python->runtime, FREE_THREADED_AT, 1) == layout->free_threaded;
}

bool cpython_open(struct cpython *python, const struct cpython_reader *reader, int minor)
{
    for (size_t i = 0; python->runtime && i < sizeof layouts / sizeof *layouts; i++) {
        python->layout = layouts[i];
        /* A build for debugging or statistics may have larger objects. */
        if (layouts[i].minor == minor &&
            CPYTHON_WORD(reader, python->code_type, type_size) == layouts[i].code_size &&
            (minor < CPYTHON_DESCRIBES_ITSELF || follow_description(reader, python)))
            return true;
    }
    return false;
}

bool cpython_is_interpreter(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (strncmp(name, "libpython3", strlen("libpython3")) == 0)
        return true;
    if (strncmp(name, "python", strlen("python")) != 0)
        return false;
    name += strlen("python");
    return !name[strspn(name, "0123456789.dt")];
}

uintptr_t cpython_find_thread(const struct cpython_reader *reader, uintptr_t low, uintptr_t high)
{
    enum { MOST_STEPS = 1 << 14 };
    unsigned steps = 0;
    /* The newest interpreter comes first, and a thread that runs two was called from the older. */
    for (uintptr_t interpreter = CPYTHON_WORD(reader, reader->python->runtime, interpreters);
         interpreter && ++steps < MOST_STEPS;
         interpreter = CPYTHON_WORD(reader, interpreter, interpreter_next))
        for (uintptr_t thread = CPYTHON_WORD(reader, interpreter, interpreter_threads);
             thread && ++steps < MOST_STEPS; thread = CPYTHON_WORD(reader, thread, thread_next))
            if (CPYTHON_WORD(reader, thread, thread_id) - low < high - low &&
                cpython_begin(reader, thread).frame)
                return thread;
    return 0;
}

struct cpython_cursor cpython_begin(const struct cpython_reader *reader, uintptr_t thread)
{
    const struct cpython_layout *layout = &reader->python->layout;
    struct cpython_cursor cursor = {0};
    if (layout->thread_cframe)
        cursor.cframe = CPYTHON_WORD(reader, thread, thread_cframe);
    cursor.frame = layout->thread_frame ? CPYTHON_WORD(reader, thread, thread_frame)
                                        : CPYTHON_WORD(reader, cursor.cframe, cframe_frame);
    return cursor;
}

uintptr_t cpython_anchor(const struct cpython_reader *reader, struct cpython_cursor cursor)
{
    enum { FURTHEST = 4096 };
    if (reader->python->layout.minor < 12)
        return cursor.cframe;
    struct cpython_frame frame;
    for (int i = 0; i < FURTHEST && cpython_next(reader, &cursor, &frame); i++)
        if (frame.ends_run)
            return frame.address;
    return 0;
}
