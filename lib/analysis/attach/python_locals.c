/* A thread's Python stack for gdb's log, in the form of `backtrace full`. */
#include "analysis/attach/attach.h"

#include "analysis/attach/modules.h"
#include "analysis/attach/python.h"
#include "common/cpython/origin.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_FRAMES = 64, MOST_LOCALS = 64, LONGEST_TEXT = 64, WORD = sizeof(uintptr_t) };

static void print_int(FILE *out, const struct cpython_reader *reader, uintptr_t object)
{
    enum { DIGIT_BITS = 30, SIGN_BITS = 3, NEGATIVE = 2 };
    const struct cpython_layout *layout = &reader->python->layout;
    int64_t size = (int64_t)CPYTHON_WORD(reader, object, object_size), value = 0;
    bool is_negative = layout->minor < 12 ? size < 0 : (size & 3) == NEGATIVE;
    uint64_t digits = layout->minor >= 12 ? (uint64_t)size >> SIGN_BITS
                      : is_negative       ? -(uint64_t)size
                                          : (uint64_t)size;
    if (digits > 2) {
        fputs("a large int", out);
        return;
    }
    while (digits--)
        value = value << DIGIT_BITS |
                (int64_t)cpython_field(reader, object, layout->object_size + WORD + 4 * digits, 4);
    fprintf(out, "%" PRId64, is_negative ? -value : value);
}

static void print_float(FILE *out, const struct cpython_reader *reader, uintptr_t object)
{
    uintptr_t bits = CPYTHON_WORD(reader, object, object_size);
    double value;
    char text[32];
    memcpy(&value, &bits, sizeof value);
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    fprintf(out, "%s%s", text, text[strspn(text, "-0123456789")] ? "" : ".0");
}

static void print_text(FILE *out, const char *text)
{
    for (; *text; text++)
        putc((unsigned char)*text < ' ' ? ' ' : *text, out);
}

struct type_name {
    char text[LONGEST_TEXT];
};

static struct type_name type_of(const struct cpython_reader *reader, uintptr_t object)
{
    struct type_name type = {""};
    uintptr_t name = CPYTHON_WORD(reader, CPYTHON_WORD(reader, object, object_type), type_name);
    for (size_t i = 0;
         i + 1 < sizeof type.text && (type.text[i] = (char)cpython_field(reader, name, i, 1));)
        i++;
    return type;
}

/* An array begins with its data, the number of its dimensions, and their sizes. */
static void print_array(FILE *out, const struct cpython_reader *reader, uintptr_t object)
{
    enum { MOST_DIMENSIONS = 64 };
    size_t start = reader->python->layout.object_size;
    uintptr_t count = cpython_field(reader, object, start + WORD, sizeof(int));
    uintptr_t sizes = cpython_field(reader, object, start + WORD + WORD, WORD);
    fputs("numpy.ndarray", out);
    for (size_t i = 0; i < count && i < MOST_DIMENSIONS; i++)
        fprintf(out, " %s %" PRIuPTR, i ? "x" : "of", cpython_field(reader, sizes, i * WORD, WORD));
}

/* With no angle brackets, in which gdb puts what it could not read. */
static void print_value(FILE *out, const struct cpython_reader *reader, uintptr_t object)
{
    struct type_name name = type_of(reader, object);
    const char *type = name.text;
    char text[LONGEST_TEXT];
    uintptr_t size = CPYTHON_WORD(reader, object, object_size);
    if (strcmp(type, "int") == 0) {
        print_int(out, reader, object);
    } else if (strcmp(type, "float") == 0 || strcmp(type, "numpy.float64") == 0) {
        print_float(out, reader, object);
    } else if (strcmp(type, "bool") == 0) {
        fputs(size >> (reader->python->layout.minor < 12 ? 0 : 3) ? "True" : "False", out);
    } else if (strcmp(type, "NoneType") == 0) {
        fputs("None", out);
    } else if (strcmp(type, "numpy.ndarray") == 0) {
        print_array(out, reader, object);
    } else if (strcmp(type, "list") == 0 || strcmp(type, "tuple") == 0 ||
               strcmp(type, "dict") == 0) {
        fprintf(out, "%s of %" PRIuPTR, type, size);
    } else if (strcmp(type, "str") == 0 && cpython_string(reader, object, text, sizeof text)) {
        putc('\'', out);
        print_text(out, text);
        fputs(size < sizeof text ? "'" : "'...", out);
    } else {
        print_text(out, type);
        fputs(" object", out);
    }
}

static void print_variable(FILE *out, const struct cpython_reader *reader, const char *name,
                           uintptr_t value)
{
    fputs("        ", out);
    print_text(out, name);
    fputs(" = ", out);
    print_value(out, reader, value);
    putc('\n', out);
}

