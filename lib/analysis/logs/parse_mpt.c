/* HPE MPT's traces, which are gdb's with "MPT: " before each line. A frame may take several. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <stdlib.h>

/* TEXT is "297(g:297) received signal SIGFPE(8)." or "4(g:4) is aborting with error code 1." */
static bool parse_heading(struct trace_reader *reader, const char *text)
{
    const char *signal = strstr(text, " received signal "), *code = strstr(text, " error code ");
    if (!signal && !code)
        return false;
    struct backtrace *report = &trace_begin(reader, TRACE_MPT)->report;
    report->rank = log_rank(text);
    report->kind = CRASH_MPI_ABORT;
    if (signal)
        backtrace_set_signal(report, signal_named(signal + strlen(" received signal ")), NULL);
    else
        report->cause =
            xasprintf("MPI_Abort with code %ld", strtol(code + strlen(" error code "), NULL, 10));
    return true;
}

/* With no label, a line is sure to be a trace's only if there is no other. */
static struct trace *find_owner(const struct trace_reader *reader, int32_t rank)
{
    return rank >= 0                 ? trace_of_rank(reader, TRACE_MPT, rank)
           : reader->open_count == 1 ? trace_open(reader, TRACE_MPT)
                                     : NULL;
}

/* TEXT is "6  0x08047c67 in heat (n=1) ...", which may lack its address. */
static void add_frame(struct trace *trace, char *text)
{
    text += strspn(text, "0123456789");
    text += strspn(text, " ");
    if (text_starts_with(text, "0x") && strstr(text, " in "))
        text = strstr(text, " in ") + strlen(" in ");
    const char *end = strstr(text, " ("), *module = strstr(text, ") from ");
    char *function = xstrndup(text, end ? (size_t)(end - text) : strlen(text));
    trace_add_named(trace, *function == '?' ? NULL : function, NULL, 0,
                    module ? module + strlen(") from ") : NULL);
    if (*function == '<' || strcasestr(function, "mpi_abort"))
        trace->handler_frames = trace->frame_count;
    free(function);
}

bool parse_mpt_line(struct trace_reader *reader, char *line, int32_t rank)
{
    if (text_starts_with(line, "MPT ERROR: Rank "))
        return parse_heading(reader, line + strlen("MPT ERROR: Rank "));
    struct trace *trace = text_starts_with(line, "MPT: ") ? find_owner(reader, rank) : NULL;
    if (!trace)
        return false;
    char *text = line + strlen("MPT: "), *blank = strrchr(text, ' ');
    if (*text == '#')
        add_frame(trace, text + 1);
    if (!trace->frame_count || !blank || blank - text < 3 || !text_starts_with(blank - 3, " at "))
        return true;
    struct trace_frame *frame = &trace->frames[trace->frame_count - 1];
    if (!frame->file && (frame->line = log_split_location(blank + 1)))
        frame->file = xstrdup(blank + 1);
    return true;
}
