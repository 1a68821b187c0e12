#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_ZONES = 4096,
    LONGEST_NAME = 1024,
    MOST_TRACES = 1 << 17,
    MOST_KEPT_FRAMES = 1 << 19
};

struct trace *trace_begin(struct trace_reader *reader, enum trace_format format)
{
    if (reader->open_count == MOST_OPEN_TRACES)
        trace_end(reader, reader->open[0]);
    struct trace *trace = xcalloc(1, sizeof *trace);
    trace->format = format;
    trace->report.rank = -1;
    trace->report.writer = format;
    trace->report.position = reader->is_log ? reader->all->position : 0;
    reader->open = xreallocarray(reader->open, reader->open_count + 1, sizeof *reader->open);
    return reader->open[reader->open_count++] = trace;
}

struct trace *trace_open(const struct trace_reader *reader, enum trace_format format)
{
    struct trace *newest = reader->open_count ? reader->open[reader->open_count - 1] : NULL;
    return newest && newest->format == format ? newest : NULL;
}

struct trace *trace_of_rank(const struct trace_reader *reader, enum trace_format format,
                            int32_t rank)
{
    for (size_t i = reader->open_count; i-- > 0;)
        if (reader->open[i]->format == format && reader->open[i]->report.rank == rank)
            return reader->open[i];
    return NULL;
}

struct trace *trace_expecting(const struct trace_reader *reader, enum trace_format format,
                              size_t number, uint64_t address, int32_t rank)
{
    struct trace *found = NULL;
    for (size_t i = 0; i < reader->open_count; i++) {
        struct trace *trace = reader->open[i];
        if (trace->format != format || trace->frame_count != number || trace->report.rank != rank)
            continue;
        if (trace_has_frame_near(trace, address))
            return trace;
        /* A trace that ended long ago must not take the frames of a deeper one. */
        if (!found || number > 0)
            found = found && found == reader->latest ? found : trace;
    }
    return found;
}

static void trace_free(struct trace *trace)
{
    for (size_t i = 0; i < trace->frame_count; i++) {
        free(trace->frames[i].symbol);
        free(trace->frames[i].resolved);
        free(trace->frames[i].file);
    }
    for (size_t i = 0; i < trace->module_count; i++) {
        free(trace->modules[i].path);
        free(trace->modules[i].build_id);
    }
    free(trace->stated.file);
    free(trace->frames);
    free(trace->modules);
    backtrace_clear(&trace->report);
    free(trace);
}

/* The line that a message names stands in for a stack that has none. */
static void add_stated_place(struct symbols *symbols, const struct stated_place *place,
                             struct stack *stack)
{
    const struct frame *where = stack_where(stack);
    if (!place->file || (where && where->line))
        return;
    struct frame frame =
        symbols_frame(symbols, where ? where->function : NULL, place->file, place->line, NULL);
    frame.own = true;
    if (where) {
        stack->frames[(const struct stack_frame *)where - stack->frames].frame = frame;
        return;
    }
    stack_clear(stack);
    stack_add_frame(stack, &frame);
    stack->cut = true;
}

static void keep(struct trace_reader *reader, struct trace *trace)
{
    struct backtraces *all = reader->all;
    struct backtrace *report = APPEND(all->items, all->count);
    struct stack stack = {0};
    if (trace->is_named)
        trace_resolve_named(reader, trace, &stack);
    else
        trace_resolve(reader, trace, &stack);
    add_stated_place(all->symbols, &trace->stated, &stack);
    size_t groups = all->groups.count, frames = stack.count;
    *report = trace->report;
    trace->report = (struct backtrace){0};
    report->group =
        stack_groups_add(&all->groups, report->rank,
                         report->kind == CRASH_STOPPED ? ROLE_BYSTANDER : ROLE_FAULT, &stack);
    all->kept_frames += all->groups.count > groups ? frames : 0;
    all->is_full |= all->count >= MOST_TRACES || all->kept_frames >= MOST_KEPT_FRAMES;
}

void trace_end(struct trace_reader *reader, struct trace *trace)
{
    size_t at = 0;
    while (reader->open[at] != trace)
        at++;
    memmove(reader->open + at, reader->open + at + 1,
            (--reader->open_count - at) * sizeof *reader->open);
    if (reader->latest == trace)
        reader->latest = NULL;

    if (!trace->is_harmless)
        keep(reader, trace);
    trace_free(trace);
}

void trace_abandon(struct trace_reader *reader, struct trace *trace)
{
    if (trace->format == TRACE_RANKWISE) {
        reader->all->cut_short = trace->cut = true;
        if (trace->report.rank < 0)
            trace_name_from_file(reader, trace);
    }
    trace_end(reader, trace);
}

