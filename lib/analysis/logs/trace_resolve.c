/* From a trace's addresses to a stack. Other writers begin with their own handler, leave return
 * addresses as they are, and give no build-id. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_HANDLER_FRAMES = 2, AMREX_HANDLER_FRAMES = 2, LARGEST_PROGRAM = 1 << 30 };

/* Add the frames that addr2line or eu-addr2line printed as TEXT, which is changed. */
static void stack_add_addr2line(struct stack *stack, struct symbols *symbols, char *text,
                                const char *module)
{
    size_t first = stack->count;
    for (char *function; (function = text_next_line(&text));) {
        if (text_starts_with(function, "(inlined by) "))
            function += strlen("(inlined by) ");
        char *inlined = strstr(function, " inlined at "), *at = strstr(function, " at ");
        char *location = at && !inlined ? at + strlen(" at ") : text_next_line(&text);
        if (inlined || at)
            *(inlined ? inlined : at) = '\0';
        int line = location ? log_split_location(location) : 0;
        if (*function == '?')
            continue;
        struct frame frame = symbols_frame(symbols, function, line ? location : NULL, line, module);
        if (stack->count > first)
            stack->frames[stack->count - 1].frame.inlined = true;
        stack_add_frame(stack, &frame);
    }
}

/* A relative path is from where the job ran, which is most likely where its trace lies. */
static char *locate(const char *trace_path, const char *module)
{
    const char *name = basename(trace_path);
    if (*module == '/' || name == trace_path)
        return NULL;
    char *beside = xasprintf("%.*s%s", (int)(name - trace_path), trace_path,
                             text_starts_with(module, "./") ? module + 2 : module);
    if (access(beside, F_OK) == 0)
        return beside;
    free(beside);
    return NULL;
}

static void find_binaries(const struct trace_reader *reader, struct trace *trace)
{
    int64_t ran = trace->report.unix_ns ? trace->report.unix_ns : reader->written_unix_ns;
    for (size_t i = 0; i < trace->module_count; i++) {
        struct trace_module *module = &trace->modules[i];
        char *beside = locate(reader->path, module->path);
        module->binary = symbols_binary(reader->all->symbols, beside ? beside : module->path,
                                        module->build_id, reader->all->trust_newer ? 0 : ran);
        free(beside);
    }
}

static struct binary *binary_of(const struct trace *trace, const struct trace_frame *frame)
{
    return frame->module ? trace->modules[frame->module - 1].binary : NULL;
}

static const char *module_of(const struct trace *trace, const struct trace_frame *frame)
{
    return frame->module ? trace->modules[frame->module - 1].path : "";
}

/* TEXT, which is changed, is "FUNCTION at FILE:LINE" or only a phrase. */
static const struct place *python_place(struct symbols *symbols, char *text, int64_t ran_unix_ns)
{
    char *at = strstr(text, " at "), *file = at ? at + strlen(" at ") : NULL;
    if (at)
        *at = '\0';
    int line = file ? log_split_location(file) : 0;
    return symbols_python(symbols, text, file ? file : "", line, ran_unix_ns);
}

static void resolve_own(struct symbols *symbols, const struct trace *trace, struct stack *stack)
{
    const char *called =
        trace->report.kind == CRASH_MPI_ABORT ? "MPI_Abort" : trace->report.mpi_call;
    size_t starts[MOST_TRACE_FRAMES];
    bool has_python = false;
    for (size_t i = 0; i < trace->frame_count; i++)
        has_python |= trace->frames[i].resolved != NULL;
    for (size_t i = 0; i < trace->frame_count; i++) {
        const struct trace_frame *frame = &trace->frames[i];
        starts[i] = stack->count;
        const struct place *place =
            frame->resolved ? python_place(symbols, frame->resolved, trace->report.unix_ns)
                            : symbols_at(symbols, binary_of(trace, frame), frame->address);
        if (i == 0 || !has_python || !symbols_is_hidden(symbols, place))
            stack_add_caller(stack, symbols, place, called);
        struct stack_frame *last = &stack->frames[stack->count - 1];
        last->omitted += frame->omitted;
        if (frame->repeats && stack->count > starts[i + 1 - frame->cycle]) {
            last->repeats = frame->repeats;
            last->cycle = (uint32_t)(stack->count - starts[i + 1 - frame->cycle]);
        }
    }
}

/* The frame that a signal interrupted, or 0 if the handler was called like any function. It comes
 * after the code that handlers return to, which is in the vDSO, or aligned and in the C library. */
static size_t find_interrupted(const struct trace *trace)
{
    size_t handlers = 0;
    for (size_t i = 0; i + 1 < trace->frame_count && handlers <= MOST_HANDLER_FRAMES; i++) {
        const struct trace_frame *frame = &trace->frames[i];
        const char *name = basename(module_of(trace, frame)), *next = frame[1].symbol;
        bool in_libc = text_starts_with(name, "libc.") || text_starts_with(name, "libc-") ||
                       text_starts_with(name, "libpthread");
        if (text_starts_with(name, "linux-vdso") ||
            (in_libc && frame->address % 16 == 0 && !frame->symbol &&
             !(next && text_starts_with(next, "__libc_start"))))
            return i + 1;
        handlers += !text_starts_with(name, "librankwise") && !text_starts_with(name, "libucs.");
    }
    return 0;
}

