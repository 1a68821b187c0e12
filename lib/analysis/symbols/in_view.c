/* A rank's code addresses, some of which are lines of Python. Those are the places of one binary
 * that has no file, by a hash of each. */
#include "analysis/symbols/cache.h"

#include "common/memory.h"
#include "rundir/records/view.h"

struct python_site {
    const struct place *place;
};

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
        const char *file = view_python_text(view, record->file),
                   *name = view_python_text(view, record->function);
        if (!record->key || !*name || find(symbols, binary, record->key))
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
