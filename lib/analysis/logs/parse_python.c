/* Python's tracebacks, which end with the innermost frame, and faulthandler's, which begin with it.
 */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

static bool is_unfinished(const struct trace *trace, int32_t rank)
{
    return trace->format == TRACE_PYTHON && trace->report.rank == rank && !trace->is_whole;
}

static bool ends_in(const struct trace *trace, const char *file, int line)
{
    const struct trace_frame *last =
        trace->frame_count ? &trace->frames[trace->frame_count - 1] : NULL;
    return last && last->line == line && last->file && strcmp(last->file, file) == 0;
}

/* Of unlabelled ranks that write at once, the one that is furthest behind and lacks this frame. */
static struct trace *find_owner(const struct trace_reader *reader, int32_t rank, const char *file,
                                int line)
{
    struct trace *owner = NULL, *newest = NULL;
    for (size_t i = 0; i < reader->open_count; i++) {
        struct trace *trace = reader->open[i];
        if (!is_unfinished(trace, rank))
            continue;
        newest = trace;
        if (!ends_in(trace, file, line) && (!owner || trace->frame_count > owner->frame_count))
            owner = trace;
    }
    return owner && !newest->report.signal ? owner : newest;
}

/* TEXT is 'run.py", line 4, in load'; faulthandler leaves out the last comma. */
static bool parse_frame(struct trace_reader *reader, char *file, int32_t rank)
{
    char *end = strstr(file, "\", line "), *function;
    if (!end)
        return false;
    *end = '\0';
    int line = log_rank(end + strlen("\", line "));
    function = strstr(end + 1, " in ");
    struct trace *trace = find_owner(reader, rank, file, line);
    if (trace && !trace->is_in_other_thread)
        trace_add_named(trace, function ? function + strlen(" in ") : NULL, file, line, NULL);
    return trace;
}

/* "ValueError: text" or "package.Stop", and not a line of the program's own output. */
static bool is_exception(const char *line)
{
    const char *end = line, *name = line;
    for (; isalnum((unsigned char)*end) || *end == '_' || *end == '.'; end++)
        name = *end == '.' ? end + 1 : name;
    return end > name && !isdigit((unsigned char)*line) &&
           (!*end || text_starts_with(end, ": ") || !strcmp(end, ":")) &&
           (isupper((unsigned char)*name) || name > line);
}

static bool finish(struct trace_reader *reader, const char *line, int32_t rank)
{
    for (size_t i = 0; i < reader->open_count; i++) {
        struct trace *trace = reader->open[i];
        if (!is_unfinished(trace, rank) || !trace->frame_count || trace->report.signal)
            continue;
        trace->is_whole = true;
        if (strcmp(line, "KeyboardInterrupt") == 0)
            backtrace_set_signal(&trace->report, SIGINT, NULL);
        else
            trace_set(&trace->report.message, line);
        return true;
    }
    return false;
}

static void begin_dump(struct trace_reader *reader, const char *description, int32_t rank)
{
    struct trace *trace = trace_begin(reader, TRACE_PYTHON);
    int signal = text_starts_with(description, "Floating") ? SIGFPE : signal_described(description);
    trace->report.rank = rank;
    backtrace_set_signal(&trace->report, signal ? signal : SIGABRT, NULL);
    trace_set(&trace->report.message, signal ? NULL : description);
}

static bool parse_dump_line(struct trace_reader *reader, const char *line, int32_t rank)
{
    static const char fatal[] = "Fatal Python error: ";
    const char *at = strstr(line, fatal);
    if (at) {
        begin_dump(reader, at + strlen(fatal), rank);
        return true;
    }
    struct trace *trace = text_ends_with(line, "(most recent call first):")
                              ? trace_of_rank(reader, TRACE_PYTHON, rank)
                              : NULL;
    if (trace)
        trace->is_in_other_thread = text_starts_with(line, "Thread ") || trace->frame_count;
    return trace;
}

bool parse_python_line(struct trace_reader *reader, char *line, int32_t rank)
{
    char *text = line + strspn(line, " |");
    struct trace *trace;
    if (text_starts_with(text, "File \""))
        return parse_frame(reader, text + strlen("File \""), rank);
    if (text_ends_with(line, "Traceback (most recent call last):")) {
        if ((trace = trace_of_rank(reader, TRACE_PYTHON, rank)) &&
            (rank >= 0 || trace->report.signal))
            trace->is_whole = true;
        trace = trace_begin(reader, TRACE_PYTHON);
        trace->report.rank = rank;
        trace->report.kind = CRASH_RUNTIME_ERROR;
        trace_set(&trace->report.cause, "a Python exception");
        trace->is_outermost_first = true;
        trace->is_harmless = reader->ignores_traceback;
        reader->ignores_traceback = false;
        return true;
    }
    if (text_starts_with(line, "Exception ignored "))
        return reader->ignores_traceback = true;
    /* The traceback before such a line was caught, and the one after it ended the program. */
    if (text_starts_with(line, "During handling of the above exception") ||
        text_starts_with(line, "The above exception was the direct cause")) {
        for (size_t i = reader->open_count; i-- > 0;)
            if ((trace = reader->open[i])->format == TRACE_PYTHON && trace->report.rank == rank &&
                trace->is_whole && !trace->is_harmless)
                return trace->is_harmless = true;
    }
    return parse_dump_line(reader, line, rank) ||
           (reader->open_count && is_exception(line) && finish(reader, line, rank));
}
