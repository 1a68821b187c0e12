/* gdb drops the rest of a file at its first error, and `where` after a clean run is one. So a file
 * is cut into its top-level commands, which gdb is given one by one. */
#include "launch/debugger/control.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wordexp.h>

enum { MOST_COMMANDS = 1000, DEEPEST = 64, LONGEST_LINE = 4096 };

/* Known without the tenth of a second that it takes to ask gdb. */
static const char *const common_words[] = {
    "backtrace", "break",  "bt",     "call",    "catch",  "commands", "condition", "cont",
    "continue",  "define", "delete", "display", "down",   "dump",     "echo",      "else",
    "end",       "finish", "frame",  "handle",  "if",     "ignore",   "info",      "kill",
    "list",      "next",   "print",  "printf",  "quit",   "run",      "set",       "silent",
    "start",     "step",   "stop",   "tbreak",  "thread", "until",    "up",        "watch",
    "where",     "while",  "x",      NULL};

struct parser {
    struct control *control;
    char *pending; /* the block so far */
    size_t pending_size;
    int line, depth, block_line;
    bool verbatim; /* inside text that is not gdb's language */
    bool quit;
    struct words defined;
};

#define IS_ONE_OF(word, ...) text_is_among(word, (const char *const[]){__VA_ARGS__, NULL})

static void emit(struct parser *parser, const char *text, size_t length)
{
    parser->pending = xreallocarray(parser->pending, parser->pending_size + length + 2, 1);
    memcpy(parser->pending + parser->pending_size, text, length);
    parser->pending_size += length;
    memcpy(parser->pending + parser->pending_size++, "\n", 2);
    if (parser->depth)
        return;
    *APPEND(parser->control->commands, parser->control->command_count) = parser->pending;
    parser->pending = NULL;
    parser->pending_size = 0;
}

static void emit_lines(struct parser *parser, char *lines)
{
    for (char *cursor = lines, *line; (line = text_next_line(&cursor));)
        if (*line)
            emit(parser, line, strlen(line));
    free(lines);
}

static size_t length_before_redirection(const char *text)
{
    char quote = 0;
    size_t at = 0;
    for (; text[at] && (quote || !strchr("<>", text[at])); at++)
        if (text[at] == quote || (!quote && strchr("\"'", text[at])))
            quote = quote ? 0 : text[at];
    bool names_stream = text[at] && at > 1 && isdigit((unsigned char)text[at - 1]) &&
                        isblank((unsigned char)text[at - 2]);
    return at - names_stream;
}

/* The ranks that run freely must get the same arguments, so they are taken out here. */
static int take_arguments(struct control *control, const char *text, struct error *err)
{
    char *plain = xstrndup(text, length_before_redirection(text));
    wordexp_t words;
    bool split = !strpbrk(plain, "$`") && wordexp(plain, &words, WRDE_NOCMD) == 0;
    free(plain);
    if (!split)
        return error_set(err, "these arguments need a shell; give them on the command line");
    words_clear(&control->arguments);
    words_append_argv(&control->arguments, words.we_wordv);
    wordfree(&words);
    return 0;
}

static int parse_run(struct parser *parser, const char *word, const char *rest, struct error *err)
{
    if (parser->control->runs && !parser->depth)
        return error_set(err, "a rank can be started only once; use 'cont' to continue");
    parser->control->runs = true;
    if (*rest && take_arguments(parser->control, rest, err) < 0)
        return -1;
    bool redirects = rest[length_before_redirection(rest)];
    emit_lines(parser, xasprintf("%s%s%s", *word == 'r' ? "run" : word, redirects ? " " : "",
                                 redirects ? rest : ""));
    return 0;
}

static int follow_blocks(struct parser *parser, const char *word, const char *rest,
                         struct error *err)
{
    parser->verbatim =
        strcmp(word, "document") == 0 || (!*rest && IS_ONE_OF(word, "python", "py", "guile"));
    if (parser->verbatim ||
        IS_ONE_OF(word, "if", "while", "commands", "command", "comm", "define")) {
        if (parser->depth++ == 0)
            parser->block_line = parser->line;
        if (parser->depth > DEEPEST)
            return error_set(err, "blocks are nested more than %d deep", DEEPEST);
        return 0;
    }
    if (IS_ONE_OF(word, "end", "else") && !parser->depth)
        return error_set(err, "'%s' is outside any block", word);
    parser->depth -= strcmp(word, "end") == 0;
    return 0;
}

static void note_words(struct parser *parser, const char *word, const char *rest)
{
    struct control *control = parser->control;
    if (IS_ONE_OF(word, "define", "alias"))
        words_add(&parser->defined, "%.*s", (int)strcspn(rest, " \t="), rest);
    /* After these, gdb may know commands that it does not know now. */
    if (IS_ONE_OF(word, "source", "python", "py", "guile"))
        words_add(&parser->defined, "*");
    const char *const *defined = (const char *const *)parser->defined.items;
    if (!text_is_among(word, common_words) && !text_is_among(word, defined) &&
        !text_is_among("*", defined))
        *APPEND(control->unknown_words, control->unknown_count) =
            (struct control_word){xstrdup(word), parser->line};
}

