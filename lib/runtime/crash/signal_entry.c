/* The kernel puts a signal's frame on our alternate stack. If the program's handler would have run
 * on the interrupted stack, the frame is moved there, so that the handler has all its usual room.
 * Returning from the moved frame, unwinding through it and jumping out of it all work as usual. */
#include "runtime/crash/signal_entry.h"

#include "runtime/core/recorder.h"
#include "runtime/core/valgrind.h"
#include "runtime/crash/dispositions.h"
#include "runtime/unwind/machine.h"

#include <errno.h>
#include <string.h>

#if defined(__x86_64__)

/* Not so if another handler has found ours in the kernel, and is calling it. */
static bool is_kernels_frame(uintptr_t bottom, const ucontext_t *context)
{
    return (uintptr_t)context == bottom + sizeof(void *);
}

static void correct_pointers(ucontext_t *moved, intptr_t distance)
{
    if (moved->uc_mcontext.fpregs)
        moved->uc_mcontext.fpregs = (fpregset_t)((char *)moved->uc_mcontext.fpregs + distance);
}

#else

static bool is_kernels_frame(uintptr_t bottom, const ucontext_t *context)
{
    return (uintptr_t)context == bottom + sizeof(siginfo_t);
}

/* Long vector registers are kept apart, behind a pointer in one record of a list. */
static void correct_pointers(ucontext_t *moved, intptr_t distance)
{
    for (struct _aarch64_ctx *record = (void *)moved->uc_mcontext.__reserved; record->magic;
         record = (void *)((char *)record + record->size))
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += distance;
}

#endif

static bool belongs_on_interrupted_stack(int signal)
{
    struct sigaction theirs = dispositions_get(signal);
    return is_handler(&theirs) &&
           (!(theirs.sa_flags & SA_ONSTACK) ||
            (recorder_self && recorder_self->their_stack.ss_flags & SS_DISABLE));
}

/* The frame begins at BOTTOM. Returns how far it was moved, which is 0 if it stays. */
__attribute__((used)) static intptr_t move_frame(int signal, uintptr_t bottom, ucontext_t *context)
{
    enum { RED_ZONE = 128, ALIGNMENT = 64, OUR_FRAMES = 2048 };
    if (!is_kernels_frame(bottom, context) || !belongs_on_interrupted_stack(signal) ||
        valgrind_is_running())
        return 0;
    struct registers registers;
    machine_registers(&registers, context);
    uintptr_t sp = registers.value[REGISTER_SP], low = (uintptr_t)context->uc_stack.ss_sp;
    struct range alternate = {low, low + context->uc_stack.ss_size};
    if (!range_has(alternate, bottom) || range_has(alternate, sp))
        return 0;

    intptr_t distance = (intptr_t)(sp - RED_ZONE - alternate.high) & -(intptr_t)ALIGNMENT;
    size_t size = alternate.high - bottom;
    int saved = errno;
    bool fits = memory_is_readable(bottom + distance - OUR_FRAMES, size + OUR_FRAMES);
    errno = saved;
    if (!fits)
        return 0;
    memcpy((void *)(bottom + distance), (const void *)bottom, size);
    correct_pointers((ucontext_t *)((char *)context + distance), distance);
    return distance;
}

__asm__(".pushsection .text\n"
        ".p2align 4\n"
        ".globl signal_entry\n"
        ".hidden signal_entry\n"
        ".type signal_entry, %function\n"
        "signal_entry:\n"
        ".cfi_startproc\n"
#if defined(__x86_64__)
        "endbr64\n"
        "sub $24, %rsp\n"
        ".cfi_def_cfa_offset 32\n"
        "mov %rdi, (%rsp)\n"
        "mov %rsi, 8(%rsp)\n"
        "mov %rdx, 16(%rsp)\n"
        "lea 24(%rsp), %rsi\n"
        "call move_frame\n"
        "mov (%rsp), %rdi\n"
        "mov 8(%rsp), %rsi\n"
        "mov 16(%rsp), %rdx\n"
        "add %rax, %rsi\n"
        "add %rax, %rdx\n"
        "lea 24(%rsp, %rax), %rsp\n"
        ".cfi_def_cfa_offset 8\n"
        "jmp handler_on_signal\n"
#else
        "hint 34\n" /* bti c */
        "stp x0, x1, [sp, -32]!\n"
        ".cfi_def_cfa_offset 32\n"
        "stp x2, x30, [sp, 16]\n"
        ".cfi_offset x30, -8\n"
        "add x1, sp, 32\n"
        "bl move_frame\n"
        "mov x9, x0\n"
        "ldp x2, x30, [sp, 16]\n"
        "ldp x0, x1, [sp], 32\n"
        ".cfi_def_cfa_offset 0\n"
        ".cfi_restore x30\n"
        "add x1, x1, x9\n"
        "add x2, x2, x9\n"
        "add x29, x29, x9\n"
        "add sp, sp, x9\n"
        "b handler_on_signal\n"
#endif
        ".cfi_endproc\n"
        ".size signal_entry, . - signal_entry\n"
        ".popsection\n");