static void print_locals(FILE *out, const struct cpython_reader *reader,
                         const struct cpython_frame *frame)
{
    enum { TAG_BITS = 3 };
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t names = CPYTHON_WORD(reader, frame->code, code_locals);
    uintptr_t count = CPYTHON_WORD(reader, names, object_size);
    for (size_t i = 0; i < count && i < MOST_LOCALS; i++) {
        char name[LONGEST_TEXT];
        uintptr_t value =
            cpython_field(reader, frame->address, layout->frame_locals + i * WORD, WORD) &
            ~(uintptr_t)TAG_BITS;
        /* A variable that an inner function uses too. */
        if (strcmp(type_of(reader, value).text, "cell") == 0)
            value = CPYTHON_WORD(reader, value, object_size);
        if (value && cpython_string(
                         reader, cpython_field(reader, names, layout->tuple_items + i * WORD, WORD),
                         name, sizeof name))
            print_variable(out, reader, name, value);
    }
}

/* Each ends in a key and a value. */
struct dict_entries {
    uintptr_t first;
    size_t count, size;
};

/* A header is followed by a hash table, and then by the entries in the order of their making. */
static struct dict_entries entries_of(const struct cpython_reader *reader, uintptr_t dict)
{
    enum { OLD_SLOTS_AT = 8, OLD_HEADER = 40, LOG_BYTES_AT = 9, KIND_AT = 10, HEADER = 32 };
    uintptr_t keys = CPYTHON_WORD(reader, dict, dict_keys);
    bool is_old = reader->python->layout.minor < 11;
    size_t header = is_old ? OLD_HEADER : HEADER,
           slots = cpython_field(reader, keys, OLD_SLOTS_AT, WORD);
    size_t table = is_old ? slots * (slots <= UINT8_MAX    ? 1
                                     : slots <= UINT16_MAX ? 2
                                                           : 4)
                          : (size_t)1 << cpython_field(reader, keys, LOG_BYTES_AT, 1) % 64;
    bool has_hashes = is_old || !cpython_field(reader, keys, KIND_AT, 1);
    return (struct dict_entries){keys + header + table,
                                 cpython_field(reader, keys, header - WORD, WORD),
                                 (size_t)(has_hashes ? 3 : 2) * WORD};
}

static bool is_definition(const char *type)
{
    static const char *const types[] = {"module", "type", "ABCMeta", "numpy.ufunc"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return strstr(type, "function") || strstr(type, "Function");
}

/* The variables of code that is in no function. `from numpy import *` adds hundreds, so the newest
 * are taken. */
static void print_globals(FILE *out, const struct cpython_reader *reader,
                          const struct cpython_frame *frame)
{
    enum { MOST_ENTRIES = 4096 };
    struct dict_entries entries =
        entries_of(reader, CPYTHON_WORD(reader, frame->address, frame_globals));
    struct global {
        char name[LONGEST_TEXT];
        uintptr_t value;
    } found[MOST_LOCALS];
    size_t count = 0;
    for (size_t i = entries.count; i && entries.count - i < MOST_ENTRIES && count < MOST_LOCALS;
         i--) {
        struct global *global = &found[count];
        uintptr_t key = cpython_field(reader, entries.first, i * entries.size - WORD - WORD, WORD);
        global->value = cpython_field(reader, entries.first, i * entries.size - WORD, WORD);
        count += global->value && strcmp(type_of(reader, key).text, "str") == 0 &&
                 cpython_string(reader, key, global->name, sizeof global->name) &&
                 !text_starts_with(global->name, "__") &&
                 !is_definition(type_of(reader, global->value).text);
    }
    while (count--)
        print_variable(out, reader, found[count].name, found[count].value);
}

static void print_stack(FILE *out, const struct cpython_reader *reader, uintptr_t pthread)
{
    struct cpython_cursor cursor =
        cpython_begin(reader, cpython_find_thread(reader, pthread, pthread + 1));
    struct cpython_frame frame;
    struct cpython_line line;
    bool has_locals = false;
    for (int number = 0; number < MOST_FRAMES && cpython_next(reader, &cursor, &frame);) {
        if (!cpython_describe(reader, &frame, &line))
            continue;
        fprintf(out, "%s#%-2d %s () at ", number ? "" : "\nPython:\n", number, line.function);
        print_text(out, line.file);
        fprintf(out, ":%d\n", line.line);
        bool is_users = cpython_origin(line.file, line.function) == CPYTHON_USER;
        if (!number++ || (is_users && !has_locals))
            (strcmp(line.function, "<module>") == 0 ? print_globals : print_locals)(out, reader,
                                                                                    &frame);
        has_locals |= is_users;
    }
}

void attach_print_python(FILE *out, FILE *from_gdb)
{
    char text[1024] = "";
    (void)!fread(text, 1, sizeof text - 1, from_gdb);
    const char *thread = strstr(text, "(Thread 0x"), *lwp = strstr(text, "(LWP ");
    if (!thread || !lwp)
        return;
    int32_t tid = (int32_t)strtol(lwp + strlen("(LWP "), NULL, 10);
    struct remote_python remote;
    Dwfl *dwfl = dwfl_begin(&modules_of_process);
    if (dwfl && dwfl_linux_proc_report(dwfl, tid) == 0 && dwfl_report_end(dwfl, NULL, NULL) == 0 &&
        remote_python_open(&remote, dwfl, tid)) {
        print_stack(out, &remote.reader, strtoull(thread + strlen("(Thread "), NULL, 16));
        remote_python_close(&remote);
    }
    dwfl_end(dwfl);
}
