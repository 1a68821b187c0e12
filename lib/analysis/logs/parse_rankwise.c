/* Our own Backtrace.RANK, which share/doc/reference/backtrace-format.md describes. */
#include "analysis/logs/trace.h"

#include "analysis/symbols/names.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_LINE "Rankwise backtrace "
enum { KNOWN_VERSION = 1 };

static const char *const kind_names[] = {
    [CRASH_SIGNAL] = "signal",       [CRASH_ABORT] = "abort",
    [CRASH_ASSERTION] = "assertion", [CRASH_EXCEPTION] = "exception",
    [CRASH_MPI_ABORT] = "mpi_abort", [CRASH_MPI_ERROR] = "mpi_error",
    [CRASH_STOPPED] = "stopped"};

/* In place, with LINE_BREAK for each line break. */
static void unescape(char *text, char line_break)
{
    char *out = strchr(text, '\\');
    if (!out)
        return;
    for (const char *in = out; *in; in++) {
        if (*in == '\\' && in[1])
            *out++ = *++in == 'n' ? line_break : *in;
        else
            *out++ = *in;
    }
    *out = '\0';
}

/* "#N MODULE+0xADDRESS" or "#N 0xADDRESS" */
static void parse_frame(struct trace *trace, char *line)
{
    char *text = strchr(line, ' ');
    if (!text)
        return;
    unescape(++text, '\n');
    const char *plus = strrchr(text, '+');
    struct trace_frame *frame = trace_add_frame(trace, text, plus ? plus - text : 0);
    if (frame)
        frame->address = strtoull(plus ? plus + 1 : text, NULL, 16);
}

/* "BUILD-ID PATH" */
static void parse_module(struct trace *trace, char *value)
{
    char *path = strchr(value, ' ');
    if (!path)
        return;
    *path++ = '\0';
    for (size_t i = 0; i < trace->module_count; i++)
        if (strcmp(trace->modules[i].path, path) == 0)
            trace_set(&trace->modules[i].build_id, strcmp(value, "-") == 0 ? "" : value);
}

static uint32_t next_count(char **text)
{
    *text += strcspn(*text, "0123456789");
    return (uint32_t)strtoul(*text, text, 10);
}

static void parse_gap(struct trace *trace, const char *key, char *value)
{
    if (trace->frame_count == 0)
        return;
    struct trace_frame *last = &trace->frames[trace->frame_count - 1];
    if (strcmp(key, "omitted") == 0) {
        last->omitted = next_count(&value);
    } else {
        last->cycle = value[strcspn(value, "0123456789,")] == ',' ? 1 : next_count(&value);
        last->repeats = last->cycle && last->cycle <= trace->frame_count ? next_count(&value) : 0;
    }
}

static void parse_exception(struct backtrace *report, const char *mangled)
{
    char *type = name_of_type(mangled), *old = report->cause;
    report->cause = xasprintf("%s of type %s", old ? old : "an exception", type);
    free(type);
    free(old);
}

static void parse_message(struct backtrace *report, char *text)
{
    /* glibc begins with the program, the line and the function, which the stack gives better. */
    char *assertion = strstr(text, ": Assertion `");
    text = text_trim(assertion ? assertion + strlen(": ") : text);
    trace_set(&report->message, *text ? text : NULL);
}

static void parse_fact(struct backtrace *report, const char *key, char *value)
{
    if (strcmp(key, "rank") == 0)
        report->rank = log_rank(value);
    else if (strcmp(key, "ranks") == 0)
        report->ranks = log_rank(value) < 0 ? 0 : log_rank(value);
    else if (strcmp(key, "thread") == 0)
        report->thread = (int32_t)strtol(value, NULL, 10);
    else if (strcmp(key, "pid") == 0)
        report->pid = (int32_t)strtol(value, NULL, 10);
    else if (strcmp(key, "signal") == 0)
        report->signal = (int32_t)strtol(value, NULL, 10);
    else if (strcmp(key, "time_ns") == 0)
        report->unix_ns = *value == '-' ? 0 : strtoll(value, NULL, 10);
    else if (strcmp(key, "cause") == 0)
        trace_set(&report->cause, value);
    else if (strcmp(key, "host") == 0)
        trace_set(&report->host, value);
    else if (strcmp(key, "mpi") == 0)
        trace_set(&report->mpi_call, value);
    else if (strcmp(key, "message") == 0)
        parse_message(report, value);
    else if (strcmp(key, "exception") == 0 &&
             !(report->cause && strstr(report->cause, " of type ")))
        parse_exception(report, value);
    else if (strcmp(key, "kind") == 0)
        for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++)
            if (strcmp(value, kind_names[kind]) == 0)
                report->kind = kind;
}

static void parse_entry(struct trace *trace, char *key)
{
    char *value = key + strcspn(key, ":");
    if (*value) {
        *value++ = '\0';
        value += *value == ' ';
    }
    bool is_module = strcmp(key, "module") == 0;
    unescape(value, is_module ? '\n' : ' ');
    if (is_module)
        parse_module(trace, value);
    else if (strcmp(key, "python") == 0 && trace->frame_count && !trace->cut)
        trace_set(&trace->frames[trace->frame_count - 1].resolved, value);
    else if (strcmp(key, "zone") == 0)
        trace_add_zone(trace, value);
    else if (strcmp(key, "repeat") == 0 || strcmp(key, "omitted") == 0)
        parse_gap(trace, key, value);
    else if (strcmp(key, "cut") == 0)
        trace->cut = true;
    else
        parse_fact(&trace->report, key, value);
}

bool parse_rankwise_line(struct trace_reader *reader, char *line)
{
    struct trace *trace = trace_open(reader, TRACE_RANKWISE);
    if (text_starts_with(line, FIRST_LINE)) {
        if (trace)
            trace_abandon(reader, trace);
        if (strtol(line + strlen(FIRST_LINE), NULL, 10) > KNOWN_VERSION)
            reader->is_too_new = true;
        else
            trace_begin(reader, TRACE_RANKWISE);
        return true;
    }
    if (!trace)
        return false;
    if (*line == '#')
        parse_frame(trace, line);
    else if (strcmp(line, "end") == 0)
        trace_end(reader, trace);
    else
        parse_entry(trace, line);
    return true;
}
