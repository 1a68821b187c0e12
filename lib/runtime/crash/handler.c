#include "runtime/crash/handler.h"

#include "common/sigsafe/clock.h"
#include "runtime/crash/dispositions.h"
#include "runtime/crash/report.h"
#include "runtime/sampler/sampling.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CANARY = 0x5eaf00d5, SLOW_MS = 2000, HOPELESS_MS = 4000 };

static RECORDER_TLS int dying_of;
static bool dying; /* some thread is */

static struct crash_thread *own_state(void)
{
    return recorder_self ? recorder_self->crash : NULL;
}

static bool is_in_their_handler(const struct crash_thread *state, uintptr_t sp)
{
    const uint32_t *canary = state ? __atomic_load_n(&state->canary, __ATOMIC_ACQUIRE) : NULL;
    return canary && range_has(state->inside, sp) && memory_holds(canary, CANARY);
}

static void report_first_cause(const struct cause *cause, uintptr_t sp)
{
    const struct crash_thread *state = own_state();
    if (is_in_their_handler(state, sp))
        report_write(&state->handled);
    else if (cause)
        report_write(cause);
}

void handler_report(const struct cause *cause)
{
    report_first_cause(cause, (uintptr_t)__builtin_frame_address(0));
}

static void report_and_save(const struct cause *cause, const ucontext_t *context)
{
    if (signal_facts(cause->signal)->role != ROLE_OTHER)
        report_first_cause(cause, cause->registers.value[REGISTER_SP]);
    stacks_take_own(context, STACK_EXITED);
    recorder_end(RANK_SIGNALLED, cause->signal);
}

/* Without us the process would be gone by now, so no other thread may end it in another way. */
void handler_await_death(void)
{
    enum { PATIENCE_S = 90 }; /* longer than recorder_end can take */
    for (int s = 0; !dying_of && __atomic_load_n(&dying, __ATOMIC_ACQUIRE) && s < PATIENCE_S; s++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 1}, NULL);
}

/* The signal strikes again as the handler returns, so a core file shows the faulting frame. */
static void die(const struct cause *cause, ucontext_t *context)
{
    if (!dying_of && dispositions_are_ours()) {
        if (__atomic_exchange_n(&dying, true, __ATOMIC_ACQ_REL))
            handler_await_death();
        dying_of = cause->signal;
        report_and_save(cause, context);
    }
    int signal = dying_of ? dying_of : cause->signal;
    sigfillset(&context->uc_sigmask);
    signals_mask(SIG_SETMASK, &context->uc_sigmask, NULL);
    sigdelset(&context->uc_sigmask, signal);
    dispositions_raise_default(signal);
}

