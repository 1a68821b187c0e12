/* Every thread gets a stack for our handler, so that an overflow of its own can be reported. */
#include "runtime/core/next.h"
#include "runtime/crash/handler.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The program's handlers run on it too. Only pages that are touched cost memory. */
enum { STACK_SIZE = 512 << 10, GUARD_SIZE = 64 << 10, SMALLEST_USABLE = 64 << 10 };

DECLARE_NEXT(sigaltstack)

static void use_ours_if_need_be(const struct crash_thread *state)
{
    if (state->their_stack.ss_flags & SS_DISABLE || state->their_stack.ss_size < SMALLEST_USABLE)
        syscall(SYS_sigaltstack, &state->our_stack, NULL);
}

RECORDER_EXPORT int sigaltstack(const stack_t *ss, stack_t *oss)
{
    struct crash_thread *state = recorder_self ? recorder_self->crash : NULL;
    stack_t asked = ss ? *ss : (stack_t){0};
    int result = NEXT(sigaltstack)(ss, oss);
    if (result < 0 || !state)
        return result;
    if (oss && oss->ss_sp == state->our_stack.ss_sp) {
        int on_stack = oss->ss_flags & SS_ONSTACK;
        *oss = state->their_stack;
        oss->ss_flags |= oss->ss_flags & SS_DISABLE ? 0 : on_stack;
    }
    if (ss) {
        state->their_stack =
            asked.ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : asked;
        use_ours_if_need_be(state);
    }
    return result;
}

static struct crash_thread *create_state(void)
{
    char *memory = recorder_allocate(GUARD_SIZE + STACK_SIZE + sizeof(struct crash_thread));
    if (!memory)
        return NULL;
    mprotect(memory, GUARD_SIZE, PROT_NONE);
    struct crash_thread *state = (struct crash_thread *)(memory + GUARD_SIZE + STACK_SIZE);
    state->our_stack = (stack_t){.ss_sp = memory + GUARD_SIZE, .ss_size = STACK_SIZE};
    return state;
}

static void begin_thread(struct recorder_thread *self)
{
    struct crash_thread *state = self->crash ? self->crash : create_state();
    if (!state)
        return;
    syscall(SYS_sigaltstack, NULL, &state->their_stack);
    use_ours_if_need_be(state);
    self->crash = state;
}

/* The stack passes to another thread while this one may still take a signal. */
static void end_thread(struct recorder_thread *self)
{
    if (!self->crash)
        return;
    self->crash->canary = NULL;
    syscall(SYS_sigaltstack, &self->crash->their_stack, NULL);
}

RECORDER_PART(alternate_stack) = {.begin_thread = begin_thread, .end_thread = end_thread};
