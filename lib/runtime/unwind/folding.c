#include "runtime/unwind/folding.h"

#include <string.h>

enum { LONGEST_PERIOD = 32, ROUNDS = 3, INNERMOST_KEPT = 192 };

/* Keep the two ends, where the fault and the start of the trouble are. */
static void drop_middle(struct folding *folding)
{
    enum { OUTERMOST_KEPT = LONGEST_PERIOD * ROUNDS };
    uint32_t from = folding->count - OUTERMOST_KEPT;
    for (uint32_t i = folding->count; i-- > from;)
        if (i + 1 - folding->frames[i].period < from)
            from = i + 1; /* a repeat goes whole */
    uint32_t kept = folding->count - from, dropped = from - INNERMOST_KEPT;
    memmove(folding->frames + INNERMOST_KEPT, folding->frames + from,
            kept * sizeof *folding->frames);
    folding->count -= dropped;
    folding->unfolded = folding->unfolded > from ? folding->unfolded - dropped : INNERMOST_KEPT;
}

static void fold_tail(struct folding *folding)
{
    const struct folded_frame *end = folding->frames + folding->count;
    for (int period = 1;
         period <= LONGEST_PERIOD && period * ROUNDS <= (int)(folding->count - folding->unfolded);
         period++) {
        int same = 0;
        while (same < period * (ROUNDS - 1) &&
               end[-1 - same].address == end[-1 - same - period].address)
            same++;
        if (same == period * (ROUNDS - 1)) {
            folding->unfolded = folding->count -= same;
            folding->frames[folding->count - 1].period = period;
            folding->frames[folding->count - 1].repeats = ROUNDS - 1;
            return;
        }
    }
}

static void append(struct folding *folding, uintptr_t address, struct module *module)
{
    if (folding->count == FOLDED_FRAMES)
        drop_middle(folding);
    folding->frames[folding->count++] =
        (struct folded_frame){address, module, folding->depth++, 0, 0};
}

void folding_finish(struct folding *folding)
{
    struct folded_frame round[LONGEST_PERIOD];
    uint32_t matched = folding->matched;
    if (!matched)
        return;
    memcpy(round, folding->frames + folding->count - folding->frames[folding->count - 1].period,
           matched * sizeof *round);
    folding->matched = 0;
    for (uint32_t i = 0; i < matched; i++)
        append(folding, round[i].address, round[i].module);
}

void folding_add(struct folding *folding, uintptr_t address, struct module *module)
{
    struct folded_frame *last = folding->count ? &folding->frames[folding->count - 1] : NULL;
    if (last && last->period && (last + 1 - last->period)[folding->matched].address == address) {
        if (++folding->matched == last->period) {
            folding->matched = 0;
            folding->depth += last->period;
            last->repeats++;
        }
        return;
    }
    folding_finish(folding);
    append(folding, address, module);
    fold_tail(folding);
}