static void call_theirs(const struct sigaction *theirs, siginfo_t *info, ucontext_t *context,
                        int *errno_seen)
{
    int signal = info->si_signo;
    sigset_t mask;
    sigorset(&mask, &context->uc_sigmask, &theirs->sa_mask);
    if (!(theirs->sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    if (theirs->sa_flags & SA_RESETHAND)
        dispositions_reset(signal);
    signals_mask(SIG_SETMASK, &mask, NULL);
    errno = *errno_seen;
    theirs->sa_sigaction(signal, info, context); /* a one-argument handler ignores the others */
    *errno_seen = errno;
}

static bool was_raised_again(int signal)
{
    sigset_t pending;
    return dispositions_get(signal).sa_handler == SIG_DFL && sigpending(&pending) == 0 &&
           sigismember(&pending, signal);
}

static bool is_sound(const struct frame *frame, void *context)
{
    unsigned *frames_left = context;
    return frame->module && --*frames_left;
}

/* A handler that calls backtrace() faults on such a stack, and the kernel then ends the process
 * unseen. Generated code is in no module either, but its programs recover from faults all day. */
static bool has_smashed_stack(const struct cause *cause)
{
    enum { MOST_CHECKS = 8, FAR_ENOUGH = 4096 };
    static uint64_t checks;
    if (cause->kind != CAUSE_SIGNAL || cause->info.si_code <= 0 ||
        __atomic_fetch_add(&checks, 1, __ATOMIC_RELAXED) >= MOST_CHECKS)
        return false;
    if (!modules_find(cause->registers.pc, SEARCH_FULLY))
        return cause->registers.pc == (uintptr_t)cause->info.si_addr;
    unsigned frames_left = FAR_ENOUGH;
    return !cause_unwind(cause, is_sound, &frames_left) && frames_left;
}

static void pass_on(const struct sigaction *theirs, const struct cause *cause, siginfo_t *info,
                    ucontext_t *context, int *errno_seen)
{
    enum { HANDLER_STACK = 256 << 10 };
    struct crash_thread *state = own_state();
    bool outermost = state && !is_in_their_handler(state, cause->registers.value[REGISTER_SP]);
    volatile uint32_t canary = CANARY;
    if (outermost) {
        uintptr_t here = (uintptr_t)&canary, base = (uintptr_t)context->uc_stack.ss_sp;
        bool on_alternate = here - base < context->uc_stack.ss_size;
        state->inside = (struct range){on_alternate ? base : here - HANDLER_STACK, here};
        state->entered_ns = clock_ns(CLOCK_MONOTONIC);
        state->handled = *cause;
        __atomic_store_n(&state->canary, (const uint32_t *)here, __ATOMIC_RELEASE);
        if (has_smashed_stack(cause))
            report_write(cause);
    }
    call_theirs(theirs, info, context, errno_seen);
    if (outermost)
        state->canary = NULL;

    /* abort() now ends the process, past our handler. */
    if (cause->signal == SIGABRT && cause->kind != CAUSE_SIGNAL)
        report_and_save(cause, context);
    else if (was_raised_again(cause->signal))
        report_first_cause(cause, cause->registers.value[REGISTER_SP]);
    else if (dispositions_get(cause->signal).sa_handler != SIG_DFL)
        report_withdraw(cause);
}

/* Without us, the kernel would have had no stack to run it on. */
static bool could_not_have_run(const struct sigaction *theirs, const struct cause *cause)
{
    const struct crash_thread *state = own_state();
    return state &&
           (!(theirs->sa_flags & SA_ONSTACK) || state->their_stack.ss_flags & SS_DISABLE) &&
           cause_is_stack_overflow(cause);
}

__attribute__((noinline)) static void dispatch(siginfo_t *info, ucontext_t *context,
                                               int *errno_seen)
{
    enum signal_role role = signal_facts(info->si_signo)->role;
    struct sigaction theirs = dispositions_get(info->si_signo);
    bool handled = theirs.sa_handler != SIG_DFL && theirs.sa_handler != SIG_IGN;
    if (role == ROLE_TICK || (handled && !dispositions_are_ours())) {
        if (handled)
            call_theirs(&theirs, info, context, errno_seen);
        return;
    }
    struct cause cause =
        cause_now(role == ROLE_FAULT ? CAUSE_SIGNAL : CAUSE_STOPPED, info, context);
    if (role != ROLE_FAULT && dispositions_are_ours() &&
        !is_in_their_handler(own_state(), cause.registers.value[REGISTER_SP])) {
        stacks_take_own(context, STACK_STOPPED);
        stacks_take_others(STACK_STOPPED);
    }
    if (handled && !dying_of && !could_not_have_run(&theirs, &cause))
        pass_on(&theirs, &cause, info, context, errno_seen);
    else
        die(&cause, context);
}

static bool has_lasted(const struct crash_thread *state, int64_t ms)
{
    return state && state->canary && state->handled.kind != CAUSE_STOPPED &&
           clock_ns(CLOCK_MONOTONIC) - state->entered_ns > ms * MS;
}

static void check_own_handler(const ucontext_t *context)
{
    struct crash_thread *state = own_state();
    struct registers registers;
    if (!state || !state->canary)
        return;
    machine_registers(&registers, context);
    if (!is_in_their_handler(state, registers.value[REGISTER_SP])) {
        state->canary = NULL;
        report_withdraw(&state->handled);
    } else if (has_lasted(state, SLOW_MS)) {
        report_write(&state->handled);
    }
}

void handler_on_signal(int signal, siginfo_t *info, void *context)
{
    int errno_seen = errno;
    if (sampling_is_tick(signal, info)) {
        sampling_tick(context);
        check_own_handler(context);
    } else {
        if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0)
            memory_abandon_work(&((ucontext_t *)context)->uc_sigmask);
        dispatch(info, context, &errno_seen);
    }
    errno = errno_seen;
}

static bool is_in_libc(uintptr_t address)
{
    const struct module *module = modules_find(address, SEARCH_KNOWN);
    return module && range_has(module->code, cause_libc_abort);
}

void handler_check_stuck(const struct sampler_thread *watched)
{
    const struct crash_thread *state = watched->thread->crash;
    struct kernel_entry entry;
    if (!has_lasted(state, SLOW_MS) || !proc_thread_is_blocked(watched->tid, &entry) ||
        !is_in_their_handler(state, entry.sp))
        return;
    report_write(&state->handled);

    /* It failed inside libc, as in malloc, and its handler now waits for the lock that it held. */
    static int64_t stuck_since_ns, stuck_cpu_ns;
    if (entry.call != SYS_futex || !is_in_libc(entry.pc) ||
        !is_in_libc(state->handled.registers.pc))
        return;
    int64_t cpu_ns = watched_cpu_ns(watched), now = clock_ns(CLOCK_MONOTONIC);
    if (cpu_ns != stuck_cpu_ns) {
        stuck_cpu_ns = cpu_ns;
        stuck_since_ns = now;
    } else if (now - stuck_since_ns > (int64_t)(HOPELESS_MS - SLOW_MS) * MS) {
        sigset_t none;
        sigemptyset(&none);
        recorder_end(RANK_SIGNALLED, state->handled.signal);
        dispositions_raise_default(state->handled.signal);
        signals_mask(SIG_SETMASK, &none, NULL);
    }
}
