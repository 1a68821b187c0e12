/* AMReX's Backtrace.RANK[.THREAD], and what it says on stderr about them. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_RESOLVED = 1 << 18 };

static struct trace *begin_file(struct trace_reader *reader)
{
    struct trace *trace = trace_open(reader, TRACE_AMREX);
    if (trace)
        trace_end(reader, trace);
    trace = trace_begin(reader, TRACE_AMREX);
    trace->report.host = reader->host;
    reader->host = NULL;
    trace_name_from_file(reader, trace);
    return trace;
}

static void add_resolved_line(struct trace *trace, const char *line)
{
    char **text = &trace->frames[trace->frame_count - 1].resolved;
    size_t used = *text ? strlen(*text) : 0, length = strlen(line);
    if (used > LONGEST_RESOLVED)
        return;
    *text = xreallocarray(*text, used + length + 2, 1);
    memcpy(mempcpy(*text + used, line, length), "\n", 2);
}

bool parse_amrex_line(struct trace_reader *reader, char *line)
{
    struct trace *trace = trace_open(reader, TRACE_AMREX);
    char *text = line + strspn(line, " "), *after = text;
    long number = isdigit((unsigned char)*text) ? strtol(text, &after, 10) : -1;
    /* In a log, "0: " is also how srun labels a line. */
    if (number >= 0 && text_starts_with(after, ": ") && (trace || number == 0) &&
        strstr(after, " [0x") && is_glibc_frame(after)) {
        trace = number == 0 ? begin_file(reader) : trace;
        return trace_add_glibc_frame(trace, after + 2);
    }
    if (text_starts_with(line, "Host Name: "))
        trace_set(&reader->host, line + strlen("Host Name: "));
    else if (!trace)
        return false;
    else if (text_starts_with(line, "=="))
        trace->part = strstr(line, "TinyProfilers") ? PART_ZONES : PART_OTHER;
    else if (*text && trace->part == PART_ZONES)
        trace_add_zone(trace, text);
    else if (*text && trace->part == PART_FRAMES)
        add_resolved_line(trace, text);
    return true;
}

static void state_cause(struct trace_reader *reader, int32_t rank, enum crash_kind kind,
                        const char *text)
{
    if (rank >= 0)
        *APPEND(reader->all->stated, reader->all->stated_count) =
            (struct stated_cause){rank, kind, xstrdup(text)};
}

bool parse_amrex_cause(struct trace_reader *reader, char *line)
{
    static const struct stated_cause signals[] = {
        {0, CRASH_SIGNAL, "Segfault"},
        {0, CRASH_SIGNAL, "Erroneous arithmetic operation"},
        {0, CRASH_SIGNAL, "SIGILL Invalid, privileged, or ill-formed instruction"},
        {0, CRASH_ABORT, "SIGABRT"},
        {0, CRASH_STOPPED, "SIGTERM"},
        {0, CRASH_STOPPED, "SIGINT"}};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (*line == *signals[i].text && strcmp(line, signals[i].text) == 0) {
            reader->last_signal = &signals[i];
            return true;
        }
    if (text_ends_with(line, " !!!"))
        line[strlen(line) - strlen(" !!!")] = '\0';
    const char *digits = line + strspn(line, "0123456789");
    if (text_starts_with(line, "See Backtrace.") && reader->last_signal) {
        state_cause(reader, log_rank(line + strlen("See Backtrace.")), reader->last_signal->kind,
                    reader->last_signal->text);
    } else if (text_starts_with(line, "amrex::Abort::") ||
               text_starts_with(line, "amrex::Error::")) {
        const char *rank = line + strlen("amrex::Abort::"), *message = strstr(rank, "::");
        char *text = xasprintf("%.12s \"%s\"", line, message ? message + 2 : "");
        state_cause(reader, log_rank(rank), CRASH_ABORT, text);
        free(text);
    } else if (text_starts_with(digits, "::Assertion")) {
        state_cause(reader, log_rank(line), CRASH_ASSERTION, digits + 2);
    } else {
        return false;
    }
    return true;
}

/* binutils writes "FUNCTION at LOCATION". elfutils writes "FUNCTION[ inlined at ...]", and the
 * location on a line of its own. */
