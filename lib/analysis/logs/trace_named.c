/* From a trace whose writer gave names and lines, not addresses, to a stack. */
#include "analysis/logs/trace.h"

#include "common/text.h"

#include <fnmatch.h>

enum { MOST_HANDLER_FRAMES = 8 };

static const char *module_name(const struct trace *trace, const struct trace_frame *frame)
{
    return frame->module ? trace->modules[frame->module - 1].path : NULL;
}

static bool is_handler(const struct trace_frame *frame)
{
    static const char *const handlers[] = {"*BLBackTrace*", "*::printStack*", "*::sigHandler*",
                                           "for__signal_handl*", "tracebackqq_"};
    for (size_t i = 0; frame->symbol && i < sizeof handlers / sizeof *handlers; i++)
        if (fnmatch(handlers[i], frame->symbol, 0) == 0)
            return true;
    return false;
}

/* The code that a signal's handler returns to. */
static bool is_trampoline(const struct trace *trace, const struct trace_frame *frame)
{
    const char *module = module_name(trace, frame), *name = module ? basename(module) : "";
    if (frame->symbol)
        return strcmp(frame->symbol, "_sigtramp") == 0 ||
               strcmp(frame->symbol, "__restore_rt") == 0;
    return text_starts_with(name, "libpthread") || text_starts_with(name, "libc.") ||
           text_starts_with(name, "libc-") || text_starts_with(name, "libsystem_platform");
}

static size_t count_handlers(const struct trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i + 1 < trace->frame_count && i < MOST_HANDLER_FRAMES; i++) {
        const struct trace_frame *frame = &trace->frames[i];
        if (is_trampoline(trace, frame) && (trace->report.signal || count == i))
            return i + 1;
        if (is_handler(frame))
            count = i + 1;
        else if (frame->symbol)
            break;
    }
    return count;
}

static bool has_lines_in(const struct trace *trace, size_t module)
{
    for (size_t i = 0; i < trace->frame_count; i++)
        if (trace->frames[i].line && trace->frames[i].module == module)
            return true;
    return false;
}

/* Intel links its runtime into the program, where it is what has no lines. */
static bool is_runtime(const struct trace *trace, const struct trace_frame *frame)
{
    const char *module = module_name(trace, frame);
    if (module && (text_starts_with(module, "libsystem_") || text_starts_with(module, "libdyld") ||
                   text_starts_with(module, "libc++") || strcmp(module, "dyld") == 0))
        return true;
    return trace->format == TRACE_FORRTL && !frame->line &&
           (frame->symbol ? text_starts_with(frame->symbol, "for_") ||
                                text_starts_with(frame->symbol, "_intel_")
                          : has_lines_in(trace, frame->module));
}

/* Intel's addresses are those in the file, unless the program is position-independent. */
static const struct place *look_up(const struct trace_reader *reader, const struct trace *trace,
                                   const struct trace_frame *frame, bool is_return)
{
    const struct backtraces *all = reader->all;
    const char *module = module_name(trace, frame);
    if (trace->format != TRACE_FORRTL || frame->line || !all->program || !module ||
        frame->address > UINT32_MAX || !text_starts_with(basename(all->program), module))
        return NULL;
    struct binary *program = symbols_binary(all->symbols, all->program, NULL,
                                            all->trust_newer ? 0 : reader->written_unix_ns);
    const struct place *place = symbols_at(all->symbols, program, frame->address - is_return);
    return place->frames[0].function ? place : NULL;
}

void trace_resolve_named(struct trace_reader *reader, const struct trace *trace,
                         struct stack *stack)
{
    struct symbols *symbols = reader->all->symbols;
    size_t first = trace->handler_frames ? trace->handler_frames : count_handlers(trace);
    for (size_t i = first; i < trace->frame_count; i++) {
        const struct trace_frame *raw =
            &trace->frames[trace->is_outermost_first ? trace->frame_count - 1 - i : i];
        const struct place *place = look_up(reader, trace, raw, i > first);
        if (place) {
            stack_add_place(stack, place);
            continue;
        }
        if (trace->format == TRACE_PYTHON) {
            stack_add_place(stack, symbols_python(symbols, raw->symbol ? raw->symbol : "<module>",
                                                  raw->file ? raw->file : "", raw->line,
                                                  reader->written_unix_ns));
            continue;
        }
        struct frame frame =
            symbols_frame(symbols, raw->symbol, raw->file, raw->line, module_name(trace, raw));
        frame.address = raw->address;
        frame.own &= !is_runtime(trace, raw);
        stack_add_frame(stack, &frame);
    }
    stack->cut = trace->cut;
}