static int parse_command(struct parser *parser, const char *word, char *rest, struct error *err)
{
    if (!parser->depth && IS_ONE_OF(word, "quit", "q", "exit")) {
        parser->quit = true;
        return 0;
    }
    if (IS_ONE_OF(word, "run", "r", "rerun", "start", "starti"))
        return parse_run(parser, word, rest, err);
    if (strcmp(word, "set") == 0 && text_starts_with(rest, "args "))
        return take_arguments(parser->control, rest + strlen("args "), err);

    char *gdb = NULL;
    int translated = dbx_translate(word, rest, &gdb, err);
    if (translated < 0 || (!translated && follow_blocks(parser, word, rest, err) < 0))
        return -1;
    if (!translated) {
        note_words(parser, word, rest);
        gdb = xasprintf("%s%s%s", word, *rest && *rest != '/' ? " " : "", rest);
    }
    emit_lines(parser, gdb);
    return 0;
}

static int parse_line(struct parser *parser, char *line, struct error *err)
{
    if (strlen(line) > LONGEST_LINE)
        return error_set(err, "the line is longer than %d characters", LONGEST_LINE);
    if (parser->verbatim) {
        char *copy = xstrdup(line);
        parser->verbatim = strcmp(text_trim(copy), "end") != 0;
        parser->depth -= !parser->verbatim;
        free(copy);
        emit(parser, line, strlen(line));
        return 0;
    }
    line = text_trim(line);
    if (!*line || *line == '#')
        return 0;
    size_t length = 0;
    while (isalnum((unsigned char)line[length]) || (line[length] && strchr("-_", line[length])))
        length++;
    if (!length && !strchr("!|", *line))
        return error_set(err, "unknown command '%.40s'", line);
    char *word = length ? xstrndup(line, length) : xstrdup(*line == '!' ? "shell" : "pipe");
    if (!text_is_among(word, (const char *const *)parser->defined.items))
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
    int result = parse_command(parser, word, text_trim(line + (length ? length : 1)), err);
    free(word);
    return result;
}

/* Join lines that end in a backslash, as gdb does. */
static char *next_logical_line(char **cursor, int *lines_read)
{
    char *line = text_next_line(cursor), *more;
    *lines_read += 1;
    for (size_t length = line ? strlen(line) : 0;
         length && line[length - 1] == '\\' && (more = text_next_line(cursor)); *lines_read += 1) {
        size_t added = strlen(more);
        memmove(line + --length, more, added + 1);
        length += added;
    }
    return line;
}

int control_parse(struct control *control, char *text, const char *name, struct error *err)
{
    struct parser parser = {.control = control, .line = 1};
    for (char *end = text; (end = strchr(end, '\r')); end++)
        if (end[1] != '\n')
            *end = '\n';
    int result = 0, lines_read = 0;
    for (char *line; !parser.quit && (line = next_logical_line(&text, &lines_read));) {
        result = parse_line(&parser, line, err);
        if (result == 0 && MAX(control->command_count, control->unknown_count) > MOST_COMMANDS)
            result = error_set(err, "more than %d commands; put them in a 'define'", MOST_COMMANDS);
        if (result < 0)
            break;
        parser.line = lines_read + 1;
    }
    if (result == 0 && parser.depth) {
        parser.line = parser.block_line;
        result = error_set(err, "this block has no 'end'");
    }
    free(parser.pending);
    words_clear(&parser.defined);
    return result < 0 ? error_prefix(err, "%s:%d", name, parser.line) : 0;
}

static bool is_refused(const char *answers, const char *word)
{
    char *undefined = xasprintf("Undefined command: \"%s\"", word);
    char *ambiguous = xasprintf("Ambiguous command \"%s\"", word);
    bool refused = strstr(answers, undefined) || strstr(answers, ambiguous);
    free(undefined);
    free(ambiguous);
    return refused;
}

static char *ask_for_help(const struct control *control, const char *gdb)
{
    enum { TIMEOUT_S = 60 };
    struct words command = {0};
    words_append(&command, gdb, "-nx", "-batch", NULL);
    for (size_t i = 0; i < control->unknown_count; i++) {
        words_add(&command, "-ex");
        words_add(&command, "help %s", control->unknown_words[i].word);
    }
    char *answers = process_output(command.items, TIMEOUT_S);
    words_clear(&command);
    return answers;
}

int control_check(const struct control *control, const char *gdb, const char *name,
                  struct error *err)
{
    char *answers = control->unknown_count ? ask_for_help(control, gdb) : NULL;
    int result = 0;
    for (size_t i = 0; answers && result == 0 && i < control->unknown_count; i++) {
        const struct control_word *unknown = &control->unknown_words[i];
        if (!is_refused(answers, unknown->word))
            continue;
        const char *nearest = text_nearest(unknown->word, common_words, COUNT_OF(common_words) - 1);
        result = error_set(err, "%s:%d: unknown command '%s'%s%s%s", name, unknown->line,
                           unknown->word, nearest ? "; did you mean '" : "", nearest ? nearest : "",
                           nearest ? "'?" : "");
    }
    free(answers);
    return result;
}

void control_clear(struct control *control)
{
    for (size_t i = 0; i < control->command_count; i++)
        free(control->commands[i]);
    for (size_t i = 0; i < control->unknown_count; i++)
        free(control->unknown_words[i].word);
    free(control->commands);
    free(control->unknown_words);
    words_clear(&control->arguments);
    *control = (struct control){0};
}
