/* RUN/symbols.txt: the names, lines and source text that a run refers to. Its first line is
 * "rankwise-symbols 1", and each other is a letter and fields, with tabs between them:
 *
 *   T text                                 the next string; they are numbered from 1, 0 is none
 *   B build-id path                        a binary; both are string numbers
 *   F function signature file line         a frame, innermost first, of the next address
 *   A address entry                        in hex, in the last binary
 *   C callee local address via...          tail calls between a call and its callee, in hex
 *   S file line text                       source text; the file and text are string numbers
 *
 * Lines with another letter are passed over. */
#include "analysis/symbols/cache.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/status/status.h"

#include <inttypes.h>

#define STORE_MAGIC "rankwise-symbols "
enum { STORE_VERSION = 1, LARGEST_STORE = 1 << 30 };

struct loader {
    struct symbols *symbols;
    const char **strings;
    size_t string_count;
    struct binary *binary;
    struct frame frames[DEEPEST_INLINING];
    size_t frame_count;
};

static int next_number(char **cursor)
{
    unsigned long number = strtoul(*cursor, cursor, 10);
    return number <= INT32_MAX ? (int)number : 0;
}

static const char *next_string(const struct loader *loader, char **cursor)
{
    size_t number = next_number(cursor);
    return number && number <= loader->string_count ? loader->strings[number - 1] : NULL;
}

static void load_binary(struct loader *loader, char *fields)
{
    const char *build_id = next_string(loader, &fields), *path = next_string(loader, &fields);
    loader->binary = path ? symbols_binary(loader->symbols, path, build_id, 0) : NULL;
    if (loader->binary)
        loader->binary->is_stored = true;
}

static void load_frame(struct loader *loader, char *fields)
{
    if (loader->frame_count == DEEPEST_INLINING)
        return;
    struct frame *frame = &loader->frames[loader->frame_count++];
    frame->function = next_string(loader, &fields);
    frame->signature = next_string(loader, &fields);
    frame->file = next_string(loader, &fields);
    frame->line = frame->file ? next_number(&fields) : 0;
    if (!frame->function || !frame->signature)
        frame->function = frame->signature = NULL;
}

static void load_address(struct loader *loader, char *fields)
{
    uint64_t address = strtoull(fields, &fields, 16);
    loader->frames[0].entry = strtoull(fields, NULL, 16);
    if (loader->binary && loader->frame_count)
        cache_place(loader->binary, address, loader->frames, loader->frame_count)->provisional =
            !loader->frames[0].line;
    loader->frame_count = 0;
}

static void load_tail(struct loader *loader, char *fields)
{
    const char *callee = next_string(loader, &fields);
    bool is_local = next_number(&fields);
    if (!loader->binary)
        return;
    struct known_tail *known =
        tail_find(loader->binary, strtoull(fields, &fields, 16), callee, is_local);
    known->is_settled = true;
    for (uint64_t via;
         known->path.count < MOST_TAIL_CALLS && (via = strtoull(fields, &fields, 16));)
        known->path.addresses[known->path.count++] = via;
}

static void load_source(struct loader *loader, char *fields)
{
    const char *file = next_string(loader, &fields);
    int line = next_number(&fields);
    const char *text = next_string(loader, &fields);
    if (file && text)
        source_keep(source_find(loader->symbols, file), line, text);
}

static void load_line(struct loader *loader, char letter, char *fields)
{
    if (letter == 'T')
        *APPEND(loader->strings, loader->string_count) = symbols_string(loader->symbols, fields);
    else if (letter == 'B')
        load_binary(loader, fields);
    else if (letter == 'F')
        load_frame(loader, fields);
    else if (letter == 'A')
        load_address(loader, fields);
    else if (letter == 'C')
        load_tail(loader, fields);
    else if (letter == 'S')
        load_source(loader, fields);
}

void store_load(struct symbols *symbols, const char *run_folder)
{
    struct error ignored;
    size_t size;
    char *path = xasprintf("%s/" RUNFILE_SYMBOLS, run_folder);
    char *text = file_read(path, LARGEST_STORE, &size, &ignored), *cursor = text;
    free(path);
    /* Half a line, as a copy that was cut short ends in, would give a wrong address. */
    char *last_end = text ? strrchr(text, '\n') : NULL;
    if (last_end && text_starts_with(text, STORE_MAGIC)) {
        last_end[1] = '\0';
        long version = strtol(text_next_line(&cursor) + strlen(STORE_MAGIC), NULL, 10);
        symbols->store_is_newer = version > STORE_VERSION;
        struct loader loader = {.symbols = symbols};
        for (char *line; version == STORE_VERSION && (line = text_next_line(&cursor));)
            if (line[0] && line[1] == '\t')
                load_line(&loader, line[0], line + 2);
        free(loader.strings);
    }
    free(text);
}

