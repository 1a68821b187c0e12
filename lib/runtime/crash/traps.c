/* Stopping at floating-point exceptions. Traps that the program sets itself are left alone. */
#include "runtime/crash/traps.h"

#include "common/sigsafe/safe_text.h"
#include "runtime/crash/public.h"
#include "runtime/heap/heap.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    unsigned traps;
} words[] = {
    {"invalid", RANKWISE_TRAP_INVALID},   {"zero", RANKWISE_TRAP_ZERO},
    {"overflow", RANKWISE_TRAP_OVERFLOW}, {"1", RANKWISE_TRAP_ALL},
    {"all", RANKWISE_TRAP_ALL},           {"0", 0},
};

static unsigned from_environment, from_program;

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
            recorder_warn(
                "RANKWISE_TRAP_FPE must be 1, or a list from invalid,zero,overflow, but it has",
                list);
    }
    return traps;
}

static void spare_libraries(void)
{
    traps_spare_hdf5();
    traps_spare_lapack();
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
        spare_libraries();
    traps_arm_this_thread(from_environment | from_program);
}

static void start(void)
{
    from_environment = parse_traps(getenv("RANKWISE_TRAP_FPE"));
    if (safe_is_on(getenv("RANKWISE_INIT_SNAN"))) {
        from_environment |= RANKWISE_TRAP_INVALID;
        heap_fill_with_nans();
    }
    if (from_environment)
        spare_libraries();
}

static void begin_thread(struct recorder_thread *self)
{
    (void)self;
    traps_arm_this_thread(from_environment | from_program);
}

RECORDER_PART(traps) = {.start = start, .begin_thread = begin_thread};
