#include "analysis/symbols/cache.h"

#include "analysis/symbols/cython.h"
#include "analysis/symbols/elf_file.h"
#include "analysis/symbols/origin.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "rundir/records/view.h"

#include <sys/param.h>

void symbols_want_system_lines(struct symbols *symbols)
{
    symbols->wants_system_lines = true;
}

bool symbols_is_hidden(const struct symbols *symbols, const struct place *place)
{
    return !symbols->wants_system_lines && origin_is_interpreters(&place->frames[place->count - 1]);
}

static struct binary *find_binary(struct symbols *symbols, const struct binary_key *key,
                                  const char *path, int64_t ran_unix_ns)
{
    const char *name = key->build_id ? key->build_id : key->path;
    void **slot = map_slot(&symbols->binaries, (uintptr_t)name, 2 * !key->path + key->is_twin);
    struct binary *binary = *slot;
    if (!binary) {
        *slot = binary = xcalloc(1, sizeof *binary);
        binary->key = *key;
        binary->path = symbols_string(symbols, path);
        binary->is_system = path && origin_is_system_module(path);
        binary->is_opened = binary->is_python = path && strcmp(path, PYTHON_MODULE) == 0;
        binary->is_system &= !binary->is_python;
    }
    if (!binary->ran_unix_ns)
        binary->ran_unix_ns = ran_unix_ns;
    return binary;
}

struct binary *symbols_binary(struct symbols *symbols, const char *path, const char *build_id,
                              int64_t ran_unix_ns)
{
    struct binary_key key = {0};
    if (build_id && *build_id)
        key.build_id = symbols_string(symbols, build_id);
    else
        key.path = symbols_string(symbols, path);
    struct binary *binary = find_binary(symbols, &key, path, ran_unix_ns);
    if (key.build_id || binary->is_stored || binary->ran_unix_ns == ran_unix_ns)
        return binary;
    binary_open(symbols, binary);
    key.is_twin = binary_predates_file(binary, ran_unix_ns) !=
                  binary_predates_file(binary, binary->ran_unix_ns);
    return key.is_twin ? find_binary(symbols, &key, path, ran_unix_ns) : binary;
}

static size_t resolve(struct symbols *symbols, struct binary *binary, uint64_t address,
                      struct frame *frames)
{
    size_t count = binary_resolve(symbols, binary, address, frames);
    for (size_t i = 0; i < count; i++)
        cython_translate(symbols, binary, address, &frames[i]);
    return count;
}

/* What was stored without lines stands, unless the binary can now do better. */
static void improve(struct symbols *symbols, struct binary *binary, struct known_place **known)
{
    (*known)->provisional = false;
    if (binary->is_system && !symbols->wants_system_lines)
        return;
    struct frame frames[DEEPEST_INLINING];
    if (binary_open(symbols, binary) && binary_has_lines(binary)) {
        size_t count = resolve(symbols, binary, (*known)->address, frames);
        *known = cache_place(binary, (*known)->address, frames, count);
    }
}

const struct place *symbols_at(struct symbols *symbols, struct binary *binary, uint64_t address)
{
    binary = binary ? binary : symbols->nowhere;
    struct known_place *known = map_find(&binary->places, address, 0);
    if (known && known->provisional)
        improve(symbols, binary, &known);
    if (known)
        return &known->place;
    struct frame frames[DEEPEST_INLINING];
    frames[0] = (struct frame){0};
    size_t count = binary_open(symbols, binary) ? resolve(symbols, binary, address, frames) : 1;
    return &cache_place(binary, address, frames, count)->place;
}

static struct binary *binary_in_view(struct symbols *symbols, const struct view *view,
                                     const struct module_record *module)
{
    size_t size = MIN(module->build_id_size, sizeof module->build_id);
    struct recent_binary *recent = &symbols->recent[module->build_id[0] % RECENT_BINARIES];
    if (size && size == recent->size && !memcmp(recent->build_id, module->build_id, size))
        return recent->binary;
    const char *path = view_text(view, module->path);
    if (!*path)
        return NULL;
    char build_id[2 * sizeof module->build_id + 1];
    build_id_to_hex(build_id, module->build_id, size);
    recent->size = size;
    memcpy(recent->build_id, module->build_id, size);
    return recent->binary = symbols_binary(symbols, path, build_id, view->rank.start_unix_ns);
}

struct binary *binary_of_code(struct symbols *symbols, const struct view *view, uint64_t code)
{
    const struct module_record *module = VIEW_GET(view, module, code_module(code));
    return module ? binary_in_view(symbols, view, module) : NULL;
}
