/* The traces of Intel Fortran's runtime: "forrtl: severe (174): ...", and a table of frames. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>

enum { LONGEST_TABLE = 50 };

static int signal_of(long code)
{
    static const struct {
        int code, signal;
    } signals[] = {{174, SIGSEGV}, {180, SIGBUS}, {168, SIGILL}, {76, SIGABRT}, {65, SIGFPE},
                   {71, SIGFPE},   {72, SIGFPE},  {73, SIGFPE},  {74, SIGFPE},  {75, SIGFPE},
                   {78, SIGTERM},  {69, SIGINT},  {79, SIGQUIT}};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].code == code)
            return signals[i].signal;
    return 0;
}

/* TEXT is "severe (408): fort: (2): Subscript #1 of ...". */
static bool parse_heading(struct trace_reader *reader, char *text, int32_t rank)
{
    char *open = strchr(text, '('), *message = open ? strstr(open, "): ") : NULL;
    if (!message)
        return false;
    message += strlen("): ");
    if (text_starts_with(message, "fort: (") && strstr(message, "): "))
        message = strstr(message, "): ") + strlen("): ");
    struct trace *trace = trace_begin(reader, TRACE_FORRTL);
    int signal = signal_of(strtol(open + 1, NULL, 10));
    trace->report.rank = rank;
    trace->is_harmless = text_starts_with(text, "warning") || text_starts_with(text, "info");
    if (signal) {
        backtrace_set_signal(&trace->report, signal, signal == SIGFPE ? message : NULL);
    } else {
        trace->report.kind = CRASH_RUNTIME_ERROR;
        trace_set(&trace->report.cause, "Fortran runtime error");
        trace_set(&trace->report.message, message);
    }
    return true;
}

static bool has_address(const struct trace *trace, uint64_t address)
{
    for (size_t i = 0; i < trace->frame_count; i++)
        if (trace->frames[i].in_process == address)
            return true;
    return false;
}

/* Frames have no numbers. Of unlabelled ranks that write at once, the last that lacks this one. */
static struct trace *find_owner(const struct trace_reader *reader, int32_t rank, uint64_t address)
{
    enum { MOST_AT_ONCE = 64 };
    struct trace *newest = trace_of_rank(reader, TRACE_FORRTL, rank);
    if (!newest || rank >= 0)
        return newest;
    for (size_t i = reader->open_count; i-- > 0 && reader->open_count - i <= MOST_AT_ONCE;) {
        struct trace *trace = reader->open[i];
        if (trace->format == TRACE_FORRTL && trace->report.rank < 0 && !trace->is_whole &&
            !has_address(trace, address))
            return trace;
    }
    return newest;
}

/* Names are cut to 17 characters, so that a library's may have lost its ".so". */
static char *mend_image(const char *image)
{
    enum { WIDTH = 17 };
    size_t length = strlen(image);
    if (length < WIDTH || !text_starts_with(image, "lib") || strstr(image, ".so"))
        return xstrdup(image);
    length -= text_ends_with(image, ".s") ? 2 : text_ends_with(image, ".");
    return xasprintf("%.*s.so", (int)length, image);
}

static bool parse_frame(struct trace_reader *reader, const char *line, int32_t rank)
{
    char image[256], address[17], routine[256], number[16], file[256];
    if (sscanf(line, "%255s %16[0-9A-F] %255s %15s %255s", image, address, routine, number, file) !=
            5 ||
        strlen(address) < 8 || (strcmp(number, "Unknown") != 0 && log_rank(number) < 0))
        return false;
    uint64_t in_process = strtoull(address, NULL, 16);
    struct trace *trace = find_owner(reader, rank, in_process);
    /* People often paste the table alone. */
    if (!trace && strlen(address) == sizeof address - 1 && !reader->all->count &&
        !reader->open_count)
        (trace = trace_begin(reader, TRACE_FORRTL))->report.rank = rank;
    if (!trace)
        return false;
    char *module = mend_image(image);
    struct trace_frame *frame = trace_add_named(trace, strcmp(routine, "Unknown") ? routine : NULL,
                                                file, log_rank(number), module);
    free(module);
    if (frame)
        frame->address = frame->in_process = in_process;
    trace->is_whole |= strcmp(routine, "_start") == 0;
    return true;
}

bool parse_forrtl_line(struct trace_reader *reader, char *line, int32_t rank)
{
    char *heading = strstr(line, "forrtl: ");
    if (heading)
        return parse_heading(reader, heading + strlen("forrtl: "), rank);
    if (text_starts_with(line, "Image ") && strstr(line, " Routine ")) {
        /* With no heading, the program asked for the table itself, most often just before it stops.
         */
        struct trace *trace = trace_of_rank(reader, TRACE_FORRTL, rank);
        if (!trace ||
            (trace->frame_count &&
             (rank >= 0 || reader->all->position - trace->report.position > LONGEST_TABLE))) {
            trace = trace_begin(reader, TRACE_FORRTL);
            trace->report.rank = rank;
            trace->report.kind = CRASH_RUNTIME_ERROR;
        }
        return true;
    }
    return strstr(line, " 0000") && parse_frame(reader, line, rank);
}
