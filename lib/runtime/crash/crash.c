/* The crash handler's entry points. They record nothing yet. */
#include "runtime/crash/crash.h"

#include "runtime/crash/public.h"
#include "runtime/sigsafe/report.h"

void crash_library_starting(void)
{
}
void crash_library_started(void)
{
}
void crash_mpi_abort(int code)
{
    (void)code;
}
void crash_mpi_error(int code, const char *message)
{
    (void)code, (void)message;
}
void report_explain_abort(enum cause_kind kind, const char *message)
{
    (void)kind, (void)message;
}
RECORDER_EXPORT void rankwise_trap_fpe(unsigned traps)
{
    (void)traps;
}
RECORDER_EXPORT void rankwise_catch_crashes(int on)
{
    (void)on;
}
