/* Running on the runtime's own stack, since the program's may be a coroutine's few pages. */
#include "runtime/core/recorder.h"
#include "runtime/core/signals.h"
#include "runtime/core/valgrind.h"

#include <sys/syscall.h>
#include <unistd.h>

void call_on_stack(void *argument, void (*work)(void *), uintptr_t top);

/* It is marked as a signal frame, which tells unwinders that the stack pointer may jump here. */
__asm__(".pushsection .text\n"
        ".p2align 4\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        "call_on_stack:\n"
        ".cfi_startproc\n"
        ".cfi_signal_frame\n"
#if defined(__x86_64__)
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
#else
        "stp x29, x30, [sp, -16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "mov x29, sp\n"
        ".cfi_def_cfa_register x29\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
#endif
        "ret\n"
        ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection\n");

static bool is_on(const stack_t *stack, uintptr_t sp)
{
    return sp - (uintptr_t)stack->ss_sp < stack->ss_size;
}

void recorder_on_own_stack(void (*work)(void *), void *argument)
{
    const struct recorder_thread *self = recorder_self;
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    uint64_t blocked = SIGNALS_BUT_FAULTS, mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &mask, sizeof mask);
    /* Memcheck would take a switch to a nearby stack for a huge frame. */
    if (!self || is_on(&self->our_stack, sp) || is_on(&self->their_stack, sp) ||
        valgrind_is_running())
        work(argument);
    else
        call_on_stack(argument, work, (uintptr_t)self->our_stack.ss_sp + self->our_stack.ss_size);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