struct saver {
    FILE *out;
    size_t string_count;
};

/* The number of a cached string, which is written out first if it has none. */
static size_t number_of(struct saver *saver, const char *cached)
{
    if (!cached)
        return 0;
    struct string *string = cache_string_entry(cached);
    if (!string->number) {
        string->number = ++saver->string_count;
        fprintf(saver->out, "T\t%.*s\n", (int)strcspn(cached, "\n"), cached);
    }
    return string->number;
}

static void save_binary(struct saver *saver, const struct binary *binary)
{
    size_t build_id = number_of(saver, binary->key.build_id), path = number_of(saver, binary->path);
    fprintf(saver->out, "B\t%zu\t%zu\n", build_id, path);
    for (uint32_t id = 0; id < binary->places.count; id++) {
        const struct known_place *known = binary->places.items[id];
        if (!known->frames[0].function && !known->frames[0].line && !known->frames[0].entry)
            continue;
        for (size_t i = 0; i < known->place.count; i++) {
            const struct frame *frame = &known->frames[i];
            size_t function = number_of(saver, frame->function);
            size_t signature = number_of(saver, frame->signature);
            size_t file = number_of(saver, frame->file);
            fprintf(saver->out, "F\t%zu\t%zu\t%zu\t%d\n", function, signature, file, frame->line);
        }
        fprintf(saver->out, "A\t%" PRIx64 "\t%" PRIx64 "\n", known->address,
                known->frames[0].entry);
    }
}

static void save_tails(struct saver *saver, const struct binary *binary)
{
    for (uint32_t id = 0; id < binary->tails.count; id++) {
        const struct known_tail *known = binary->tails.items[id];
        size_t callee = number_of(saver, known->key.callee);
        fprintf(saver->out, "C\t%zu\t%d\t%" PRIx64, callee, known->key.is_local,
                known->key.address);
        for (size_t i = 0; i < known->path.count; i++)
            fprintf(saver->out, "\t%" PRIx64, known->path.addresses[i]);
        putc('\n', saver->out);
    }
}

static void save_source(struct saver *saver, const struct source *source)
{
    for (uint32_t id = 0; id < source->kept.count; id++) {
        const struct source_line *line = source->kept.items[id];
        size_t file = number_of(saver, source->path), text = number_of(saver, line->text);
        fprintf(saver->out, "S\t%zu\t%d\t%zu\n", file, line->number, text);
    }
}

static void keep_sources_around(struct symbols *symbols, const struct place *place)
{
    for (const struct frame *frame = place->frames; frame < place->frames + place->count; frame++)
        for (int offset = -SOURCE_CONTEXT; frame->own && offset <= SOURCE_CONTEXT; offset++) {
            const char *text = symbols_source(symbols, frame, offset);
            if (text)
                source_keep(source_find(symbols, frame->file), frame->line + offset,
                            symbols_string(symbols, text));
        }
}

int symbols_save(struct symbols *symbols, const char *run_folder, struct error *err)
{
    if (symbols->store_is_newer)
        return 0;
    struct output output;
    if (record_open_file(&output, run_folder, RUNFILE_SYMBOLS, err) < 0)
        return -1;
    struct saver saver = {.out = output.stream};
    fprintf(saver.out, STORE_MAGIC "%d\n", STORE_VERSION);
    for (uint32_t id = 0; id < symbols->strings.count; id++)
        ((struct string *)symbols->strings.items[id])->number = 0;
    for (uint32_t id = 0; id < symbols->binaries.count; id++) {
        const struct binary *binary = symbols->binaries.items[id];
        if (!binary->path)
            continue;
        save_binary(&saver, binary);
        save_tails(&saver, binary);
        for (uint32_t place = 0; place < binary->places.count; place++)
            keep_sources_around(symbols, binary->places.items[place]);
    }
    for (uint32_t id = 0; id < symbols->sources.count; id++)
        save_source(&saver, symbols->sources.items[id]);
    return output_commit(&output, err);
}