static void resolve_glibc_frame(struct backtraces *all, const struct trace *trace,
                                struct trace_frame *frame, bool is_return, struct stack *stack)
{
    struct binary *binary = binary_of(trace, frame);
    uint64_t start =
        frame->symbol && binary ? symbols_address_of(all->symbols, binary, frame->symbol) : 0;
    const struct place *place = NULL;
    if (start || !frame->symbol)
        place = symbols_at(all->symbols, binary, start + frame->address - is_return);
    size_t before = stack->count;
    if (frame->resolved &&
        !(place && (place->frames[0].line || place->frames[0].entry || place->frames[0].function)))
        stack_add_addr2line(stack, all->symbols, frame->resolved, module_of(trace, frame));
    if (stack->count > before) {
        all->borrowed_lines |= stack->frames[stack->count - 1].frame.own;
    } else if (place) {
        stack_add_caller(stack, all->symbols, place, NULL);
    } else {
        struct frame named =
            symbols_frame(all->symbols, frame->symbol, NULL, 0, module_of(trace, frame));
        stack_add_frame(stack, &named);
    }
}

static bool is_amrex_handler(const struct trace_frame *frame)
{
    return frame->symbol && strstr(frame->symbol, "BLBackTrace");
}

static void resolve_glibc(struct backtraces *all, struct trace *trace, struct stack *stack)
{
    size_t interrupted = find_interrupted(trace), first = interrupted;
    if (!interrupted && trace->format == TRACE_AMREX)
        while (first < trace->frame_count &&
               (first < AMREX_HANDLER_FRAMES || is_amrex_handler(&trace->frames[first])))
            first++;
    for (size_t i = first; i < trace->frame_count; i++)
        resolve_glibc_frame(all, trace, &trace->frames[i], !interrupted || i > interrupted, stack);
}

/* gfortran gives addresses in the process alone. Where the program was loaded follows from the last
 * frame, which is just past its entry point. False if no frame fits. */
static bool find_load_address(const struct trace *trace, uint64_t entry, uint64_t *load)
{
    const uint64_t length_of_start = 64;
    for (size_t i = trace->frame_count; entry && i-- > 0 && i + 2 >= trace->frame_count;) {
        uint64_t distance = trace->frames[i].address - entry;
        *load = distance - distance % PAGE;
        if (distance % PAGE < length_of_start)
            return true;
    }
    return false;
}

/* The trace begins in gfortran's runtime, whose frames have no names and lie with the other
 * libraries. Under Rankwise our handler is among them, with names if it was built with -g. */
static size_t count_gfortran_handlers(const struct trace *trace, const uint64_t *load)
{
    size_t count = 0;
    for (; count + 1 < trace->frame_count; count++) {
        const struct trace_frame *frame = &trace->frames[count];
        bool is_ours = frame->resolved && strstr(frame->resolved, "lib/runtime/");
        bool is_library = frame->address >> 30 == trace->frames[0].address >> 30 &&
                          !(load && frame->address - *load < LARGEST_PROGRAM);
        if (!is_ours && (frame->symbol || !is_library))
            break;
    }
    return count;
}

static void resolve_gfortran(const struct trace_reader *reader, struct trace *trace,
                             struct stack *stack)
{
    struct backtraces *all = reader->all;
    struct binary *program = NULL;
    uint64_t load = 0;
    if (all->program) {
        program = symbols_binary(all->symbols, all->program, NULL,
                                 all->trust_newer ? 0 : reader->written_unix_ns);
        if (!find_load_address(trace, symbols_address_of(all->symbols, program, NULL), &load))
            program = NULL;
    }
    for (size_t i = count_gfortran_handlers(trace, program ? &load : NULL); i < trace->frame_count;
         i++) {
        struct trace_frame *raw = &trace->frames[i];
        int line = raw->resolved ? log_split_location(raw->resolved) : 0;
        bool in_program = program && raw->address - load < LARGEST_PROGRAM;
        if (raw->address == UINT64_MAX)
            continue;
        struct frame frame =
            symbols_frame(all->symbols, raw->symbol, line ? raw->resolved : NULL, line, NULL);
        frame.address = raw->address;
        if (in_program && !line)
            stack_add_place(stack, symbols_at(all->symbols, program, raw->address - load));
        else
            stack_add_frame(stack, &frame);
    }
    all->lacks_program |= !stack_where(stack);
}

/* UCX's own lookup gives no modules, so a frame is the user's if its name allows. The first frames
 * are the handler, and the code that it returns to, under the name of some neighbour. */
static void resolve_named(struct symbols *symbols, struct trace *trace, struct stack *stack)
{
    bool in_handler = trace->report.kind == CRASH_SIGNAL;
    for (struct trace_frame *raw = trace->frames; raw < trace->frames + trace->frame_count; raw++) {
        if (!raw->resolved || (in_handler && text_starts_with(raw->symbol, "ucs_")))
            continue;
        int line = log_split_location(raw->resolved);
        struct frame frame = symbols_frame(symbols, raw->symbol, NULL, 0, NULL);
        if (frame.own && line)
            frame = symbols_frame(symbols, raw->symbol, raw->resolved, line, NULL);
        frame.address = raw->address;
        if (!in_handler || line)
            stack_add_frame(stack, &frame);
        in_handler = false;
    }
}

void trace_resolve(struct trace_reader *reader, struct trace *trace, struct stack *stack)
{
    find_binaries(reader, trace);
    if (trace->format == TRACE_RANKWISE)
        resolve_own(reader->all->symbols, trace, stack);
    else if (trace->format == TRACE_GFORTRAN)
        resolve_gfortran(reader, trace, stack);
    else if (trace->format == TRACE_UCX && trace->frame_count && trace->frames[0].resolved)
        resolve_named(reader->all->symbols, trace, stack);
    else
        resolve_glibc(reader->all, trace, stack);
    stack->cut = trace->cut;
}