void trace_name_from_file(const struct trace_reader *reader, struct trace *trace)
{
    const char *name = strstr(basename(reader->path), RUNFILE_BACKTRACE);
    if (!name)
        return;
    name += strlen(RUNFILE_BACKTRACE);
    const char *thread = strchr(name, '.');
    trace->report.rank = log_rank(name);
    trace->report.thread = thread && log_rank(thread + 1) > 0 ? log_rank(thread + 1) : 0;
}

static size_t find_module(struct trace *trace, const char *path, size_t length)
{
    for (size_t i = 0; i < trace->module_count; i++)
        if (strncmp(trace->modules[i].path, path, length) == 0 && !trace->modules[i].path[length])
            return i + 1;
    APPEND(trace->modules, trace->module_count)->path = xstrndup(path, length);
    return trace->module_count;
}

struct trace_frame *trace_add_frame(struct trace *trace, const char *module, size_t length)
{
    if (trace->frame_count == MOST_TRACE_FRAMES) {
        trace->cut = true;
        return NULL;
    }
    struct trace_frame *frame = APPEND(trace->frames, trace->frame_count);
    frame->module = length ? find_module(trace, module, length) : 0;
    return frame;
}

struct trace_frame *trace_add_named(struct trace *trace, const char *function, const char *file,
                                    int line, const char *module)
{
    struct trace_frame *frame =
        trace_add_frame(trace, module, module ? strnlen(module, LONGEST_NAME) : 0);
    trace->is_named = true;
    if (!frame)
        return NULL;
    frame->symbol = function ? xstrndup(function, LONGEST_NAME) : NULL;
    frame->file = file && line > 0 ? xstrndup(file, LONGEST_NAME) : NULL;
    frame->line = frame->file ? line : 0;
    return frame;
}

bool is_glibc_frame(const char *text)
{
    const char *bracket = strrchr(text, '[');
    if (!bracket || !text_starts_with(bracket, "[0x"))
        return false;
    return strcmp(bracket + 3 + strspn(bracket + 3, "0123456789abcdef"), "]") == 0;
}

/* "MODULE(SYMBOL+0xOFFSET) [0xADDRESS]", from which the symbol, the offset, the parentheses, the
 * blank and the module may each be missing. */
bool trace_add_glibc_frame(struct trace *trace, const char *text)
{
    if (!is_glibc_frame(text))
        return false;
    const char *bracket = strrchr(text, '['), *end = bracket;
    while (end > text && end[-1] == ' ')
        end--;
    const char *open = end > text && end[-1] == ')' ? memrchr(text, '(', end - text) : NULL;
    const char *plus = open ? memrchr(open, '+', end - open) : NULL;
    struct trace_frame *frame = trace_add_frame(trace, text, (open ? open : end) - text);
    if (!frame)
        return true;
    frame->in_process = strtoull(bracket + 1, NULL, 16);
    frame->address = plus ? strtoull(plus + 1, NULL, 16) : frame->in_process;
    if (plus && plus > open + 1)
        frame->symbol = xstrndup(open + 1, plus - open - 1);
    return true;
}

bool trace_has_frame_near(const struct trace *trace, uint64_t in_process)
{
    for (size_t i = 0; i < trace->frame_count; i++)
        if (trace->frames[i].in_process >> 30 == in_process >> 30)
            return true;
    return false;
}

void trace_add_zone(struct trace *trace, const char *name)
{
    char *outer = trace->report.zones;
    if (outer && strlen(outer) > LONGEST_ZONES)
        return;
    trace->report.zones = outer ? xasprintf("%s > %s", outer, name) : xstrdup(name);
    free(outer);
}

void trace_set(char **field, const char *text)
{
    free(*field);
    *field = text ? xstrdup(text) : NULL;
}

void backtrace_set_signal(struct backtrace *report, int signal, const char *detail)
{
    free(report->cause);
    report->signal = signal;
    report->kind = signal_is_sent(signal) ? CRASH_STOPPED
                   : signal == SIGABRT    ? CRASH_ABORT
                                          : CRASH_SIGNAL;
    report->cause =
        xasprintf("%s%s%.200s", signal_name(signal).text, detail ? ", " : "", detail ? detail : "");
}

void backtrace_clear(struct backtrace *report)
{
    free(report->cause);
    free(report->message);
    free(report->host);
    free(report->zones);
    free(report->mpi_call);
    *report = (struct backtrace){0};
}
