/* PETSc's traces, which list the functions that an error was handed up through. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

static bool is_petscs_file(const char *file)
{
    static const char *const parts[] = {"src/sys/",  "src/vec/", "src/mat/", "src/ksp/",
                                        "src/snes/", "src/ts/",  "src/tao/", "src/dm/"};
    if (strstr(file, "/tutorials/") || strstr(file, "/tests/"))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(file, parts[i]))
            return true;
    return text_starts_with(basename(file), "petsc") && text_ends_with(file, ".h");
}

/* "#1 f() at a.c:9"; before release 3.15, "#1 f() line 9 in a.c" or "[0] f line 9 a.c". */
static bool parse_frame(struct trace *trace, const char *text)
{
    char function[256], file[1024], number[12];
    int line;
    if (sscanf(text, "#%*[0-9] %255[^(]() at %1023[^\n]", function, file) == 2)
        line = log_split_location(file);
    else if (sscanf(text, "#%*[0-9] %255[^(]() line %11[0-9] in %1023[^\n]", function, number,
                    file) == 3 ||
             sscanf(text, "[%*[0-9]] %255s line %11[0-9] %1023[^\n]", function, number, file) == 3)
        line = log_rank(number);
    else
        return false;
    if (strcmp(function, "User provided function") == 0)
        return true;
    if (!trace->frame_count && !trace->report.signal) {
        free(trace->report.cause);
        trace->report.cause = xasprintf("a PETSc error raised in %s", function);
    }
    /* After a signal, the lines are those where the functions begin. */
    trace_add_named(trace, function, file, trace->report.signal ? 0 : line,
                    is_petscs_file(file) ? "libpetsc" : NULL);
    return true;
}

bool parse_petsc_line(struct trace_reader *reader, char *line, int32_t rank)
{
    static const char caught[] = "Caught signal number ";
    struct trace *trace = trace_of_rank(reader, TRACE_PETSC, rank);
    bool is_signal = text_starts_with(line, caught);
    bool is_error = strstr(line, "-- Error Message --") && !(trace && trace->report.signal);
    if (!is_signal && !is_error)
        return trace && parse_frame(trace, line);
    trace = trace_begin(reader, TRACE_PETSC);
    trace->report.rank = rank;
    trace->report.kind = CRASH_RUNTIME_ERROR;
    trace_set(&trace->report.cause, "a PETSc error");
    if (is_signal)
        backtrace_set_signal(&trace->report, log_rank(line + strlen(caught)), NULL);
    return true;
}
