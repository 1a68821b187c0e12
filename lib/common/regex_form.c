#include "common/regex_form.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

/* The C library makes a copy of whatever is repeated. */
enum { LARGEST_EXPANSION = 5000 };

struct translation {
    struct regex_form *pattern;
    const char *at;
    FILE *out;
    int opened, depth;
    int capture_depth; /* of the outermost open group that captures, or 0 */
    double size[REGEX_MOST_GROUPS + 1], last_size; /* of each open group, and of the last item */
    bool repeated;                                 /* the last item has a quantifier already */
    bool has_choice;                               /* there is a | outside all groups */
    char run[REGEX_NEEDLE_SIZE];
    struct error *err;
};

static void end_run(struct translation *t)
{
    if (strlen(t->run) > strlen(t->pattern->needle))
        memcpy(t->pattern->needle, t->run, sizeof t->run);
    memset(t->run, 0, sizeof t->run);
}

static void add_item(struct translation *t, double size)
{
    t->size[t->depth] += t->last_size = size;
    t->repeated = false;
}

static void put_literal(struct translation *t, char c)
{
    fprintf(t->out, "%s%c", strchr("\\.[{()*+?^$|", c) ? "\\" : "", c);
    t->pattern->line_breaks += c == '\n';
    add_item(t, 1);
    if (t->depth || c == '\n' || (*t->at && strchr("*?{", *t->at)) ||
        strlen(t->run) + 1 == sizeof t->run)
        end_run(t);
    else
        t->run[strlen(t->run)] = c;
}

static bool is_in_class(char class, int c)
{
    bool is = tolower(class) == 'd'   ? isdigit(c)
              : tolower(class) == 's' ? isspace(c)
                                      : isalnum(c) || c == '_';
    return is != (isupper(class) != 0);
}

static void add_class(bool *set, char class)
{
    for (int c = 1; c <= UCHAR_MAX; c++)
        set[c] |= is_in_class(class, c);
}

/* POSIX has no escapes in a set, and gives ], ^, [ and - a meaning by their places. */
static void put_set(struct translation *t, const bool *set, bool negated)
{
    static const char SPECIAL[] = "][^-";
    /* This byte stands for no character of its own, and keeps a ^ from coming first. */
    fprintf(t->out, "[%s%s\1", negated ? "^" : "", set[']'] ? "]" : "");
    for (int c = 2; c <= UCHAR_MAX; c++)
        if (set[c] && !strchr(SPECIAL, c))
            putc(c, t->out);
    for (const char *c = SPECIAL + 1; *c; c++)
        if (set[(unsigned char)*c])
            putc(*c, t->out);
    putc(']', t->out);
    add_item(t, 1);
    end_run(t);
}

/* The character that the escape at t->at, after its backslash, stands for; or -1. */
static int read_escape(struct translation *t)
{
    unsigned char c = *t->at;
    if (!c)
        return error_set(t->err, "it ends in a backslash");
    t->at++;
    if (strchr("ntr", c))
        return c == 'n' ? '\n' : c == 't' ? '\t' : '\r';
    return isalnum(c) ? error_set(t->err, "\\%c is not supported", c) : c;
}

static int read_named_class(struct translation *t, bool *set)
{
    static const struct {
        const char *name;
        int (*has)(int);
    } classes[] = {{"[:alnum:]", isalnum}, {"[:alpha:]", isalpha},  {"[:blank:]", isblank},
                   {"[:digit:]", isdigit}, {"[:graph:]", isgraph},  {"[:lower:]", islower},
                   {"[:print:]", isprint}, {"[:punct:]", ispunct},  {"[:space:]", isspace},
                   {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit}};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (text_starts_with(t->at, classes[i].name)) {
            for (int c = 1; c <= UCHAR_MAX; c++)
                set[c] |= classes[i].has(c) != 0;
            t->at += strlen(classes[i].name);
            return 0;
        }
    return error_set(t->err, "it has a [:class:] that is not known");
}

static bool is_at_class(const struct translation *t)
{
    return *t->at == '\\' && t->at[1] && strchr("dDsSwW", t->at[1]);
}

static int read_member(struct translation *t)
{
    return *t->at++ == '\\' ? read_escape(t) : (unsigned char)t->at[-1];
}

static int read_range(struct translation *t, bool *set)
{
    int first = read_member(t), last = first;
    if (first >= 0 && *t->at == '-' && t->at[1] && t->at[1] != ']') {
        t->at++;
        if (is_at_class(t))
            set['-'] = true;
        else
            last = read_member(t);
    }
    if (first < 0 || last < 0)
        return -1;
    if (last < first)
        return error_set(t->err, "the range %c-%c runs backwards; put a plain - last", first, last);
    while (first <= last)
        set[first++] = true;
    return 0;
}

