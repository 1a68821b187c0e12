/* AMReX's Backtrace.RANK[.THREAD], and what it says on stderr about them. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_RESOLVED = 1 << 18, MOST_STATED = 1 << 16, LONGEST_STATED = 400 };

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

/* On macOS: "f(int) (in app) (a.cpp:12)" or "f (in app) + 40" from atos, and without it a function
 * or a module alone. */
static void add_macos_frame(struct trace *trace, char *text)
{
    char *module = strstr(text, " (in "), *end = module ? strchr(module, ')') : NULL;
    char *file = end && text_starts_with(end, ") (") && text_ends_with(end, ")")
                     ? end + strlen(") (")
                     : NULL;
    if (file)
        file[strlen(file) - 1] = '\0';
    if (end) {
        *module = *end = '\0';
        trace_add_named(trace, text_starts_with(text, "0x") ? NULL : text, file,
                        file ? log_split_location(file) : 0, module + strlen(" (in "));
    } else {
        trace_add_named(trace, *text == '/' ? NULL : text, NULL, 0,
                        *text == '/' ? basename(text) : NULL);
    }
}

/* In a log, "0: " is also how srun labels a line. */
static bool parse_frame(struct trace_reader *reader, struct trace *trace, char *text)
{
    char *after = text;
    long number = isdigit((unsigned char)*text) ? strtol(text, &after, 10) : -1;
    if (number < 0 || !text_starts_with(after, ": ") || (!trace && number))
        return false;
    if (strstr(after, " [0x") && is_glibc_frame(after))
        return trace_add_glibc_frame(number ? trace : begin_file(reader), after + 2);
    if (number ? !trace->is_named || number <= trace->last_number
               : !strstr(after, "BLBackTrace::print_backtrace_info") && (reader->is_log || trace))
        return false;
    trace = number ? trace : begin_file(reader);
    trace->last_number = number;
    add_macos_frame(trace, after + 2);
    return true;
}

/* In a log, the launcher's lines can come right after the last frame. */
static bool can_be_resolved(const char *line)
{
    const char *colon = strrchr(line, ':');
    return strchr(" /?", *line) ||
           (colon && isdigit((unsigned char)colon[1]) && !strchr(line, ' '));
}

bool parse_amrex_line(struct trace_reader *reader, char *line)
{
    struct trace *trace = trace_open(reader, TRACE_AMREX);
    char *text = line + strspn(line, " ");
    if (parse_frame(reader, trace, text))
        return true;
    if (trace && reader->is_log && !text_starts_with(line, "==") &&
        (trace->part == PART_FRAMES ? !can_be_resolved(line) : !*line)) {
        trace_end(reader, trace);
        trace = NULL;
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
                        const char *text, const char *message)
{
    struct backtraces *all = reader->all;
    if (rank >= 0 && all->stated_count < MOST_STATED)
        *APPEND(all->stated, all->stated_count) = (struct stated_cause){
            rank, kind, xstrndup(text, LONGEST_STATED),
            message ? xstrndup(message, LONGEST_STATED) : NULL, all->position};
}

bool parse_amrex_cause(struct trace_reader *reader, char *line)
{
    static const struct stated_cause signals[] = {
        {.kind = CRASH_SIGNAL, .text = "Segfault"},
        {.kind = CRASH_SIGNAL, .text = "Erroneous arithmetic operation"},
        {.kind = CRASH_SIGNAL, .text = "SIGILL Invalid, privileged, or ill-formed instruction"},
        {.kind = CRASH_ABORT, .text = "SIGABRT"},
        {.kind = CRASH_STOPPED, .text = "SIGTERM"},
        {.kind = CRASH_STOPPED, .text = "SIGINT"}};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (*line == *signals[i].text && strcmp(line, signals[i].text) == 0) {
            reader->last_signal = &signals[i];
            return true;
        }
    bool is_whole = text_ends_with(line, " !!!");
    if (is_whole)
        line[strlen(line) - strlen(" !!!")] = '\0';
    const char *digits = line + strspn(line, "0123456789");
    if (text_starts_with(line, "See Backtrace.") && reader->last_signal) {
        state_cause(reader, log_rank(line + strlen("See Backtrace.")), reader->last_signal->kind,
                    reader->last_signal->text, NULL);
    } else if (text_starts_with(line, "amrex::Abort::") ||
               text_starts_with(line, "amrex::Error::")) {
        const char *rank = line + strlen("amrex::Abort::"), *message = strstr(rank, "::");
        state_cause(reader, log_rank(rank), CRASH_ABORT, "amrex::Abort",
                    is_whole && message ? message + 2 : NULL);
    } else if (text_starts_with(digits, "::Assertion")) {
        state_cause(reader, log_rank(line), CRASH_ASSERTION, digits + 2, NULL);
    } else {
        return false;
    }
    return true;
}
