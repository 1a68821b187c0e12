/* The traces that gfortran's runtime writes to a job's log. Nothing in them says whose they are. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* "#3  0x55d125fd04e0 in __solver_MOD_relax" */
static bool parse_frame(struct trace_reader *reader, char *line, int32_t rank)
{
    size_t number = strtoul(line + 1, &line, 10);
    if (!text_starts_with(line, "  0x"))
        return false;
    uint64_t address = strtoull(line, &line, 16);
    struct trace *trace = trace_expecting(reader, TRACE_GFORTRAN, number, address, rank);
    struct trace_frame *frame = trace ? trace_add_frame(trace, NULL, 0) : NULL;
    reader->latest = frame ? trace : NULL;
    if (!frame)
        return false;
    frame->address = frame->in_process = address;
    if (text_starts_with(line, " in ") && strcmp(line, " in ???") != 0)
        frame->symbol = xstrdup(line + strlen(" in "));
    return true;
}

/* The trace whose last frame a line "at FILE:LINE" belongs to, or NULL. */
static struct trace *last_with_frame(const struct trace_reader *reader, int32_t rank)
{
    struct trace *trace = rank < 0 ? reader->latest : NULL;
    for (size_t i = 0; i < reader->open_count && rank >= 0; i++)
        if (reader->open[i]->format == TRACE_GFORTRAN && reader->open[i]->report.rank == rank)
            trace = reader->open[i];
    return trace && trace->frame_count && !trace->frames[trace->frame_count - 1].resolved ? trace
                                                                                          : NULL;
}

static void begin(struct trace_reader *reader, int32_t rank, enum crash_kind kind)
{
    struct trace *trace = trace_begin(reader, TRACE_GFORTRAN);
    trace->report.rank = rank;
    trace->report.kind = kind;
    trace_set(&trace->report.cause, reader->fortran_cause);
}

bool parse_gfortran_line(struct trace_reader *reader, char *line, int32_t rank)
{
    static const char received[] = "Program received signal ";
    if (*line == '#')
        return parse_frame(reader, line, rank);
    const char *text = line + strspn(line, " \t");
    if (text > line && text_starts_with(text, "at ")) {
        struct trace *trace = last_with_frame(reader, rank);
        if (trace)
            trace_set(&trace->frames[trace->frame_count - 1].resolved, text + strlen("at "));
    } else if (text_starts_with(line, received)) {
        line[strcspn(line, ":")] = '\0';
        trace_set(&reader->fortran_cause, line + strlen(received));
    } else if (text_starts_with(line, "Fortran runtime error: ") ||
               text_starts_with(line, "Operating system error: ") ||
               text_starts_with(line, "ERROR STOP")) {
        trace_set(&reader->fortran_cause, line);
    } else if (strcmp(line, "Backtrace for this error:") == 0) {
        begin(reader, rank, CRASH_SIGNAL);
    } else if (strcmp(line, "Error termination. Backtrace:") == 0) {
        begin(reader, rank, CRASH_RUNTIME_ERROR);
    } else if (strcmp(line, "Program aborted. Backtrace:") == 0) {
        trace_set(&reader->fortran_cause, "abort");
        begin(reader, rank, CRASH_ABORT);
    } else {
        return false;
    }
    return true;
}
