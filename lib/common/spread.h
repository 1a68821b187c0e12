/* spread.h: how one figure is spread over ranks. A zeroed struct is empty. */
#ifndef RANKWISE_COMMON_SPREAD_H
#define RANKWISE_COMMON_SPREAD_H

#include <stdint.h>

struct spread {
    double min, avg, max, sum; /* valid after spread_end */
    int32_t max_rank;          /* the lowest rank that holds the maximum; -1 if not known */
    int32_t count;             /* of ranks that gave a value */
    int32_t adding;            /* 1 + the rank whose value is in `avg` for now, or 0 */
};

/* Count the value that is in `avg`, and begin that of RANK. */
static inline void spread_next_rank(struct spread *spread, int32_t rank)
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

/* Add to RANK's value. A rank may add many times, but must finish before another begins. */
static inline void spread_add(struct spread *spread, int32_t rank, double value)
{
    if (spread->adding != rank + 1)
        spread_next_rank(spread, rank);
    spread->avg += value;
}

/* Call once, after the last value. Those of the RANKS that gave none count as zero;
 * with RANKS 0 they are left out. */
void spread_end(struct spread *spread, int32_t ranks);

/* How far the maximum lies above the average, in percent. */
double spread_imbalance(const struct spread *spread);

#endif
