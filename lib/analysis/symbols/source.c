/* Source text, shown only while its lines are where they were when it was compiled. */
#include "analysis/symbols/cache.h"

#include "analysis/symbols/dwarf_index.h"
#include "analysis/symbols/elf_file.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/status/scripts.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 64 << 20 };

struct source *source_find(struct symbols *symbols, const char *cached_path)
{
    void **slot = map_slot(&symbols->sources, (uintptr_t)cached_path, 0);
    struct source *source = *slot;
    if (!source) {
        *slot = source = xcalloc(1, sizeof *source);
        source->path = cached_path;
    }
    return source;
}

void source_keep(struct source *source, int number, const char *cached_text)
{
    void **slot = map_slot(&source->kept, number, 0);
    struct source_line *line = *slot = *slot ? *slot : xcalloc(1, sizeof *line);
    *line = (struct source_line){number, cached_text};
}

void sources_clear(struct symbols *symbols)
{
    for (uint32_t id = 0; id < symbols->sources.count; id++) {
        struct source *source = symbols->sources.items[id];
        map_clear(&source->kept);
        free(source->lines);
        free(source->text);
    }
    map_clear(&symbols->sources);
}

struct binary *binary_of_frame(struct symbols *symbols, const struct frame *frame)
{
    for (uint32_t id = 0; frame->module && id < symbols->binaries.count; id++) {
        struct binary *binary = symbols->binaries.items[id];
        if (frame->python ? binary->is_python : binary->path == frame->module)
            return binary;
    }
    return NULL;
}

/* The latest that BINARY can have been compiled, or 0 if that is unknown. */
static int64_t built_unix_ns(struct symbols *symbols, struct binary *binary)
{
    int64_t ran = binary->ran_unix_ns;
    if (!binary_open(symbols, binary))
        return ran;
    int64_t written = elf_file_written_unix_ns(binary->file);
    return ran && ran < written ? ran : written;
}

static void split_lines(struct source *source)
{
    char *cursor = source->text;
    for (char *line; (line = text_next_line(&cursor));)
        *APPEND(source->lines, source->line_count) = line;
}

static bool read_copy(struct symbols *symbols, struct source *source)
{
    if (!symbols->scripts && symbols->run_folder)
        symbols->scripts = scripts_load(symbols->run_folder);
    const char *text = json_string_value(json_object_get(symbols->scripts, source->path));
    if (text) {
        source->text = xstrdup(text);
        split_lines(source);
    }
    return text;
}

static void read_source(struct symbols *symbols, struct source *source, const struct frame *frame)
{
    struct stat info;
    struct error ignored;
    struct binary *binary = binary_of_frame(symbols, frame);
    int64_t built_ns = binary ? built_unix_ns(symbols, binary) : 0;
    source->is_read = true;
    if (frame->python && read_copy(symbols, source))
        return;
    if (!built_ns || stat(source->path, &info) < 0 || !S_ISREG(info.st_mode) ||
        !(source->text = file_read_text(source->path, LARGEST_SOURCE, &ignored)))
        return;
    split_lines(source);

    if ((int64_t)info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec <= built_ns)
        return;
    /* A checkout or a copy makes a file newer too. */
    const struct source_text text = {source->path, source->lines, source->line_count};
    bool fits = binary->file && binary_has_lines(binary) &&
                dwarf_index_fits(binary->index, frame->address - binary->dwarf_bias, &text);
    source->trouble = fits ? TROUBLE_TOUCHED : TROUBLE_EDITED;
    if (!fits)
        source->line_count = 0;
}

const char *symbols_source(struct symbols *symbols, const struct frame *frame, int offset)
{
    int64_t wanted = (int64_t)frame->line + offset;
    if (!frame->file || !frame->line || wanted < 1 || wanted > INT32_MAX)
        return NULL;
    int number = (int)wanted;
    struct source *source = source_find(symbols, frame->file);
    const struct source_line *kept = map_find(&source->kept, number, 0);
    if (kept)
        return kept->text;
    if (!source->is_read)
        read_source(symbols, source, frame);
    source->is_wanted |= offset == 0;
    return (size_t)number <= source->line_count ? source->lines[number - 1] : NULL;
}
