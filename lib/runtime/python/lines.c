#include "runtime/python/lines.h"

#include "runtime/core/recorder.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINE_SLOTS = 1 << 16, TEXT_SLOTS = 1 << 15, KNOWN = 1 << 13, GENERATIONS = 1 << 12 };

struct module python_module = {.path = PYTHON_MODULE, .permanent = true};
struct interpreter interpreter;

/* Mapped only in a process that has Python. */
static struct {
    uint16_t line_slots[LINE_SLOTS];   /* ids, open-addressed by key */
    uint32_t text_slots[TEXT_SLOTS];   /* offsets, by hash; a clash only stores a text twice */
    char folder[CPYTHON_LONGEST_FILE]; /* where the process started */
    uint32_t generations[GENERATIONS];
    /* Threads race for an entry, so `check` holds the line too, and a torn one fits nothing. */
    struct known {
        uint64_t check, line;
    } known[KNOWN];
} * memory;

static uint64_t unrecorded;

union packed_line {
    struct python_line line;
    uint64_t bits;
};

const char *python_text(uint32_t offset)
{
    return (const char *)SEGMENT_RECORDS(recorder_segment, python_text) + offset;
}

static bool add_text(const char *text, uint32_t *offset)
{
    uint32_t *slot = &memory->text_slots[hash_text(0, text) % TEXT_SLOTS];
    *offset = *text ? __atomic_load_n(slot, __ATOMIC_ACQUIRE) : 0;
    if (strcmp(python_text(*offset), text) == 0)
        return true;
    uint32_t size = (uint32_t)strlen(text) + 1;
    char *copy = segment_add(recorder_segment, TABLE_python_text, size);
    if (!copy)
        return false;
    memcpy(copy, text, size);
    __atomic_store_n(slot, *offset = (uint32_t)(copy - python_text(0)), __ATOMIC_RELEASE);
    return true;
}

const struct python_line_record *python_line_find(uint64_t key)
{
    const struct python_line_record *records = SEGMENT_RECORDS(recorder_segment, python_line);
    for (uint64_t at = key;; at++) {
        uint16_t id = __atomic_load_n(&memory->line_slots[at % LINE_SLOTS], __ATOMIC_ACQUIRE);
        if (!id || records[id - 1].key == key)
            return id ? &records[id - 1] : NULL;
    }
}

static uint64_t add_record(struct python_line_record filled, uint64_t key)
{
    struct python_line_record *record = SEGMENT_ADD(recorder_segment, python_line);
    if (!record)
        return 0;
    filled.key = 0;
    *record = filled;
    __atomic_store_n(&record->key, key, __ATOMIC_RELEASE);
    uint16_t id = (uint16_t)SEGMENT_ID(recorder_segment, python_line, record), none = 0;
    for (uint64_t at = key;
         !__atomic_compare_exchange_n(&memory->line_slots[at % LINE_SLOTS], &none, id, false,
                                      __ATOMIC_RELEASE, __ATOMIC_RELAXED);
         at++)
        none = 0;
    return key;
}

static bool is_half_full(enum table table)
{
    return segment_count(recorder_segment, table) > segment_capacity(recorder_segment, table) / 2;
}

static bool exists(const char *file)
{
    int saved = errno;
    bool found = access(file, F_OK) == 0;
    errno = saved;
    return found;
}

/* `python -m` and runpy leave a script's path as it was typed. */
void python_line_locate(struct cpython_line *line)
{
    char *file = line->file;
    size_t length = strlen(file), start = strlen(memory->folder);
    if (!length || *file == '/' || *file == '<' || !start || start + length + 2 > sizeof line->file)
        return;
    memmove(file + start + 1, file, length + 1);
    memcpy(file, memory->folder, start);
    file[start] = '/';
    if (!exists(file))
        memmove(file, file + start + 1, length + 1);
}

