/* The traces that Open MPI's signal handler writes to a job's log. Each piece begins "[HOST:PID] ",
 * except that a frame is written apart from its number, so another rank can get in between. */
#include "stacks/trace.h"

#include "base/memory.h"
#include "base/signal_name.h"
#include "base/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

struct writer {
    const char *host;
    size_t host_length;
    int32_t pid;
};

/* Past "[HOST:PID] ", or NULL. */
static char *parse_writer(char *text, struct writer *writer)
{
    if (*text != '[')
        return NULL;
    writer->host = text + 1;
    writer->host_length = strcspn(writer->host, ":[] ");
    if (writer->host[writer->host_length] != ':')
        return NULL;
    writer->pid = (int32_t)strtol(writer->host + writer->host_length + 1, &text, 10);
    return text_starts_with(text, "] ") ? text + 2 : NULL;
}

static struct trace *find_trace(const struct trace_reader *reader, const struct writer *writer)
{
    for (size_t i = reader->open_count; i-- > 0;) {
        const struct backtrace *report = &reader->open[i]->report;
        if (reader->open[i]->format == TRACE_OPEN_MPI && report->pid == writer->pid &&
            strncmp(report->host, writer->host, writer->host_length) == 0 &&
            !report->host[writer->host_length])
            return reader->open[i];
    }
    return NULL;
}

/* Give the frame in TEXT to one of those that have written its number; LIKELY just has. */
static bool place_frame(struct trace_reader *reader, const char *text, struct trace *likely)
{
    if (!is_glibc_frame(text))
        return false;
    uint64_t address = strtoull(strrchr(text, '[') + 1, NULL, 16);
    struct trace *owner = likely;
    bool is_sure = likely && trace_has_frame_near(likely, address);
    for (size_t i = 0; i < reader->open_count && !is_sure; i++) {
        struct trace *trace = reader->open[i];
        is_sure = trace->awaits_frame && trace_has_frame_near(trace, address);
        if (is_sure || (trace->awaits_frame && !owner))
            owner = trace;
    }
    if (owner)
        owner->awaits_frame = false;
    return owner && trace_add_glibc_frame(owner, text);
}

static void parse_fact(struct trace_reader *reader, struct trace *trace, const char *text)
{
    struct backtrace *report = &trace->report;
    if (text_starts_with(text, "Signal: ") && strrchr(text, '(')) {
        report->signal = (int32_t)strtol(strrchr(text, '(') + 1, NULL, 10);
        report->kind = report->signal == SIGABRT ? CRASH_ABORT : CRASH_SIGNAL;
        trace_set(&report->cause, signal_name(report->signal).text);
    } else if (text_starts_with(text, "Failing at address: ") && report->cause &&
               (report->signal == SIGSEGV || report->signal == SIGBUS)) {
        const char *address = text + strlen("Failing at address: ");
        free(report->cause);
        report->cause = xasprintf("%s at address %s", signal_name(report->signal).text,
                                  strcmp(address, "(nil)") == 0 ? "0x0" : address);
    } else if (text_starts_with(text, "*** End of error message")) {
        trace_end(reader, trace);
    }
}

bool parse_open_mpi_line(struct trace_reader *reader, char *line, int32_t rank)
{
    struct writer writer;
    struct trace *trace = NULL;
    /* The program may have left a line unfinished. */
    char *start = strstr(line, "] *** Process received signal");
    start = start && *line != '[' ? memrchr(line, '[', start - line) : NULL;
    line = start ? start : line;
    for (char *text; (text = parse_writer(line, &writer));) {
        if (text_starts_with(text, "*** Process received signal")) {
            trace = trace_begin(reader, TRACE_OPEN_MPI);
            trace->report.host = xstrndup(writer.host, writer.host_length);
            trace->report.pid = writer.pid;
            trace->report.rank = rank;
            return true;
        }
        if (!(trace = find_trace(reader, &writer)))
            return false;
        line = text + strspn(text, "[ 0123456789");
        if (*text != '[' || *line != ']') {
            parse_fact(reader, trace, text);
            return true;
        }
        line += strspn(line, "] ");
        trace->awaits_frame = true;
    }
    return (reader->open_count && place_frame(reader, line, trace)) || trace;
}
