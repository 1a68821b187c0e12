#include "analysis/symbols/cache.h"

#include "analysis/symbols/names.h"
#include "analysis/symbols/origin.h"
#include "common/memory.h"

struct string *cache_string_entry(const char *cached)
{
    return (struct string *)(cached - offsetof(struct string, text));
}

const char *symbols_string(struct symbols *symbols, const char *text)
{
    if (!text)
        return NULL;
    void **slot = map_named_slot(&symbols->strings, text);
    struct string *string = *slot;
    if (!string) {
        size_t size = strlen(text) + 1;
        *slot = string = xcalloc(1, sizeof *string + size);
        string->id = symbols->strings.count;
        memcpy(string->text, text, size);
    }
    return string->text;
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

struct known_place *cache_place(struct binary *binary, uint64_t address, const struct frame *frames,
                                size_t count)
{
    struct known_place *known = xcalloc(1, sizeof *known + count * sizeof *frames);
    known->binary = binary;
    known->address = address;
    known->place = (struct place){known->frames, count};
    for (size_t i = 0; i < count; i++) {
        struct frame *frame = &known->frames[i];
        *frame = frames[i];
        frame->python = binary->is_python;
        frame->module = frame->python ? frame->file : binary->path;
        frame->address = frame->python ? 0 : address;
        frame->inlined = i + 1 < count;
        frame->own = !binary->is_system && origin_is_own(frame);
    }
    void **slot = map_slot(&binary->places, address, 0);
    free(*slot);
    return *slot = known;
}
