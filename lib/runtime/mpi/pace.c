#include "runtime/mpi/pace.h"

#include <stdbool.h>
#include <sys/param.h>

enum { FIRST_CALLS = 64, STEADY_CALLS = 16384, LEAST_UNTIMED = 16, MORE_UNTIMED_BITS = 5 };
enum { USUAL_GAP = LEAST_UNTIMED + (1 << MORE_UNTIMED_BITS) / 2 };
/* Of the total, one standard deviation may be 1/80, and long calls 1/50. */
enum { ERROR_SHARE = 80, LONG_SHARE = 50 };
/* A long call stands for no other. The sampler finds one before SAMPLE_TICKS of it are lost. */
enum { LONG_TICKS = 1 << 16, SAMPLE_TICKS = 1 << 24 };

/* Whether GAP calls may go untimed is decided at random points, and from earlier calls alone. If it
 * depended on the call that is to stand for them, the total would be biased. */
static bool may_skip(struct pace *pace, uint64_t gap)
{
    uint64_t variance = pace->variance + gap * (gap + 1) / 2 * (pace->squares / pace->timed);
    uint64_t allowed = MIN(pace->total / ERROR_SHARE, UINT32_MAX);
    if (variance > allowed * allowed || pace->long_ticks > pace->total / LONG_SHARE)
        return false;
    pace->variance = variance;
    return true;
}

static void note_short(struct pace *pace, uint64_t ticks, uint64_t noise)
{
    if (pace->timed >= STEADY_CALLS && pace->timed >= pace->next_choice) {
        uint64_t gap = LEAST_UNTIMED + (noise * 0x9e3779b97f4a7c15U >> (64 - MORE_UNTIMED_BITS));
        if (may_skip(pace, gap))
            pace->untimed = (uint32_t)gap;
        else
            pace->next_choice = pace->timed + gap;
    }
    int64_t change = (int64_t)ticks - pace->ticks;
    if (pace->timed >= FIRST_CALLS)
        pace->squares += (uint64_t)(change * change);
    pace->ticks = (uint32_t)ticks;
}

/* While calls go untimed, a long one that is seen speaks for others that were not. */
static void note_long(struct pace *pace, uint64_t ticks)
{
    bool was_skipping = pace->timed >= STEADY_CALLS && pace->timed > pace->next_choice;
    pace->untimed = 0;
    if (pace->timed >= FIRST_CALLS)
        pace->long_ticks += MIN(was_skipping ? USUAL_GAP * ticks : ticks, SAMPLE_TICKS);
}

/* The first calls bind symbols and open connections, which says nothing of later ones. */
void pace_note(struct pace *pace, uint64_t ticks, uint64_t noise)
{
    /* A short call that the sampler happened to interrupt is no fair sample. */
    if (pace->untimed && ticks < LONG_TICKS) {
        pace->untimed--;
        return;
    }
    if (ticks < LONG_TICKS)
        note_short(pace, ticks, noise);
    else
        note_long(pace, ticks);
    pace->total += (1 + pace->untimed) * ticks;
    pace->timed++;
}
