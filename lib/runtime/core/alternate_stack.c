/* The runtime's stack is each thread's alternate signal stack, so that a sample needs no room on
 * the program's stack, and an overflow of that can be reported. The program sees only its own. */
#include "runtime/core/core.h"

#include "runtime/core/next.h"

#include <sys/syscall.h>
#include <unistd.h>

DECLARE_NEXT(sigaltstack)

static void use_ours_if_need_be(const struct recorder_thread *self)
{
    enum { SMALLEST_USABLE = 64 << 10 };
    if (self->their_stack.ss_flags & SS_DISABLE || self->their_stack.ss_size < SMALLEST_USABLE)
        syscall(SYS_sigaltstack, &self->our_stack, NULL);
}

RECORDER_EXPORT int sigaltstack(const stack_t *ss, stack_t *oss)
{
    struct recorder_thread *self = recorder_self;
    stack_t asked = ss ? *ss : (stack_t){0};
    int result = NEXT(sigaltstack)(ss, oss);
    if (result < 0 || !self)
        return result;
    if (oss && oss->ss_sp == self->our_stack.ss_sp) {
        int on_stack = oss->ss_flags & SS_ONSTACK;
        *oss = self->their_stack;
        oss->ss_flags |= oss->ss_flags & SS_DISABLE ? 0 : on_stack;
    }
    if (ss) {
        self->their_stack = asked.ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : asked;
        use_ours_if_need_be(self);
    }
    return result;
}

void core_lend_stack(struct recorder_thread *self)
{
    syscall(SYS_sigaltstack, NULL, &self->their_stack);
    use_ours_if_need_be(self);
}

void core_take_stack_back(const struct recorder_thread *self)
{
    syscall(SYS_sigaltstack, &self->their_stack, NULL);
}
