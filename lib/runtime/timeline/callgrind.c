/* Has Callgrind instrument one zone or region, RANKWISE_CALLGRIND_ONLY, and nothing else. It must
 * have been started with --instr-atstart=no --collect-atstart=no. */
#include "runtime/timeline/followers.h"

#include "format/clock.h"
#include "runtime/core/recorder.h"

#include <stdlib.h>
#include <string.h>

/* Callgrind's client requests. They are made here so that the build needs no Valgrind. */
enum request {
    TOGGLE_COLLECTING = ('C' << 24 | 'T' << 16) + 2,
    START_INSTRUMENTING = TOGGLE_COLLECTING + 2,
    STOP_INSTRUMENTING,
};

/* Each switch makes Valgrind translate all code afresh, which pays only across a gap this long. */
enum { WORTHWHILE_GAP_NS = 200000000 };

static const char *wanted;
static uint32_t threads_inside;
static int64_t left_ns;
static bool visited, gaps_are_short;
static RECORDER_TLS uint32_t depth;

/* Rotations that come full circle and then a register's own value: nothing, except to Valgrind. */
static void request(enum request what)
{
    volatile uint64_t words[6] = {what};
#if defined(__x86_64__)
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n"
                     "xchgq %%rbx, %%rbx"
                     :
                     : "a"(words)
                     : "rdx", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0\n"
                     "ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     :
                     : "r"(words)
                     : "x3", "x4", "cc", "memory");
#else
    (void)words;
#endif
}

static uint64_t begin(uint32_t key, const char *name)
{
    (void)key;
    if (strcmp(name, wanted) != 0)
        return false;
    if (depth++)
        return true;
    if (__atomic_fetch_add(&threads_inside, 1, __ATOMIC_ACQ_REL) == 0) {
        gaps_are_short = visited && clock_ns(CLOCK_MONOTONIC) - left_ns < WORTHWHILE_GAP_NS;
        visited = true;
        request(START_INSTRUMENTING);
    }
    request(TOGGLE_COLLECTING);
    return true;
}

static void end(uint64_t was_wanted)
{
    if (!was_wanted || --depth)
        return;
    request(TOGGLE_COLLECTING);
    if (__atomic_sub_fetch(&threads_inside, 1, __ATOMIC_ACQ_REL) == 0) {
        if (!gaps_are_short)
            request(STOP_INSTRUMENTING);
        left_ns = clock_ns(CLOCK_MONOTONIC);
    }
}

static void warn_if_never_entered(void)
{
    if (!visited && recorder_segment)
        recorder_warn("Callgrind counted nothing, since no zone or region had the name", wanted);
}

const struct follower *callgrind_follower(void)
{
    static const struct follower follower = {begin, end, true};
    wanted = getenv("RANKWISE_CALLGRIND_ONLY");
    if (!wanted || !*wanted)
        return NULL;
    atexit(warn_if_never_entered);
    return &follower;
}
