/* OpenFOAM's traces: "#3  FUNCTION in LIBRARY" or "#3  FUNCTION at FILE:LINE", with ? for what it
 * does not know. Its handler's name tells the signal. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

static void take_cause(struct backtrace *report, const char *function)
{
    static const struct {
        const char *handler;
        int signal;
    } handlers[] = {{"Foam::sigFpe::", SIGFPE},
                    {"Foam::sigSegv::", SIGSEGV},
                    {"Foam::sigInt::", SIGINT},
                    {"Foam::sigQuit::", SIGQUIT}};
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (text_starts_with(function, handlers[i].handler))
            backtrace_set_signal(report, handlers[i].signal, NULL);
    if (!report->cause && strstr(function, "rror::") && !strstr(function, "printStack")) {
        report->kind = CRASH_ABORT;
        trace_set(&report->cause, "OpenFOAM's fatal error");
    }
}

static char *find_last(char *text, const char *words)
{
    char *last = NULL;
    for (char *at = text; (at = strstr(at, words)); at++)
        last = at;
    return last;
}

static void add_frame(struct trace *trace, char *function)
{
    char *module = find_last(function, " in "), *file = find_last(function, " at ");
    int line = 0;
    if (module > file) {
        *module = '\0';
        module += strlen(" in ");
        module += *module == '"';
        module[strcspn(module, "\"")] = '\0';
        file = NULL;
    } else if (file) {
        *file = '\0';
        file += strlen(" at ");
        line = log_split_location(file);
        module = NULL;
    }
    function = text_trim(function);
    take_cause(&trace->report, function);
    trace_add_named(trace, *function && *function != '?' ? function : NULL, file, line, module);
}

/* Ranks write a frame's label, number and text apart, so a line can hold "[1] #4  [2] #4  f". Only
 * the last of those is sure to own what follows it. */
static char *skip_others(char *text, int32_t *rank, long *number)
{
    for (char *mark; (mark = strstr(text, "] #")) && isdigit((unsigned char)mark[3]);) {
        const char *open = memrchr(text, '[', mark - text);
        *rank = open ? log_rank(open + 1) : -1;
        *number = strtol(mark + 3, &text, 10);
    }
    return text;
}

bool parse_foam_line(struct trace_reader *reader, char *line, int32_t rank)
{
    if (*line != '#' || !isdigit((unsigned char)line[1]))
        return false;
    char *text;
    long number = strtol(line + 1, &text, 10);
    if (!isblank((unsigned char)*text) || text_starts_with(text, "  0x"))
        return false;
    text = skip_others(text, &rank, &number);
    text += strspn(text, " \t");
    struct trace *trace = trace_of_rank(reader, TRACE_FOAM, rank);
    if (!trace || number <= trace->last_number) {
        if (!text_starts_with(text, "Foam::") || (number > 1 && !strstr(text, "sigHandler")))
            return false;
        trace = trace_begin(reader, TRACE_FOAM);
        trace->report.rank = rank;
    }
    trace->last_number = number;
    add_frame(trace, text);
    return true;
}
