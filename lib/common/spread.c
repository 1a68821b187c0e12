#include "common/spread.h"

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
