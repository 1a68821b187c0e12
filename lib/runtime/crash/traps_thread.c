/* Setting and masking this thread's floating-point traps. */
#include "runtime/crash/crash.h"
#include "runtime/crash/public.h"
#include "runtime/crash/traps.h"
#include "runtime/heap/heap.h"

#include <fenv.h>

static RECORDER_TLS int armed, held; /* FE_ bits: ours on this thread, and those masked for now */

static void enable(int exceptions)
{
    static bool warned;
    if (!exceptions)
        return;
    feclearexcept(exceptions); /* the x87 would trap on one that was raised before */
    if (feenableexcept(exceptions) < 0 && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        recorder_warn("this processor cannot trap floating-point exceptions", NULL);
}

void traps_arm_this_thread(unsigned asked)
{
    unsigned traps = recorder_in_helper ? 0 : asked;
    int wanted = (traps & RANKWISE_TRAP_INVALID ? FE_INVALID : 0) |
                 (traps & RANKWISE_TRAP_ZERO ? FE_DIVBYZERO : 0) |
                 (traps & RANKWISE_TRAP_OVERFLOW ? FE_OVERFLOW : 0);
    if (armed & ~wanted)
        fedisableexcept(armed & ~wanted);
    armed = wanted;
    if (recorder_library_depth)
        held = wanted;
    else
        enable(wanted);
}

void crash_library_starting(void)
{
    if (recorder_library_depth++)
        return;
    heap_library_starting();
    held = armed ? fegetexcept() & armed : 0;
    if (held)
        fedisableexcept(held);
}

void crash_library_started(void)
{
    if (--recorder_library_depth)
        return;
    heap_library_started();
    enable(held);
}
