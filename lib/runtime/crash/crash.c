/* Installing the crash handler, and the failures that come as calls and not as signals. */
#include "runtime/crash/crash.h"

#include "runtime/core/signals.h"
#include "runtime/crash/dispositions.h"
#include "runtime/crash/handler.h"
#include "runtime/crash/public.h"
#include "runtime/crash/report.h"
#include "runtime/crash/signal_entry.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

static void start(void)
{
    cause_glibc_message = dlsym(RTLD_DEFAULT, "__abort_msg");
    cause_libc_abort = (uintptr_t)dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "abort");
    dispositions_begin(signal_entry, recorder_is_on("crash"));
    report_is_off |= !recorder_is_on("crash");
    modules_survey();
}

static void end(enum rank_state state, int status)
{
    if (state != RANK_EXITED)
        return;
    handler_await_death();
    if (status != 0)
        handler_report(NULL);
    stacks_take_own(NULL, STACK_EXITED);
}

/* It has no name, since the program's handlers need their usual stack even with crashes off. */
RECORDER_PART(crash) = {.start = start, .end = end, .forked = dispositions_end};

/* The launcher may well signal this rank before it has finished here. */
static void fail_in_mpi(enum cause_kind kind, int code, const char *message)
{
    sigset_t mask;
    signals_block(&mask);
    struct cause cause = cause_now(kind, NULL, NULL);
    cause.code = code;
    cause.message = message;
    handler_report(&cause);
    recorder_end(RANK_EXITED, code & 0xff);
    signals_mask(SIG_SETMASK, &mask, NULL);
}

void crash_mpi_abort(int code)
{
    fail_in_mpi(CAUSE_MPI_ABORT, code, NULL);
}

void crash_mpi_error(int code, const char *message)
{
    fail_in_mpi(CAUSE_MPI_ERROR, code, message);
}

RECORDER_EXPORT void rankwise_catch_crashes(int on)
{
    __typeof__(rankwise_catch_crashes) *next = PASS_ON(rankwise_catch_crashes);
    if (next)
        next(on);
    else if (on)
        recorder_start(START_FOR_API);
    report_is_off = !on;
}
