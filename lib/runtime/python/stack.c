/* One call of the interpreter's loop runs one or more Python frames. From 3.10 it leaves a mark
 * among its locals, so the two stacks are merged by address, and need no symbols. Either way each
 * Python frame is shown once and in order, however little of the native stack can be followed. */
#include "runtime/python/stack.h"

#include "runtime/core/recorder.h"
#include "runtime/python/lines.h"
#include "runtime/unwind/cfi.h"

struct python_landmarks python_landmarks;

enum { PAGE = 4096, CHECKED_PAGES = 16 };

struct checked_memory {
    struct range trusted;
    uintptr_t pages[CHECKED_PAGES]; /* their numbers, plus 1 */
};

struct merge {
    const struct walk *walk;
    struct checked_memory memory;
    struct cpython_reader reader;
    struct cpython_cursor cursor;
    uintptr_t anchor;    /* of the cursor's run */
    struct frame callee; /* the last native frame */
    bool shows_interpreter, has_begun, has_frames, is_stopped;
};

static bool read_checked(void *context, uintptr_t address, void *to, size_t size)
{
    struct checked_memory *memory = context;
    if (address + size < address)
        return false;
    if (!range_has(memory->trusted, address) || address + size > memory->trusted.high)
        for (uintptr_t page = address / PAGE; page * PAGE < address + size; page++) {
            if (memory->pages[page % CHECKED_PAGES] != page + 1 &&
                !memory_is_readable(page * PAGE, 1))
                return false;
            memory->pages[page % CHECKED_PAGES] = page + 1;
        }
    memcpy(to, (const void *)address, size);
    return true;
}

static uintptr_t find_thread(const struct merge *merge)
{
    uintptr_t top = merge->walk->stack.high;
    if (top == (recorder_self ? recorder_self->stack.high : 0))
        return interpreter.own_thread();
    for (struct recorder_thread *thread = __atomic_load_n(&recorder_threads, __ATOMIC_ACQUIRE);
         thread; thread = thread->next)
        if (thread->taken && thread->stack.high == top)
            return cpython_find_thread(&merge->reader, thread->pthread, thread->pthread + 1);
    return 0;
}

static bool leads_to_a_line(const struct merge *merge, struct cpython_cursor cursor)
{
    enum { FURTHEST = 8 };
    struct cpython_frame frame;
    for (int i = 0; i < FURTHEST && cpython_next(&merge->reader, &cursor, &frame); i++)
        if (python_line_of(&merge->reader, &frame).key)
            return true;
    return false;
}

static void begin(struct merge *merge)
{
    const struct cpython_reader *reader = &merge->reader;
    struct cpython_cursor *cursor = &merge->cursor;
    merge->has_begun = true;
    *cursor = cpython_begin(reader, find_thread(merge));
    merge->has_frames = leads_to_a_line(merge, *cursor);
    /* Python 3.11 and 3.12 publish a C frame just before they fill it in. */
    if (!merge->has_frames && !interpreter.python.layout.thread_frame) {
        cursor->cframe = CPYTHON_WORD(reader, cursor->cframe, cframe_previous);
        cursor->frame = CPYTHON_WORD(reader, cursor->cframe, cframe_frame);
        merge->has_frames = leads_to_a_line(merge, *cursor);
    }
    merge->anchor = cpython_anchor(reader, *cursor);
}

static void pass_on(struct merge *merge, const struct frame *frame)
{
    merge->is_stopped = merge->is_stopped || !merge->walk->visit(frame, merge->walk->context);
}

static void pass_line_on(struct merge *merge, uint64_t key)
{
    if (key)
        pass_on(merge, &(struct frame){.address = key, .module = &python_module});
}

static bool has_more(const struct merge *merge)
{
    return merge->has_frames && merge->cursor.frame && !merge->is_stopped;
}

static void pass_run_on(struct merge *merge)
{
    struct cpython_frame frame = {0};
    while (!frame.ends_run && !merge->is_stopped &&
           cpython_next(&merge->reader, &merge->cursor, &frame))
        pass_line_on(merge, python_line_of(&merge->reader, &frame).key);
    merge->anchor = cpython_anchor(&merge->reader, merge->cursor);
}

/* The compiler moves the loop's rare paths elsewhere. They have its frame from their first byte. */
static bool is_loop(const struct frame *frame)
{
    enum { PAST_PROLOGUE = 256 };
    static int64_t size;
    struct cfi_row row;
    if (frame->function == python_landmarks.loop)
        return true;
    if (!size)
        size = cfi_find(frame->module, python_landmarks.loop + PAST_PROLOGUE, &row)
                   ? row.rules.cfa_offset
                   : -1;
    return (int64_t)(frame->stack.high - frame->stack.low) == size &&
           cfi_find(frame->module, frame->function, &row) && row.rules.cfa_offset == size;
}

static bool is_or_follows(const struct frame *frame, uintptr_t function)
{
    struct cfi_row row;
    return frame->function == function ||
           (frame_is_in(frame, (const void *)function) && cfi_find(frame->module, function, &row) &&
            machine_jumps_to(frame->module->code, (struct range){function, row.function_end},
                             frame->function) == LEADS_LIKELY);
}

/* The interpreter has a condition variable only for the GIL, and semaphores only for locks. */
static const char *name_wait(const struct frame *callee)
{
    const struct python_landmarks *marks = &python_landmarks;
    if (!callee->function || !frame_is_in(callee, (const void *)marks->awaits_gil))
        return NULL;
    for (size_t i = 0; i < sizeof marks->awaits_lock / sizeof *marks->awaits_lock; i++)
        if (is_or_follows(callee, marks->awaits_lock[i]))
            return PYTHON_AWAITS_LOCK;
    return is_or_follows(callee, marks->awaits_gil) ? PYTHON_AWAITS_GIL : NULL;
}

static void visit_interpreter(struct merge *merge, const struct frame *frame)
{
    const struct python_landmarks *marks = &python_landmarks;
    if (!merge->has_begun) {
        begin(merge);
        const char *wait = marks->shares_module ? NULL : name_wait(&merge->callee);
        if (wait)
            pass_line_on(merge, python_line_add("", wait, 0));
    }
    bool runs_python = false;
    if (interpreter.python.layout.minor == 9) {
        if ((runs_python = has_more(merge) && is_loop(frame)))
            pass_run_on(merge);
    } else {
        for (; has_more(merge) && merge->anchor < frame->stack.high; runs_python = true)
            pass_run_on(merge);
    }
    if (merge->shows_interpreter || !merge->has_frames || (marks->shares_module && !runs_python))
        pass_on(merge, frame);
}

static bool visit(const struct frame *frame, void *context)
{
    struct merge *merge = context;
    if (frame->module == interpreter.module)
        visit_interpreter(merge, frame);
    else
        pass_on(merge, frame);
    merge->callee = *frame;
    return !merge->is_stopped;
}

static void pass_rest_on(void *argument)
{
    struct merge *merge = argument;
    if (!merge->has_begun)
        begin(merge);
    while (has_more(merge))
        pass_run_on(merge);
}

bool python_unwind(const struct walk *walk, bool everything)
{
    struct merge merge = {.walk = walk, .memory.trusted = walk->stack};
    merge.shows_interpreter = everything || python_landmarks.is_shown;
    merge.reader = (struct cpython_reader){&interpreter.python, read_checked, &merge.memory};
    struct walk native = *walk;
    native.visit = visit;
    native.context = &merge;
    bool rooted = unwind_native(&native);
    if (!merge.is_stopped && (merge.has_begun || !rooted))
        memory_guard(pass_rest_on, &merge);
    return rooted;
}