static int translate_set(struct translation *t)
{
    bool set[UCHAR_MAX + 1] = {0}, negated = *t->at == '^';
    t->at += negated;
    for (const char *start = t->at; *t->at != ']' || t->at == start;) {
        if (!*t->at)
            return error_set(t->err, "a [ is never closed");
        if (is_at_class(t)) {
            add_class(set, t->at[1]);
            t->at += 2;
        } else if ((text_starts_with(t->at, "[:") ? read_named_class : read_range)(t, set) < 0) {
            return -1;
        }
    }
    t->at++;
    put_set(t, set, negated);
    return 0;
}

static int translate_escape(struct translation *t)
{
    if (*t->at && strchr("dDsSwW", *t->at)) {
        bool set[UCHAR_MAX + 1] = {0};
        add_class(set, *t->at++);
        put_set(t, set, false);
    } else if (*t->at == 'b' || *t->at == 'B') {
        fprintf(t->out, "\\%c", *t->at++);
        t->last_size = 0;
        end_run(t);
    } else {
        int c = read_escape(t);
        if (c < 0)
            return -1;
        put_literal(t, (char)c);
    }
    return 0;
}

static int open_group(struct translation *t)
{
    bool captures = !text_starts_with(t->at, "?:");
    bool is_named = text_starts_with(t->at, "?P<") ||
                    (text_starts_with(t->at, "?<") && isalpha((unsigned char)t->at[2]));
    if (!captures)
        t->at += strlen("?:");
    else if (is_named && strchr(t->at, '>'))
        t->at = strchr(t->at, '>') + 1;
    else if (*t->at == '?')
        return error_set(
            t->err, "(%.2s is not supported; match that text, and put ( ) around the value", t->at);
    if (++t->opened > REGEX_MOST_GROUPS)
        return error_set(t->err, "it has more than %d groups", REGEX_MOST_GROUPS);
    if (captures)
        t->pattern->posix_group[++t->pattern->groups] = t->opened;
    t->size[++t->depth] = 1;
    if (captures && !t->capture_depth) {
        t->capture_depth = t->depth;
        t->pattern->outer_groups++;
    }
    t->last_size = 0;
    putc('(', t->out);
    end_run(t);
    return 0;
}

static int close_group(struct translation *t)
{
    if (!t->depth)
        return error_set(t->err, "a ) has no matching (; write \\) for the character itself");
    putc(')', t->out);
    if (t->depth == t->capture_depth)
        t->capture_depth = 0;
    add_item(t, t->size[t->depth--]);
    return 0;
}

/* The length of "{2}", "{2,}" or "{2,5}" at TEXT, or 0. Any other brace is text. */
static size_t count_length(const char *text)
{
    size_t length = 1 + strspn(text + 1, "0123456789,");
    return *text == '{' && length > 1 && text[length] == '}' ? length + 1 : 0;
}

static int translate_quantifier(struct translation *t, const char *start)
{
    size_t length = MAX(1, count_length(start));
    const char *comma = memchr(start, ',', length);
    double copies = *start == '+' ? 2 : 1;
    if (length > 1)
        copies = 1 + MAX(strtod(start + 1, NULL), comma ? strtod(comma + 1, NULL) : 0);
    if (t->repeated && *start == '?')
        return error_set(t->err, "lazy repeats such as *? are not supported; exclude characters "
                                 "instead, as in [^=]* or \\D*");
    if (t->repeated || t->last_size == 0)
        return error_set(t->err, "%.*s has nothing to repeat; write \\%c for the character itself",
                         (int)length, start, *start);
    t->size[t->depth] += t->last_size * (copies - 1);
    t->repeated = true;
    fprintf(t->out, "%.*s", (int)length, start);
    t->at = start + length;
    end_run(t);
    return 0;
}

static int translate_one(struct translation *t)
{
    char c = *t->at++;
    if (strchr("*+?", c) || count_length(t->at - 1))
        return translate_quantifier(t, t->at - 1);
    if (strchr("\\[()", c))
        return c == '\\'  ? translate_escape(t)
               : c == '[' ? translate_set(t)
               : c == '(' ? open_group(t)
                          : close_group(t);
    if (!strchr(".^$|", c)) {
        put_literal(t, c);
        return 0;
    }
    putc(c, t->out);
    add_item(t, c == '.');
    t->has_choice |= c == '|' && !t->depth;
    end_run(t);
    return 0;
}

static int translate(struct translation *t)
{
    while (*t->at)
        if (translate_one(t) < 0)
            return -1;
    end_run(t);
    if (t->has_choice)
        *t->pattern->needle = '\0';
    if (t->depth)
        return error_set(t->err, "a ( is never closed; write \\( for the character itself");
    return t->size[0] > LARGEST_EXPANSION ? error_set(t->err, "its repeat counts make it too large")
                                          : 0;
}

int regex_translate(const char *text, struct regex_form *result, struct error *err)
{
    size_t size;
    *result = (struct regex_form){0};
    struct translation t = {
        .pattern = result, .at = text, .out = open_memstream(&result->posix, &size), .err = err};
    if (!t.out)
        abort();
    int status = translate(&t);
    fclose(t.out);
    return status;
}
