#include "runtime/crash/handler.h"

#include "common/sigsafe/clock.h"
#include "runtime/core/signals.h"
#include "runtime/crash/dispositions.h"
#include "runtime/crash/report.h"
#include "runtime/heap/heap.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CANARY = 0x5eaf00d5, SLOW_MS = 2000, HOPELESS_MS = 4000 };

static RECORDER_TLS int dying_of;
static bool dying; /* some thread is */

/* Set while the program's handler runs. A longjmp out of it leaves these behind. */
struct crash_thread {
    const uint32_t *canary; /* in our frame under that handler; NULL if there is none */
    struct range inside;    /* stack pointers that belong to it */
    uintptr_t call_site;    /* of the frame that holds the canary */
    int64_t entered_ns;
    struct cause handled;
};

/* A signal that is being handled. */
struct delivery {
    siginfo_t *info;
    ucontext_t *context;
    struct sigaction theirs;
    struct cause cause;
    int errno_seen;
    int fatal; /* the signal that is to end the process, or 0 */
    bool outermost;
};

static const struct recorder_part handler_part;

static struct crash_thread *own_state(void)
{
    return recorder_state(recorder_self, &handler_part);
}

static bool seems_in_their_handler(const struct crash_thread *state, uintptr_t sp)
{
    const uint32_t *canary = state ? __atomic_load_n(&state->canary, __ATOMIC_ACQUIRE) : NULL;
    return canary && range_has(state->inside, sp) && memory_holds(canary, CANARY);
}

static bool look_for_call_site(const struct frame *frame, void *context)
{
    uintptr_t *wanted = context;
    if (frame->address == *wanted)
        *wanted = 0;
    return *wanted;
}

/* For this thread. After a longjmp the canary may survive in the program's unused locals, so a
 * stack that can be followed to its end has the last word. */
static bool is_in_their_handler(const struct crash_thread *state, uintptr_t sp)
{
    if (!seems_in_their_handler(state, sp))
        return false;
    uintptr_t wanted = state->call_site;
    return !unwind(&(struct walk){NULL, recorder_self->stack, SEARCH_SPARINGLY, look_for_call_site,
                                  &wanted}) ||
           !wanted;
}

static void report_first_cause(const struct cause *cause, uintptr_t sp)
{
    const struct crash_thread *state = own_state();
    if (is_in_their_handler(state, sp))
        report_write(&state->handled);
    else if (cause)
        report_write(cause);
}

static void report_from_here(void *cause)
{
    const struct crash_thread *state = own_state();
    report_first_cause(cause, state ? state->inside.low : 0); /* the walk decides */
}

void handler_report(const struct cause *cause)
{
    recorder_on_own_stack(report_from_here, (void *)cause);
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
    enum { TIMEOUT_S = 90 }; /* longer than recorder_end can take */
    for (int s = 0; !dying_of && __atomic_load_n(&dying, __ATOMIC_ACQUIRE) && s < TIMEOUT_S; s++)
        syscall(SYS_nanosleep, &(struct timespec){.tv_sec = 1}, NULL);
}

/* Returns the signal that is to end the process. */
static int prepare_to_die(const struct cause *cause, ucontext_t *context)
{
    if (!dying_of && dispositions_are_ours()) {
        if (__atomic_exchange_n(&dying, true, __ATOMIC_ACQ_REL))
            handler_await_death();
        dying_of = cause->signal;
        report_and_save(cause, context);
    }
    int signal = dying_of ? dying_of : cause->signal;
    sigfillset(&context->uc_sigmask);
    sigdelset(&context->uc_sigmask, signal);
    return signal;
}

