/* Ticks come as signal 33, which glibc keeps for itself: it is in no set that sigfillset makes, and
 * a program can neither block it, handle it nor wait for it. So a tick is never left pending, where
 * it would end a pselect or be handed to a sigwait. glibc sends it when a thread changes its user
 * id, and those signals are passed on. */
#include "runtime/sampler/ticks.h"

#include "runtime/core/signals.h"
#include "runtime/sampler/sampling.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TICK_SIGNAL = 33 };

/* glibc's sigaction refuses the signal, so the kernel's is used. */
struct kernel_action {
    void (*handler)(int signal, siginfo_t *info, void *context);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static struct kernel_action glibcs;

#if defined(__x86_64__)
enum { HAS_RESTORER = 0x04000000 };
void ticks_return(void);
#define RESTORER ticks_return

/* The stack pointer is at a ucontext_t. An unwinder looks up the byte before a return address. */
__asm__(".pushsection .text\n"
        ".globl ticks_return\n"
        ".hidden ticks_return\n"
        ".type ticks_return, %function\n"
        ".cfi_startproc simple\n"
        ".cfi_signal_frame\n"
        ".cfi_def_cfa %rsp, 0\n"
        ".cfi_offset %r12, 72\n"
        ".cfi_offset %r13, 80\n"
        ".cfi_offset %r14, 88\n"
        ".cfi_offset %r15, 96\n"
        ".cfi_offset %rbp, 120\n"
        ".cfi_offset %rbx, 128\n"
        ".cfi_offset %rsp, 160\n"
        ".cfi_offset %rip, 168\n"
        "nop\n"
        "ticks_return:\n"
        "mov $15, %rax\n" /* rt_sigreturn */
        "syscall\n"
        ".cfi_endproc\n"
        ".size ticks_return, . - ticks_return\n"
        ".popsection\n");
#else
enum { HAS_RESTORER = 0 };
#define RESTORER NULL
#endif

static void on_signal(int signal, siginfo_t *info, void *context)
{
    int saved = errno;
    if (info->si_code == SI_TIMER) {
        sampling_tick(context);
        recorder_tick(context);
    } else if (glibcs.flags & SA_SIGINFO) {
        glibcs.handler(signal, info, context);
    }
    errno = saved;
}

/* glibc installs its handler as the first thread is started, so every new thread checks. */
static void install_handler(void)
{
    static const struct kernel_action ours = {on_signal,
                                              SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
                                              RESTORER, SIGNALS_BUT_FAULTS};
    struct kernel_action found;
    if (syscall(SYS_rt_sigaction, TICK_SIGNAL, NULL, &found, sizeof found.mask) < 0 ||
        found.handler == on_signal)
        return;
    glibcs = found;
    syscall(SYS_rt_sigaction, TICK_SIGNAL, &ours, NULL, sizeof ours.mask);
}

bool ticks_create_timer(clockid_t clock, int32_t tid, int32_t *timer)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL, ._sigev_un._tid = tid};
    install_handler();
    signals_mask(SIG_UNBLOCK, &(sigset_t){{SIGNAL_BIT(TICK_SIGNAL)}}, NULL);
    return syscall(SYS_timer_create, clock, &event, timer) == 0;
}
