/* dbx's commands in gdb's words. Those that the two share need no entry. */
#include "launch/debugger/control.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Split off the first word of *TEXT. */
static char *take_word(char **text, const char *separators)
{
    char *word = *text + strspn(*text, separators), *end = word + strcspn(word, separators);
    *text = *end ? end + 1 : end;
    *end = '\0';
    *text = text_trim(*text);
    return word;
}

static bool begins_with_word(const char *text, const char *const *words)
{
    size_t length = strcspn(text, " \t,");
    for (; *words; words++)
        if (strlen(*words) == length && strncasecmp(text, *words, length) == 0)
            return true;
    return false;
}

/* "FPE", "sigfpe" or "8". Returns 0 for no signal. */
static int parse_signal(const char *word)
{
    int64_t given = 0;
    text_to_integer(word, &given);
    for (int number = 1; number <= SIGSYS; number++) {
        struct figure name = signal_name(number);
        if (text_starts_with(name.text, "SIG") &&
            (number == given || strcasecmp(word, name.text) == 0 ||
             strcasecmp(word, name.text + strlen("SIG")) == 0))
            return number;
    }
    return 0;
}

static int handle_signals(char *rest, const char *action, FILE *out, struct error *err)
{
    if (!*rest)
        return error_set(err, "name a signal, as in 'catch FPE'");
    while (*rest) {
        const char *word = take_word(&rest, " \t,");
        int number = parse_signal(word);
        if (!number)
            return error_set(err, "'%s' is not a signal", word);
        fprintf(out, "handle %s %s\n", signal_name(number).text, action);
    }
    return 1;
}

static int translate_catch(char *rest, FILE *out, struct error *err)
{
    static const char *const gdb_events[] = {"assert",   "catch",  "exception", "exec",   "fork",
                                             "handlers", "load",   "rethrow",   "signal", "syscall",
                                             "throw",    "unload", "vfork",     NULL};
    return begins_with_word(rest, gdb_events) ? 0
                                              : handle_signals(rest, "stop print pass", out, err);
}

/* gdb's own takes a breakpoint and a count. */
static int translate_ignore(char *rest, FILE *out, struct error *err)
{
    bool is_gdbs = (isdigit((unsigned char)*rest) || *rest == '$') && strpbrk(rest, " \t");
    return is_gdbs ? 0 : handle_signals(rest, "nostop noprint pass", out, err);
}

/* "file.c":12 if i > 3 */
static void put_place(FILE *out, char *place)
{
    char *close = *place == '"' ? strchr(place + 1, '"') : NULL;
    if (close)
        *place = *close = '\'';
    /* Oracle's dbx writes the condition with a dash. */
    char *condition = strstr(place, " -if ");
    if (condition)
        condition[1] = ' ';
    fprintf(out, "%s\n", place);
}

static int translate_stop(char *rest, FILE *out, struct error *err)
{
    static const char *const places[] = {"in", "at", NULL}, *const changes[] = {"change", NULL};
    bool at_place = begins_with_word(rest, places), on_change = begins_with_word(rest, changes);
    if (at_place || on_change)
        take_word(&rest, " \t");
    if (!*rest || (!at_place && !on_change && strpbrk(rest, " \t")))
        return error_set(err,
                         "write 'stop in FUNCTION', 'stop at \"FILE\":LINE' or 'stop VARIABLE'");
    fputs(at_place ? "break " : "watch ", out);
    put_place(out, rest);
    return 1;
}

/* To dbx, a comma lists several things to print. */
static int translate_print(char *rest, FILE *out, struct error *err)
{
    (void)err;
    if (!strchr(rest, ',') || strpbrk(rest, "<\\") || *rest == '/' || *rest == '-')
        return 0;
    int depth = 0;
    char quote = 0;
    fputs("print ", out);
    for (; *rest; rest++) {
        if (*rest == quote || (!quote && strchr("\"'", *rest)))
            quote = quote ? 0 : *rest;
        else if (!quote)
            depth += !!strchr("([{", *rest) - !!strchr(")]}", *rest);
        if (*rest == ',' && !quote && !depth) {
            fputs("\nprint ", out);
            rest += strspn(rest + 1, " \t");
        } else {
            fputc(*rest, out);
        }
    }
    fputc('\n', out);
    return 1;
}

/* gdb's own writes memory to a file, and always has arguments. */
static int translate_dump(char *rest, FILE *out, struct error *err)
{
    (void)err;
    if (*rest && strcmp(rest, ".") != 0)
        return 0;
    fputs(*rest ? "backtrace full\n" : "info args\ninfo locals\n", out);
    return 1;
}

/* gdb's own loads another program, which a rank cannot do. */
static int translate_file(char *rest, FILE *out, struct error *err)
{
    if (!strchr(basename(rest), '.'))
        return error_set(err, "'file' takes a source file; name the program on the command line");
    fprintf(out, "list %s:1,1\n", rest);
    return 1;
}

static int translate_step(char *rest, FILE *out, struct error *err)
{
    (void)err;
    return strcasecmp(rest, "up") == 0 && fputs("finish\n", out) >= 0;
}

static const struct translation {
    const char *word;
    int (*translate)(char *rest, FILE *out, struct error *err);
    const char *renamed; /* where that is all it takes */
} translations[] = {
    {"catch", translate_catch, NULL},      {"ignore", translate_ignore, NULL},
    {"stop", translate_stop, NULL},        {"print", translate_print, NULL},
    {"dump", translate_dump, NULL},        {"file", translate_file, NULL},
    {"step", translate_step, NULL},        {"cont", NULL, "continue"},
    {"assign", NULL, "set variable"},      {"status", NULL, "info breakpoints"},
    {"func", NULL, "frame function"},      {"threads", NULL, "info threads"},
    {"registers", NULL, "info registers"}, {"use", NULL, "directory"},
};

int dbx_translate(const char *word, char *rest, char **gdb, struct error *err)
{
    const struct translation *found = translations;
    while (strcmp(found->word, word) != 0)
        if (++found == translations + COUNT_OF(translations))
            return 0;
    if (found->renamed) {
        *gdb = xasprintf("%s%s%s\n", found->renamed, *rest ? " " : "", rest);
        return 1;
    }
    size_t size;
    FILE *out = open_memstream(gdb, &size);
    if (!out)
        return error_system(err, "%s", word);
    int result = found->translate(rest, out, err);
    fclose(out);
    if (result <= 0) {
        free(*gdb);
        *gdb = NULL;
    }
    return result;
}
