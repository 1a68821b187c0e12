/* A rank's code addresses, some of which are lines of Python. Those are the places of one binary
 * that has no file, by a hash of each. */
#include "analysis/symbols/cache.h"

#include "common/memory.h"
#include "rundir/records/view.h"

struct python_site {
    const struct place *place;
};

const struct place *symbols_python(struct symbols *symbols, const char *function, const char *file,
                                   int line, int64_t ran_unix_ns)
{
    struct binary *binary = symbols_binary(symbols, PYTHON_MODULE, PYTHON_BUILD_ID, ran_unix_ns);
    uint64_t key = python_line_key(file, function, line);
    const struct known_place *known = map_find(&binary->places, key, 0);
    if (known)
        return &known->place;
    struct frame frame = {.function = symbols_string(symbols, function),
                          .file = *file ? symbols_string(symbols, file) : NULL,
                          .line = *file && line > 0 ? line : 0};
    frame.signature = frame.function;
    return &cache_place(binary, key, &frame, 1)->place;
}

/* NULL unless it ends within the table. */
static const char *text_at(const struct view *view, uint32_t offset)
{
    uint32_t size = VIEW_COUNT(view, python_text);
    const char *text = offset < size ? &VIEW_RECORDS(view, python_text)[offset].byte : NULL;
    return text && memchr(text, '\0', size - offset) ? text : NULL;
}

/* A call that the user's own compiled code makes is placed there. */
static void add_site(struct symbols *symbols, const struct view *view,
                     const struct python_line_record *record, const struct place *line)
{
    struct binary *binary = binary_of_code(symbols, view, record->native);
    const struct place *native = symbols_at(symbols, binary && binary->is_python ? NULL : binary,
                                            code_offset(record->native));
    const struct frame *own = place_own_frame(native);
    struct python_site *site = xcalloc(1, sizeof *site);
    site->place = own && frame_prefer(own, line->frames) == own ? native : line;
    *map_slot(&symbols->python_sites, record->key, 0) = site;
}

static const struct place *find(struct symbols *symbols, struct binary *binary, uint64_t key)
{
    const struct known_place *known = map_find(&binary->places, key, 0);
    const struct python_site *site = known ? NULL : map_find(&symbols->python_sites, key, 0);
    return known ? &known->place : site ? site->place : NULL;
}

static const struct place *find_in_view(struct symbols *symbols, struct binary *binary,
                                        const struct view *view, uint64_t key)
{
    const struct place *place = find(symbols, binary, key);
    if (place)
        return place;
    VIEW_EACH (view, python_line, record) {
        const char *file = text_at(view, record->file), *name = text_at(view, record->function);
        if (!record->key || !file || !name || find(symbols, binary, record->key))
            continue;
        const struct place *line =
            symbols_python(symbols, name, file, record->line, view->rank.start_unix_ns);
        if (record->native)
            add_site(symbols, view, record, line);
    }
    place = find(symbols, binary, key);
    return place ? place : symbols_python(symbols, PYTHON_UNRECORDED, "", 0, 0);
}

const struct place *symbols_in_view(struct symbols *symbols, const struct view *view, uint64_t code)
{
    struct binary *binary = binary_of_code(symbols, view, code);
    return binary && binary->is_python ? find_in_view(symbols, binary, view, code_offset(code))
                                       : symbols_at(symbols, binary, code_offset(code));
}
