/* The traces that Open MPI's signal handler writes to a job's log. A frame is three writes,
 * "[HOST:PID] ", "[ 3] " and the frame itself, so labels and other ranks' text can get in between.
 */
#include "analysis/logs/trace.h"

#include "analysis/logs/log_line.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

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
    return *text == ']' ? text + 1 + (text[1] == ' ') : NULL;
}

static struct trace *find_trace(const struct trace_reader *reader, enum trace_format format,
                                const struct writer *writer)
{
    for (size_t i = reader->open_count; i-- > 0;) {
        const struct backtrace *report = &reader->open[i]->report;
        if (reader->open[i]->format == format && report->pid == writer->pid &&
            strncmp(report->host, writer->host, writer->host_length) == 0 &&
            !report->host[writer->host_length])
            return reader->open[i];
    }
    return NULL;
}

/* Give the frame in TEXT to one of those that have begun one. LIKELY, or NULL, just has. */
static bool place_frame(struct trace_reader *reader, const char *text, struct trace *likely,
                        int32_t rank)
{
    if (!is_glibc_frame(text))
        return false;
    uint64_t address = strtoull(strrchr(text, '[') + 1, NULL, 16);
    struct trace *owner = likely && likely->report.rank == rank ? likely : NULL;
    bool is_sure = owner && trace_has_frame_near(owner, address);
    for (size_t i = 0; i < reader->open_count && !is_sure; i++) {
        struct trace *trace = reader->open[i];
        if (!trace->awaits_frame || trace->report.rank != rank)
            continue;
        is_sure = trace_has_frame_near(trace, address);
        owner = is_sure || !owner ? trace : owner;
    }
    if (owner)
        owner->awaits_frame = false;
    return owner && trace_add_glibc_frame(owner, text);
}

static bool parse_fact(struct trace_reader *reader, struct trace *trace, const char *text)
{
    struct backtrace *report = &trace->report;
    if (text_starts_with(text, "Signal: ") && strrchr(text, '(')) {
        backtrace_set_signal(report, (int)strtol(strrchr(text, '(') + 1, NULL, 10), NULL);
    } else if (text_starts_with(text, "Failing at address: ") && report->cause &&
               (report->signal == SIGSEGV || report->signal == SIGBUS)) {
        const char *address = text + strlen("Failing at address: ");
        free(report->cause);
        report->cause = xasprintf("%s at address %s", signal_name(report->signal).text,
                                  strcmp(address, "(nil)") == 0 ? "0x0" : address);
    } else if (text_starts_with(text, "*** End of error message")) {
        trace_end(reader, trace);
    } else {
        return text_starts_with(text, "Signal code") || text_starts_with(text, "Failing at") ||
               text_starts_with(text, "Associated errno");
    }
    return true;
}

/* Step *LINE past a frame's number, or past a label, which sets *RANK. False if it has neither. */
static bool skip_interruption(char **line, int32_t *rank)
{
    char *end = **line == '[' ? *line + 1 + strspn(*line + 1, " 0123456789") : *line;
    if (end > *line && *end == ']') {
        *line = end + 1 + (end[1] == ' ');
        return true;
    }
    int32_t label = end > *line ? log_take_label(line) : -1;
    *rank = label >= 0 ? label : *rank;
    return label >= 0;
}

static void begin(struct trace_reader *reader, const struct writer *writer, int32_t rank)
{
    /* UCX raises the signal again once it has written its own trace. */
    if (find_trace(reader, TRACE_UCX, writer))
        return;
    struct backtrace *report = &trace_begin(reader, TRACE_OPEN_MPI)->report;
    report->host = xstrndup(writer->host, writer->host_length);
    report->pid = writer->pid;
    report->rank = rank;
}

bool parse_open_mpi_line(struct trace_reader *reader, char *line, int32_t rank)
{
    struct writer writer;
    struct trace *trace = NULL;
    /* The program may have left a line unfinished. */
    char *start = strstr(line, "] *** Process received signal");
    start = start && *line != '[' ? memrchr(line, '[', start - line) : NULL;
    line = start ? start : line;
    for (;;) {
        if (skip_interruption(&line, &rank))
            continue;
        char *text = parse_writer(line, &writer);
        if (!text)
            return (reader->open_count && place_frame(reader, line, trace, rank)) || trace;
        if (text_starts_with(text, "*** Process received signal")) {
            begin(reader, &writer, rank);
            return true;
        }
        trace = find_trace(reader, TRACE_OPEN_MPI, &writer);
        if (!trace)
            return false;
        if (parse_fact(reader, trace, text))
            return true;
        trace->awaits_frame = true;
        line = text;
    }
}
