/* The traces that UCX's handler writes to a job's log, under either MPI. Its frames are glibc's, or
 * names and lines where it was built with BFD. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* TEXT is "11 (Segmentation fault: address not mapped to object at address 0x8)". */
static void take_signal(struct backtrace *report, const char *text)
{
    const char *address = strstr(text, " at address ");
    report->signal = (int32_t)strtol(text, NULL, 10);
    report->kind = CRASH_SIGNAL;
    if (address && !strstr(text, "Sent by"))
        report->cause = xasprintf("%s at address 0x%llx", signal_name(report->signal).text,
                                  strtoull(address + strlen(" at address "), NULL, 16));
    else
        report->cause = xstrdup(signal_name(report->signal).text);
}

/* "[HOST:PID :THREAD:TID] Caught signal ...", or a failed assertion of its own. */
static bool parse_heading(struct trace_reader *reader, const char *line, int32_t rank)
{
    static const char caught[] = "Caught signal ";
    char host[256], pid[12];
    int length = 0;
    const char *start = strstr(line, "] Caught signal ");
    /* The program may have left a line unfinished. */
    start = start ? memrchr(line, '[', start - line) : line;
    if (!start || *start != '[' ||
        sscanf(start, "[%255[^]: ]:%11[0-9] :%*[0-9a-z]:%*[0-9 ]] %n", host, pid, &length) < 2 ||
        !length)
        return false;
    const char *text = start + length;
    bool is_signal = text_starts_with(text, caught);
    if (!is_signal && !strstr(text, " Assertion `") && !strstr(text, " Fatal: "))
        return false;
    struct backtrace *report = &trace_begin(reader, TRACE_UCX)->report;
    *report = (struct backtrace){.kind = CRASH_ABORT,
                                 .rank = rank,
                                 .host = xstrdup(host),
                                 .pid = (int32_t)strtol(pid, NULL, 10)};
    if (is_signal)
        take_signal(report, text + strlen(caught));
    else
        report->cause = xasprintf("an error in UCX: %s", text);
    return true;
}

/* TEXT is "0x00000000004011e0 main()  /src/app.c:12". */
static bool add_named_frame(struct trace *trace, char *text)
{
    uint64_t address = strtoull(text, &text, 16);
    char *end = strstr(text, "() ");
    struct trace_frame *frame = end && *text == ' ' ? trace_add_frame(trace, NULL, 0) : NULL;
    if (!frame)
        return false;
    frame->address = address;
    frame->symbol = xstrndup(text + 1, end - text - 1);
    frame->resolved = xstrdup(end + 2 + strspn(end + 2, " "));
    return true;
}

bool parse_ucx_line(struct trace_reader *reader, char *line, int32_t rank)
{
    line += strspn(line, " ");
    if (parse_heading(reader, line, rank))
        return true;
    char *text = line + strspn(line, "0123456789");
    if (text == line || *text != ' ')
        return false;
    text += strspn(text, " ");
    bool is_glibcs = is_glibc_frame(text);
    if (!is_glibcs && !text_starts_with(text, "0x"))
        return false;
    uint64_t address = is_glibcs ? strtoull(strrchr(text, '[') + 1, NULL, 16) : UINT64_MAX;
    struct trace *trace =
        trace_expecting(reader, TRACE_UCX, strtoul(line, NULL, 10), address, rank);
    if (!trace || !(is_glibcs ? trace_add_glibc_frame(trace, text) : add_named_frame(trace, text)))
        return false;
    reader->latest = trace;
    return true;
}
