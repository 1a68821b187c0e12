/* Lines of Python, and what only a script's text can tell of them. Indentation is mostly enough. */
#include "analysis/symbols/cache.h"

#include "analysis/symbols/origin.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/records_python.h"

#include <ctype.h>

enum { FURTHEST_BLOCK = 2000 };

static bool is_name_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter & 0x80;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_name_letter(text[length]))
        length++;
    return length;
}

/* What follows KEYWORD at the start of the statement TEXT, or NULL. */
static const char *after_keyword(const char *text, const char *keyword)
{
    text += strspn(text, " \t");
    text += text_starts_with(text, "async ") ? strlen("async ") : 0;
    if (!text_starts_with(text, keyword) || is_name_letter(text[strlen(keyword)]))
        return NULL;
    text += strlen(keyword);
    return text + strspn(text, " \t");
}

struct block_search {
    struct symbols *symbols;
    const struct frame *frame;
    int offset;    /* of the line last looked at, from the frame's; start with 1 */
    size_t indent; /* start with SIZE_MAX */
};

/* The frame's own line, and then each that opens a block around it. */
static const char *next_opening(struct block_search *search)
{
    for (const char *text;
         search->indent && search->offset > -FURTHEST_BLOCK &&
         (text = symbols_source(search->symbols, search->frame, --search->offset));) {
        size_t indent = strspn(text, " \t");
        if (indent < search->indent && text[indent] && !strchr("#)]}", text[indent])) {
            search->indent = indent;
            return text;
        }
    }
    return NULL;
}

/* As Python 3.11 names it, with its class. Older ones leave that out. */
static const char *qualified_name(struct symbols *symbols, const struct frame *frame)
{
    struct block_search search = {symbols, frame, 1, SIZE_MAX};
    const char *name = frame->function, *text, *defined = NULL;
    if (name[name_length(name)])
        return name;
    while (!defined && (text = next_opening(&search)))
        defined = after_keyword(text, "def");
    if (!defined || name_length(defined) != strlen(name) || !text_starts_with(defined, name))
        return name;
    while ((text = next_opening(&search))) {
        const char *class = after_keyword(text, "class");
        const char *outer = class ? class : after_keyword(text, "def");
        if (outer)
            name = cache_owned(symbols, xasprintf("%.*s%s.%s", (int)name_length(outer), outer,
                                                  class ? "" : ".<locals>", name));
    }
    return name;
}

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
    frame.python = true;
    frame.module = frame.file;
    if (frame.line && origin_is_own(&frame))
        frame.function = qualified_name(symbols, &frame);
    frame.signature = frame.function;
    return &cache_place(binary, key, &frame, 1)->place;
}

const struct frame *symbols_python_loop(struct symbols *symbols, const struct frame *frame)
{
    struct block_search search = {symbols, frame, 1, SIZE_MAX};
    int line = 0;
    for (const char *text; frame->python && (text = next_opening(&search));) {
        if (after_keyword(text, "def") || after_keyword(text, "class"))
            break;
        if (after_keyword(text, "for") || after_keyword(text, "while") ||
            (!search.offset && memmem(text, strcspn(text, "#\"'"), " for ", strlen(" for "))))
            line = frame->line + search.offset;
    }
    if (!line)
        return NULL;
    /* So that the same loop is found once the script has been edited. */
    for (int offset = line - frame->line; offset < 0; offset++)
        source_keep(source_find(symbols, frame->file), frame->line + offset,
                    symbols_string(symbols, symbols_source(symbols, frame, offset)));
    return symbols_python(symbols, frame->function, frame->file, line, 0)->frames;
}

/* How surely the method NAME is what made an MPI call: 2 if mpi4py has one that is so named. */
static int likelihood(const char *name, size_t length)
{
    static const char *const endings[] = {"send",    "recv",    "probe",    "wait",     "waitall",
                                          "waitany", "barrier", "bcast",    "reduce",   "gather",
                                          "gatherv", "scatter", "scatterv", "alltoall", "alltoallv",
                                          "scan",    "fence"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (size <= length && strncasecmp(name + length - size, endings[i], size) == 0)
            return 2;
    }
    return 1;
}

static const char *past_string(const char *text)
{
    for (char quote = *text++; *text && *text != quote; text++)
        text += *text == '\\' && text[1];
    return text + !!*text;
}

const char *symbols_python_call(struct symbols *symbols, const struct frame *frame)
{
    const char *text = frame && frame->python ? symbols_source(symbols, frame, 0) : NULL;
    const char *best = NULL;
    int most = 0, calls = 0;
    while (text && *text && *text != '#') {
        const char *start = text, *method = NULL;
        while (is_name_letter(*text) || *text == '.')
            method = *text++ == '.' ? text : method;
        if (text == start) {
            text = strchr("\"'", *text) ? past_string(text) : text + 1;
            continue;
        }
        calls += *text == '(' && !text_starts_with(start, "print(");
        int score = *text == '(' && method ? likelihood(method, text - method) : 0;
        if (score && score >= most) {
            start += *start == '.';
            const char *name = cache_owned(symbols, xstrndup(start, text - start));
            best = score > most || name == best ? name : NULL;
            most = score;
        }
    }
    return most == 2 || calls == 1 ? best : NULL;
}