uint64_t python_line_add(const char *file, const char *function, int32_t line)
{
    uint64_t key = python_line_key(file, function, line);
    if (python_line_find(key))
        return key;
    /* A program can generate code without end, and must leave room for its files. */
    enum cpython_origin origin = cpython_origin(file, function);
    if ((is_half_full(TABLE_python_line) || is_half_full(TABLE_python_text)) &&
        (origin == CPYTHON_GENERATED || (origin == CPYTHON_USER && !exists(file))))
        return unrecorded;
    struct python_line_record record = {.line = line};
    return add_text(file, &record.file) && add_text(function, &record.function) &&
                   add_record(record, key)
               ? key
               : unrecorded;
}

uint64_t python_line_add_site(uint64_t key, uint64_t native)
{
    /* Ranks number their modules differently, and the key must not show that. */
    uint32_t module = code_module(native);
    const char *path =
        module ? recorder_text(SEGMENT_RECORDS(recorder_segment, module)[module - 1].path) : "";
    uint64_t site = code_offset(hash_number(hash_text(key, path), code_offset(native)));
    const struct python_line_record *line = python_line_find(key);
    if (!line || python_line_find(site))
        return line ? site : 0;
    struct python_line_record record = *line;
    record.native = native;
    return add_record(record, site);
}

static uint32_t *generation_of(uintptr_t code)
{
    return &memory->generations[hash_number(0, code) % GENERATIONS];
}

void python_lines_forget(uintptr_t code)
{
    __atomic_fetch_add(generation_of(code), 1, __ATOMIC_RELAXED);
}

struct description {
    const struct cpython_reader *reader;
    const struct cpython_frame *frame;
    union packed_line result;
};

static void describe(void *argument)
{
    struct description *description = argument;
    struct cpython_line line;
    if (!cpython_describe(description->reader, description->frame, &line))
        return;
    python_line_locate(&line);
    description->result.line =
        (struct python_line){python_line_add(line.file, line.function, line.line),
                             cpython_origin(line.file, line.function),
                             cpython_is_importer(line.file), cpython_package(line.file)};
}

struct python_line python_line_of(const struct cpython_reader *reader,
                                  const struct cpython_frame *frame)
{
    if (!frame->code)
        return (struct python_line){0};
    uint64_t hash = hash_number(frame->code << 16, (uint64_t)frame->offset);
    struct known *known = &memory->known[hash % KNOWN];
    hash += __atomic_load_n(generation_of(frame->code), __ATOMIC_RELAXED);
    union packed_line found = {.bits = __atomic_load_n(&known->line, __ATOMIC_ACQUIRE)};
    if (LIKELY((__atomic_load_n(&known->check, __ATOMIC_RELAXED) ^ found.bits) == hash))
        return found.line;

    struct description description = {reader, frame, {.bits = 0}};
    if (reader->read)
        describe(&description);
    else
        recorder_on_own_stack(describe, &description);
    if (description.result.bits) {
        __atomic_store_n(&known->check, hash ^ description.result.bits, __ATOMIC_RELAXED);
        __atomic_store_n(&known->line, description.result.bits, __ATOMIC_RELEASE);
    }
    return description.result.line;
}

bool python_lines_begin(void)
{
    static const char build_id[] = "python"; /* PYTHON_BUILD_ID */
    struct segment *segment = recorder_segment;
    struct module_record *module = SEGMENT_ADD(segment, module);
    if (!module || !(memory = recorder_allocate(sizeof *memory)) ||
        !SEGMENT_ADD(segment, python_text))
        return false;
    syscall(SYS_getcwd, memory->folder, sizeof memory->folder);
    memcpy(module->build_id, build_id, module->build_id_size = sizeof build_id - 1);
    module->path = segment_add_text(segment, PYTHON_MODULE);
    python_module.id = SEGMENT_ID(segment, module, module);
    return (unrecorded = python_line_add("", PYTHON_UNRECORDED, 0));
}
