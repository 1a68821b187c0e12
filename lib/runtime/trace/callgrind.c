/* Has Callgrind instrument one zone or region, RANKWISE_CALLGRIND_ONLY, and nothing else. It must
 * have been started with --instr-atstart=no --collect-atstart=no. */
#include "runtime/trace/followers.h"

#include "common/sigsafe/clock.h"
#include "runtime/core/recorder.h"
#include "runtime/core/valgrind.h"

#include <stdlib.h>
#include <string.h>

/* Callgrind's client requests. */
enum {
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
        valgrind_request(START_INSTRUMENTING, 0);
    }
    valgrind_request(TOGGLE_COLLECTING, 0);
    return true;
}

static void end(uint64_t was_wanted)
{
    if (!was_wanted || --depth)
        return;
    valgrind_request(TOGGLE_COLLECTING, 0);
    if (__atomic_sub_fetch(&threads_inside, 1, __ATOMIC_ACQ_REL) == 0) {
        if (!gaps_are_short)
            valgrind_request(STOP_INSTRUMENTING, 0);
        left_ns = clock_ns(CLOCK_MONOTONIC);
    }
}

static void warn_if_never_entered(void)
{
    if (!visited && recorder_segment)
        recorder_warn("Callgrind counted nothing, because no zone or region has this name", wanted);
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
