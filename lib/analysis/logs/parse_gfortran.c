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

void fortran_error_clear(struct fortran_error *error)
{
    backtrace_clear(&error->report);
    free(error->place.file);
    *error = (struct fortran_error){0};
}

/* Unlabelled ranks that fail together say the same, so it is kept for the next trace too. */
static struct fortran_error *error_of(struct trace_reader *reader, int32_t rank)
{
    struct fortran_error *error = &reader->fortran_errors[(uint32_t)rank % MOST_FORTRAN_ERRORS];
    if (error->rank != rank)
        fortran_error_clear(error);
    error->rank = rank;
    return error;
}

static void begin(struct trace_reader *reader, int32_t rank, enum crash_kind kind)
{
    const struct fortran_error *error = error_of(reader, rank);
    struct trace *trace = trace_begin(reader, TRACE_GFORTRAN);
    trace->report.rank = rank;
    trace->report.kind = kind;
    if (kind == CRASH_SIGNAL && error->report.signal) {
        backtrace_set_signal(&trace->report, error->report.signal, NULL);
    } else if (kind == CRASH_ABORT) {
        trace_set(&trace->report.cause, "abort");
    } else if (kind == CRASH_RUNTIME_ERROR) {
        trace_set(&trace->report.cause, error->report.signal ? NULL : error->report.cause);
        trace_set(&trace->report.message, error->report.message);
        trace_set(&trace->stated.file, error->place.file);
        trace->stated.line = error->place.line;
    }
}

static bool parse_message(struct trace_reader *reader, char *line, int32_t rank)
{
    static const char received[] = "Program received signal ",
                      runtime[] = "Fortran runtime error: ";
    char *at;
    if (text_starts_with(line, "At line ") && (at = strstr(line, " of file "))) {
        struct stated_place *place = &error_of(reader, rank)->place;
        at[strcspn(at, "(")] = '\0';
        trace_set(&place->file, text_trim(at + strlen(" of file ")));
        place->line = log_rank(line + strlen("At line "));
    } else if (text_starts_with(line, received)) {
        backtrace_set_signal(&error_of(reader, rank)->report, signal_named(line + strlen(received)),
                             NULL);
    } else if (text_starts_with(line, runtime)) {
        struct backtrace *report = &error_of(reader, rank)->report;
        backtrace_clear(report);
        trace_set(&report->cause, "Fortran runtime error");
        trace_set(&report->message, line + strlen(runtime));
    } else if (text_starts_with(line, "Operating system error: ") ||
               text_starts_with(line, "ERROR STOP")) {
        fortran_error_clear(error_of(reader, rank));
        trace_set(&error_of(reader, rank)->report.cause, line);
    } else if (text_starts_with(line, "Fortran runtime warning")) {
        fortran_error_clear(error_of(reader, rank));
    } else {
        return false;
    }
    return true;
}

bool parse_gfortran_line(struct trace_reader *reader, char *line, int32_t rank)
{
    if (*line == '#')
        return parse_frame(reader, line, rank);
    const char *text = line + strspn(line, " \t");
    if (text > line && text_starts_with(text, "at ")) {
        struct trace *trace = last_with_frame(reader, rank);
        if (trace)
            trace_set(&trace->frames[trace->frame_count - 1].resolved, text + strlen("at "));
        return trace;
    }
    if (strcmp(line, "Backtrace for this error:") == 0) {
        begin(reader, rank, CRASH_SIGNAL);
    } else if (strcmp(line, "Error termination. Backtrace:") == 0) {
        begin(reader, rank, CRASH_RUNTIME_ERROR);
    } else if (strcmp(line, "Program aborted. Backtrace:") == 0) {
        begin(reader, rank, CRASH_ABORT);
    } else {
        return parse_message(reader, line, rank);
    }
    return true;
}
