#include "runtime/crash/cause.h"

#include "common/sigsafe/clock.h"
#include "runtime/core/in_call.h"
#include "runtime/crash/dispositions.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct glibc_abort_message **cause_glibc_message;
uintptr_t cause_libc_abort;

static RECORDER_TLS const char *explanation;
static RECORDER_TLS enum cause_kind explained_kind;

void cause_explain_abort(enum cause_kind kind, const char *message)
{
    explained_kind = kind;
    explanation = message;
}

static struct range stack_of(const struct cause *cause)
{
    return cause->thread ? cause->thread->stack : (struct range){0};
}

bool cause_unwind(const struct cause *cause, bool (*visit)(const struct frame *, void *),
                  void *context)
{
    return unwind_everything(&(struct walk){cause->signal ? &cause->registers : NULL,
                                            stack_of(cause), SEARCH_FULLY, visit, context});
}

struct abort_search {
    struct cause *cause;
    unsigned depth, callers;
};

static bool look_for_abort(const struct frame *frame, void *context)
{
    enum { DEEPEST = 12 };
    struct abort_search *search = context;
    if (search->cause->kind == CAUSE_ABORT && !frame_is_ours(frame))
        exception_examine(search->cause, frame, search->callers++);
    else if (frame->function == cause_libc_abort)
        search->cause->kind = CAUSE_ABORT;
    return search->cause->kind != CAUSE_EXCEPTION && ++search->depth < DEEPEST;
}

static void examine_abort(struct cause *cause)
{
    cause_unwind(cause, look_for_abort, &(struct abort_search){.cause = cause});
    if (cause->kind != CAUSE_ABORT)
        return;
    if (explanation) {
        cause->kind = explained_kind;
        cause->message = explanation;
        explanation = NULL;
    } else if (cause_glibc_message && *cause_glibc_message) {
        cause->message = (*cause_glibc_message)->text;
        if (strstr(cause->message, ": Assertion `"))
            cause->kind = CAUSE_ASSERTION;
    }
}

struct cause cause_now(enum cause_kind kind, const siginfo_t *info, const ucontext_t *context)
{
    const struct mpi_in_call *mpi = mpi_in_call();
    struct cause cause = {.kind = kind,
                          .unix_ns = clock_ns(CLOCK_REALTIME),
                          .thread = recorder_self,
                          .tid = (int32_t)syscall(SYS_gettid),
                          .mpi_call = mpi ? mpi->activity->current.call : CALL_NONE};
    if (!info)
        return cause;
    cause.signal = info->si_signo;
    cause.info = *info;
    machine_registers(&cause.registers, context);
    if (cause_has_address(&cause))
        cause.access = machine_fault_access(context);
    if (cause.signal == SIGABRT)
        examine_abort(&cause);
    return cause;
}

bool cause_has_address(const struct cause *cause)
{
    return (cause->signal == SIGSEGV || cause->signal == SIGBUS) && cause->info.si_code > 0 &&
           cause->info.si_code != SI_KERNEL;
}

bool cause_is_stack_overflow(const struct cause *cause)
{
    enum { NEAR = 4096 };
    uintptr_t address = (uintptr_t)cause->info.si_addr, sp = cause->registers.value[REGISTER_SP];
    if (cause->signal != SIGSEGV || !cause_has_address(cause) || address + NEAR < sp ||
        cause->access == ACCESS_EXECUTE)
        return false;
    /* A large local array takes the stack pointer far past the end in one step. */
    return address <= sp || (address < stack_of(cause).high && !memory_is_readable(sp, 1));
}

const char *cause_kind_name(enum cause_kind kind)
{
    static const char *const names[] = {"signal",    "abort",     "assertion", "exception",
                                        "mpi_abort", "mpi_error", "stopped"};
    return names[kind];
}

const char *cause_access_name(enum access access)
{
    static const char *const names[] = {NULL, "read", "write", "execute"};
    return names[access];
}

static const char *name_arithmetic_fault(int code)
{
    switch (code) {
    case FPE_INTDIV:
        return " (integer division by zero)";
    case FPE_INTOVF:
        return " (integer overflow)";
    case FPE_FLTDIV:
        return " (floating-point division by zero)";
    case FPE_FLTOVF:
        return " (floating-point overflow)";
    case FPE_FLTUND:
        return " (floating-point underflow)";
    case FPE_FLTRES:
        return " (inexact floating-point result)";
    case FPE_FLTINV:
        return " (invalid floating-point operation)";
    default:
        return "";
    }
}

/* x86's ud2, which no processor is meant to run. */
static bool is_compilers_trap(const uint8_t *code)
{
#ifdef __x86_64__
    return memory_is_readable((uintptr_t)code, 2) && code[0] == 0x0f && code[1] == 0x0b;
#else
    (void)code;
    return false;
#endif
}

static void describe_signal(const struct cause *cause, struct safe_text *text)
{
    static const char *const verbs[] = {" at", " reading", " writing", " jumping to"};
    const siginfo_t *info = &cause->info;
    safe_put(text, signal_facts(cause->signal)->name);
    if (cause_is_stack_overflow(cause))
        safe_put(text, " (stack overflow)");
    if (cause_has_address(cause)) {
        safe_join(text, verbs[cause->access], " address 0x", NULL);
        safe_put_digits(text, (uintptr_t)info->si_addr, 16, 1);
    } else if (info->si_code <= 0 && info->si_pid == getpid()) {
        safe_put(text, " raised by the program");
    } else if (info->si_code <= 0) {
        safe_put(text, cause->kind == CAUSE_STOPPED ? "" : " sent from outside");
    } else if (cause->signal == SIGSEGV || cause->signal == SIGBUS) {
        safe_put(text, " using a wild or misaligned pointer");
    } else if (cause->signal == SIGFPE) {
        safe_put(text, name_arithmetic_fault(info->si_code));
    } else if (cause->signal == SIGILL) {
        safe_put(text, is_compilers_trap(info->si_addr) ? " (a trap that the compiler put there)"
                                                        : " (illegal instruction)");
    }
}

void cause_describe(const struct cause *cause, struct safe_text *text)
{
    switch (cause->kind) {
    case CAUSE_ABORT:
        safe_put(text, "SIGABRT from abort()");
        break;
    case CAUSE_ASSERTION:
        safe_put(text, "SIGABRT from a failed assertion");
        break;
    case CAUSE_EXCEPTION:
        safe_put(text, "SIGABRT from an uncaught exception");
        break;
    case CAUSE_MPI_ABORT:
        safe_put(text, "MPI_Abort with code ");
        safe_put_integer(text, cause->code);
        break;
    case CAUSE_MPI_ERROR:
        safe_put(text, "a fatal MPI error");
        break;
    default:
        describe_signal(cause, text);
    }
}
