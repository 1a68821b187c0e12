#include "profile/spread.h"

void spread_next_rank(struct spread *spread, int32_t rank)
{
    if (spread->adding) {
        double value = spread->avg;
        int32_t holder = spread->adding - 1;
        if (!spread->count || value < spread->min)
            spread->min = value;
        if (!spread->count || value > spread->max ||
            (value == spread->max && holder < spread->max_rank)) {
            spread->max = value;
            spread->max_rank = holder;
        }
        spread->sum += value;
        spread->count++;
    }
    spread->avg = 0;
    spread->adding = rank + 1;
}

void spread_end(struct spread *spread, int32_t ranks)
{
    spread_next_rank(spread, -1);
    if (spread->count == 0) {
        spread->max_rank = -1;
        return;
    }
    if (spread->count < ranks)
        spread->min = 0;
    /* Rounding in the sum must not put the average of equal values outside them. */
    double avg = spread->sum / (spread->count < ranks ? ranks : spread->count);
    spread->avg = avg < spread->min ? spread->min : avg > spread->max ? spread->max : avg;
}

double spread_imbalance(const struct spread *spread)
{
    return spread->avg > 0 ? 100 * (spread->max / spread->avg - 1) : 0;
}