static void call_theirs(struct delivery *delivery)
{
    const struct sigaction *theirs = &delivery->theirs;
    int signal = delivery->info->si_signo;
    sigset_t mask;
    sigorset(&mask, &delivery->context->uc_sigmask, &theirs->sa_mask);
    if (!(theirs->sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    if (theirs->sa_flags & SA_RESETHAND)
        dispositions_reset(signal);
    signals_mask(SIG_SETMASK, &mask, NULL);
    errno = delivery->errno_seen;
    /* A one-argument handler ignores the others. */
    theirs->sa_sigaction(signal, delivery->info, delivery->context);
    delivery->errno_seen = errno;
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

/* Without us, the kernel would have had no stack to run it on. */
static bool could_not_have_run(const struct sigaction *theirs, const struct cause *cause)
{
    const struct recorder_thread *self = recorder_self;
    return self && (!(theirs->sa_flags & SA_ONSTACK) || self->their_stack.ss_flags & SS_DISABLE) &&
           cause_is_stack_overflow(cause);
}

/* Note the cause, and report it now unless the program has a handler to pass it on to. */
static void before_their_handler(void *argument)
{
    struct delivery *delivery = argument;
    struct cause *cause = &delivery->cause;
    struct crash_thread *state = own_state();
    bool is_fault = signal_facts(delivery->info->si_signo)->role == ROLE_FAULT;
    *cause = cause_now(is_fault ? CAUSE_SIGNAL : CAUSE_STOPPED, delivery->info, delivery->context);
    bool nested = is_in_their_handler(state, cause->registers.value[REGISTER_SP]);
    if (!is_fault && dispositions_are_ours() && !nested) {
        stacks_take_own(delivery->context, STACK_STOPPED);
        stacks_take_others(STACK_STOPPED);
    }
    if (cause_has_address(cause))
        heap_explain_fault((uintptr_t)cause->info.si_addr);
    delivery->outermost = state && !nested;
    if (!is_handler(&delivery->theirs) || dying_of || could_not_have_run(&delivery->theirs, cause))
        delivery->fatal = prepare_to_die(cause, delivery->context);
    else if (delivery->outermost && has_smashed_stack(cause))
        report_write(cause);
}

static void after_their_handler(void *argument)
{
    const struct delivery *delivery = argument;
    const struct cause *cause = &delivery->cause;
    /* abort() now ends the process, past our handler. */
    if (cause->signal == SIGABRT && cause->kind != CAUSE_SIGNAL)
        report_and_save(cause, delivery->context);
    else if (was_raised_again(cause->signal))
        report_first_cause(cause, cause->registers.value[REGISTER_SP]);
    else if (dispositions_get(cause->signal).sa_handler != SIG_DFL)
        report_withdraw(cause);
}

/* The lowest address that a handler called from HERE can reach. */
static uintptr_t stack_floor(uintptr_t here, const ucontext_t *context)
{
    enum { ON_AN_UNKNOWN_STACK = 8 << 20 };
    uintptr_t base = (uintptr_t)context->uc_stack.ss_sp;
    if (here - base < context->uc_stack.ss_size)
        return base;
    if (range_has(recorder_self->stack, here))
        return recorder_self->stack.low;
    return here > ON_AN_UNKNOWN_STACK ? here - ON_AN_UNKNOWN_STACK : 0;
}

__attribute__((noinline)) static void pass_on(struct delivery *delivery)
{
    struct crash_thread *state = delivery->outermost ? own_state() : NULL;
    volatile uint32_t canary = CANARY;
    if (state) {
        uintptr_t here = (uintptr_t)&canary;
        state->inside = (struct range){stack_floor(here, delivery->context), here};
        state->call_site = machine_strip((uintptr_t)__builtin_return_address(0)) - 1;
        state->entered_ns = clock_ns(CLOCK_MONOTONIC);
        state->handled = delivery->cause;
        __atomic_store_n(&state->canary, (const uint32_t *)here, __ATOMIC_RELEASE);
    }
    call_theirs(delivery);
    if (state)
        state->canary = NULL;
}

/* This may be on a small stack of the program's, so our own work is done on ours. */
__attribute__((noinline)) static void dispatch(siginfo_t *info, ucontext_t *context,
                                               const struct sigaction *theirs)
{
    struct delivery delivery = {
        .info = info, .context = context, .theirs = *theirs, .errno_seen = errno};
    if ((info->si_signo == SIGSEGV || info->si_signo == SIGBUS) && info->si_code > 0)
        memory_abandon_work(&context->uc_sigmask);
    if (is_handler(theirs) && !dispositions_are_ours()) {
        call_theirs(&delivery);
        errno = delivery.errno_seen;
        return;
    }
    recorder_on_own_stack(before_their_handler, &delivery);
    if (delivery.fatal) {
        /* It strikes as this handler returns, so a core file shows the faulting frame. */
        signals_mask(SIG_BLOCK, &(sigset_t){{~0UL}}, NULL);
        dispositions_raise_default(delivery.fatal);
    } else {
        pass_on(&delivery);
        recorder_on_own_stack(after_their_handler, &delivery);
    }
    errno = delivery.errno_seen;
}

void handler_on_signal(int signal, siginfo_t *info, void *context)
{
    struct sigaction theirs = dispositions_get(signal);
    if (dispositions_only_relay(signal, &theirs))
        theirs.sa_sigaction(signal, info, context);
    else
        dispatch(info, context, &theirs);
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

static bool is_in_libc(uintptr_t address)
{
    const struct module *module = modules_find(address, SEARCH_KNOWN);
    return module && range_has(module->code, cause_libc_abort);
}

/* Report a fault whose handler has stuck, and end a hopeless one. */
static void check_stuck(struct recorder_thread *thread)
{
    const struct crash_thread *state = recorder_state(thread, &handler_part);
    const struct sampler_thread *watched = thread->sampler;
    struct kernel_entry entry;
    if (!has_lasted(state, SLOW_MS) || !proc_thread_is_blocked(watched->tid, &entry) ||
        !seems_in_their_handler(state, entry.sp))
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

static void end_thread(struct recorder_thread *self)
{
    ((struct crash_thread *)recorder_state(self, &handler_part))->canary = NULL;
}

RECORDER_PART(handler) = {.name = "crash",
                          .state_size = sizeof(struct crash_thread),
                          .end_thread = end_thread,
                          .tick = check_own_handler,
                          .watch = check_stuck};
