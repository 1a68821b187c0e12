#include "analysis/logs/gdb_log.h"

#include "analysis/logs/log_line.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* These are written by share/gdb/harness/unattended.gdb. */
#define REPORT_BEGINS "--- Stack, arguments and locals"
#define REPORT_ENDS "--- "

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$#.@"

static bool starts_argument(const char *text)
{
    size_t length = strspn(text, NAME_LETTERS);
    return length && text[length] == '=';
}

static void add_variable(struct gdb_report *report, const char *name, size_t length,
                         const char *value, bool is_argument)
{
    /* "n=n@entry=3" says that it has not changed. */
    if (strncmp(value, name, length) == 0 && text_starts_with(value + length, "@entry="))
        value += length + strlen("@entry=");
    *APPEND(report->variables, report->variable_count) = (struct variable){
        xstrndup(name, length), xstrdup(value), is_argument, report->stack.count - 1};
}

/* The comma that ends the argument at TEXT, or its end. Commas in brackets and quotes do not. */
static char *end_of_argument(char *text)
{
    int depth = 0;
    for (char quote = 0; *text; text++) {
        if (quote && *text == '\\' && text[1])
            text++;
        else if (quote)
            quote = *text == quote ? 0 : quote;
        else if (*text == '"' || *text == '\'')
            quote = *text;
        else if (*text == ',' && depth <= 0 && text[1] == ' ' && starts_argument(text + 2))
            break;
        else
            depth += !!strchr("({", *text) - !!strchr(")}", *text);
    }
    return text;
}

static void parse_arguments(struct gdb_report *report, char *text)
{
    while (starts_argument(text)) {
        char *end = end_of_argument(text), *next = *end ? end + 2 : end;
        size_t length = strcspn(text, "=");
        *end = '\0';
        add_variable(report, text, length, text + length + 1, true);
        text = next;
    }
}

/* Cut TEXT at the last MARK, and return what followed it, or NULL. */
static char *cut_last(char *text, const char *mark)
{
    char *last = NULL;
    for (char *at = text; (at = strstr(at, mark)); at++)
        last = at;
    if (!last)
        return NULL;
    *last = '\0';
    return last + strlen(mark);
}

/* "#1  [0x55d1 in ]FUNCTION (ARGUMENTS)[ at FILE:LINE| from LIBRARY]" */
static void parse_frame(struct gdb_report *report, struct symbols *symbols, char *text)
{
    text += strspn(text, "#0123456789");
    text += strspn(text, " ");
    uint64_t address = text_starts_with(text, "0x") ? strtoull(text, &text, 16) : 0;
    text += text_starts_with(text, " in ") ? strlen(" in ") : 0;
    char *file = NULL, *module = NULL, *arguments = text;
    if (text_ends_with(text, ")"))
        cut_last(text, ")");
    else if (!(file = cut_last(text, ") at ")))
        module = cut_last(text, ") from ");
    while ((arguments = strstr(arguments, " (")) && arguments[2] && !starts_argument(arguments + 2))
        arguments++;
    if (!arguments) /* <signal handler called> */
        return;
    *arguments = '\0';
    int line = file ? log_split_location(file) : 0;
    struct frame frame = symbols_frame(symbols, *text == '?' ? NULL : text, file, line, module);
    frame.address = module ? 0 : address;
    stack_add_frame(&report->stack, &frame);
    parse_arguments(report, arguments + 2);
}

void gdb_report_parse(struct gdb_report *report, struct symbols *symbols, char *text)
{
    *report = (struct gdb_report){0};
    char *cursor = strstr(text, REPORT_BEGINS);
    if (!cursor)
        return;
    text_next_line(&cursor);
    for (char *line; (line = text_next_line(&cursor)) && !text_starts_with(line, REPORT_ENDS);) {
        char *name = line + strspn(line, " ");
        size_t length = strspn(name, NAME_LETTERS);
        if (*line == '#')
            parse_frame(report, symbols, line);
        else if (strcmp(line, "Python:") == 0)
            report->python_from = report->stack.count;
        else if (text_starts_with(line, "(More stack frames"))
            report->stack.cut = true;
        else if (name > line && report->stack.count && text_starts_with(name + length, " = ") &&
                 !text_starts_with(name, "__PRETTY_FUNCTION__"))
            add_variable(report, name, length, name + length + strlen(" = "), false);
    }
}

void gdb_report_clear(struct gdb_report *report)
{
    for (size_t i = 0; i < report->variable_count; i++) {
        free(report->variables[i].name);
        free(report->variables[i].value);
    }
    free(report->variables);
    stack_clear(&report->stack);
    *report = (struct gdb_report){0};
}
