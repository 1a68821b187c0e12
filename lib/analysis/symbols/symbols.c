#include "analysis/symbols/cache.h"

#include "analysis/symbols/elf_file.h"
#include "analysis/symbols/names.h"
#include "analysis/symbols/origin.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "rundir/records/view.h"

#include <sys/param.h>

struct string *cache_string_entry(const char *cached)
{
    return (struct string *)(cached - offsetof(struct string, text));
}

const char *symbols_string(struct symbols *symbols, const char *text)
{
    if (!text)
        return NULL;
    size_t length = strlen(text);
    struct string *string;
    HASH_FIND(hh, symbols->strings, text, length, string);
    if (!string) {
        string = xcalloc(1, sizeof *string + length + 1);
        memcpy(string->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, symbols->strings, string->text, length, string);
    }
    return string->text;
}

static unsigned hash_address(uint64_t address)
{
    return (unsigned)hash_number(0, address);
}

struct known_place *cache_place(struct binary *binary, uint64_t address, const struct frame *frames,
                                size_t count)
{
    struct known_place *known = xcalloc(1, sizeof *known + count * sizeof *frames), *replaced;
    known->binary = binary;
    known->address = address;
    known->place = (struct place){known->frames, count};
    for (size_t i = 0; i < count; i++) {
        struct frame *frame = &known->frames[i];
        *frame = frames[i];
        frame->module = binary->path;
        frame->address = address;
        frame->inlined = i + 1 < count;
        frame->own = !binary->is_system && origin_is_own(frame);
    }
    HASH_REPLACE_BYHASHVALUE(hh, binary->places, address, sizeof address, hash_address(address),
                             known, replaced);
    free(replaced);
    return known;
}

struct symbols *symbols_open(const char *run_folder)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->nowhere = symbols_binary(symbols, NULL, NULL, 0);
    symbols->nowhere->is_opened = true;
    if (run_folder)
        store_load(symbols, run_folder);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    for (struct binary *binary = symbols->binaries; binary; binary = binary->hh.next) {
        TABLE_CLEAR(binary->places, free);
        TABLE_CLEAR(binary->tails, free);
        binary_close(binary);
    }
    TABLE_CLEAR(symbols->binaries, free);
    for (size_t i = 0; i < symbols->offered_count; i++)
        elf_file_close(symbols->offered[i]);
    free(symbols->offered);
    sources_clear(symbols);
    TABLE_CLEAR(symbols->strings, free);
    free(symbols);
}

void symbols_want_system_lines(struct symbols *symbols)
{
    symbols->wants_system_lines = true;
}

static struct binary *find_binary(struct symbols *symbols, const struct binary_key *key,
                                  const char *path, int64_t ran_unix_ns)
{
    struct binary *binary;
    HASH_FIND(hh, symbols->binaries, key, sizeof *key, binary);
    if (!binary) {
        binary = xcalloc(1, sizeof *binary);
        memcpy(&binary->key, key, sizeof *key);
        binary->path = symbols_string(symbols, path);
        binary->is_system = path && origin_is_system_module(path);
        HASH_ADD(hh, symbols->binaries, key, sizeof *key, binary);
    }
    if (!binary->ran_unix_ns)
        binary->ran_unix_ns = ran_unix_ns;
    return binary;
}

struct binary *symbols_binary(struct symbols *symbols, const char *path, const char *build_id,
                              int64_t ran_unix_ns)
{
    struct binary_key key;
    memset(&key, 0, sizeof key); /* its padding is hashed too */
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

/* What was stored without lines stands, unless the binary can now do better. */
static void improve(struct symbols *symbols, struct binary *binary, struct known_place **known)
{
    (*known)->provisional = false;
    if (binary->is_system && !symbols->wants_system_lines)
        return;
    struct frame frames[DEEPEST_INLINING];
    if (binary_open(symbols, binary) && binary_has_lines(binary)) {
        size_t count = binary_resolve(symbols, binary, (*known)->address, frames);
        *known = cache_place(binary, (*known)->address, frames, count);
    }
}

const struct place *symbols_at(struct symbols *symbols, struct binary *binary, uint64_t address)
{
    binary = binary ? binary : symbols->nowhere;
    struct known_place *known;
    HASH_FIND_BYHASHVALUE(hh, binary->places, &address, sizeof address, hash_address(address),
                          known);
    if (known && known->provisional)
        improve(symbols, binary, &known);
    if (known)
        return &known->place;
    struct frame frames[DEEPEST_INLINING];
    frames[0] = (struct frame){0};
    size_t count =
        binary_open(symbols, binary) ? binary_resolve(symbols, binary, address, frames) : 1;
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

const struct place *symbols_in_view(struct symbols *symbols, const struct view *view, uint64_t code)
{
    const struct module_record *module = VIEW_GET(view, module, code_module(code));
    return symbols_at(symbols, module ? binary_in_view(symbols, view, module) : NULL,
                      code_offset(code));
}

const char *cache_owned(struct symbols *symbols, char *text)
{
    const char *cached = symbols_string(symbols, text);
    free(text);
    return cached;
}

struct frame symbols_frame(struct symbols *symbols, const char *symbol, const char *file, int line,
                           const char *module)
{
    struct frame frame = {.file = symbols_string(symbols, file),
                          .line = file && line > 0 ? line : 0,
                          .module = symbols_string(symbols, module)};
    if (symbol && *symbol) {
        struct string *name = cache_string_entry(symbols_string(symbols, symbol));
        if (!name->in_full) {
            name->in_full = cache_owned(symbols, name_in_full(symbol));
            name->in_short = cache_owned(symbols, name_in_short(symbol));
        }
        frame.function = name->in_short;
        frame.signature = name->in_full;
    }
    frame.own = origin_is_own(&frame);
    return frame;
}
