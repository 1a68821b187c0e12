/* Stopping at floating-point exceptions. Traps that the program sets itself are left alone. */
#include "runtime/crash/traps.h"

#include "runtime/crash/crash.h"
#include "runtime/crash/public.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

RECORDER_TLS int traps_library_depth;
RECORDER_TLS bool traps_in_helper;

static const struct {
    const char *name;
    unsigned traps;
} words[] = {
    {"invalid", RANKWISE_TRAP_INVALID},   {"zero", RANKWISE_TRAP_ZERO},
    {"overflow", RANKWISE_TRAP_OVERFLOW}, {"1", RANKWISE_TRAP_ALL},
    {"all", RANKWISE_TRAP_ALL},           {"0", 0},
};

static unsigned from_environment, from_program;
static RECORDER_TLS int armed, held; /* FE_ bits: ours on this thread, and those masked for now */

static unsigned parse_traps(const char *list)
{
    enum { WORDS = sizeof words / sizeof *words };
    static const char separators[] = ", \t\r\n";
    unsigned traps = 0;
    for (size_t length; list && *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        size_t i = 0;
        while (i < WORDS &&
               (strncasecmp(list, words[i].name, length) != 0 || words[i].name[length]))
            i++;
        if (i < WORDS)
            traps |= words[i].traps;
        else
            recorder_warn("RANKWISE_TRAP_FPE takes 1, or a list of invalid,zero,overflow, and not",
                          list);
    }
    return traps;
}

bool traps_wants_signalling_nans(void)
{
    const char *value = getenv("RANKWISE_INIT_SNAN");
    return value && *value && strcmp(value, "0") != 0;
}

static void enable(int exceptions)
{
    static bool warned;
    if (!exceptions)
        return;
    feclearexcept(exceptions); /* the x87 would trap on one that was raised before */
    if (feenableexcept(exceptions) < 0 && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        recorder_warn("this processor cannot trap floating-point exceptions", NULL);
}

static void arm_this_thread(void)
{
    unsigned traps = traps_in_helper ? 0 : from_environment | from_program;
    int wanted = (traps & RANKWISE_TRAP_INVALID ? FE_INVALID : 0) |
                 (traps & RANKWISE_TRAP_ZERO ? FE_DIVBYZERO : 0) |
                 (traps & RANKWISE_TRAP_OVERFLOW ? FE_OVERFLOW : 0);
    if (armed & ~wanted)
        fedisableexcept(armed & ~wanted);
    armed = wanted;
    if (traps_library_depth)
        held = wanted;
    else
        enable(wanted);
}

void crash_library_starting(void)
{
    if (traps_library_depth++ == 0 && (held = armed ? fegetexcept() & armed : 0))
        fedisableexcept(held);
}

void crash_library_started(void)
{
    if (--traps_library_depth == 0)
        enable(held);
}

RECORDER_EXPORT void rankwise_trap_fpe(unsigned traps)
{
    __typeof__(rankwise_trap_fpe) *next = PASS_ON(rankwise_trap_fpe);
    if (next) {
        next(traps);
        return;
    }
    recorder_start(START_FOR_API);
    if (__atomic_exchange_n(&from_program, traps, __ATOMIC_RELAXED) == 0 && traps)
        traps_spare_hdf5();
    arm_this_thread();
}

static void start(void)
{
    from_environment = parse_traps(getenv("RANKWISE_TRAP_FPE")) |
                       (traps_wants_signalling_nans() ? RANKWISE_TRAP_INVALID : 0);
    if (from_environment)
        traps_spare_hdf5();
}

static void begin_thread(struct recorder_thread *self)
{
    (void)self;
    arm_this_thread();
}

RECORDER_PART(traps) = {.start = start, .begin_thread = begin_thread};
