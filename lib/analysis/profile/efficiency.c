#include "analysis/profile/efficiency.h"

#include <math.h>

const struct factor_info factor_infos[FACTOR_COUNT] = {
    {"efficiency", "cores did no useful work", 0},
    {"load balance", "some ranks have more work than others", 1},
    {"communication", "even the busiest rank is in MPI", 1},
    {"serialisation", "ranks wait for each other in turn", 2},
    {"transfer", "MPI takes time to move the data", 2},
    {"threads", "threads have no work", 1},
    {"serial code", "only one thread works outside parallel regions", 2},
    {"imbalance", "some threads have more work than others", 2},
    {"synchronisation", "threads wait for locks and for each other", 2},
};

struct efficiency efficiency_unknown(void)
{
    struct efficiency efficiency = {.measured = true,
                                    .span_s = NAN,
                                    .coverage = NAN,
                                    .estimated_transfer = NAN,
                                    .dispatcher = -1,
                                    .worker_balance = NAN};
    for (int i = 0; i < FACTOR_COUNT; i++)
        efficiency.factors[i] = efficiency.lost_s[i] = NAN;
    return efficiency;
}

/* FACTOR takes the average core from WHOLE_S down to PART_S. */
static void set_factor(struct efficiency *efficiency, enum factor factor, double part_s,
                       double whole_s)
{
    efficiency->factors[factor] = whole_s > 0 ? fmin(part_s / whole_s, 1) : 1;
    efficiency->lost_s[factor] = efficiency->cores * fmax(whole_s - part_s, 0);
}

void efficiency_of_ranks(struct efficiency *efficiency)
{
    double mean_s = efficiency->mean_useful_s, most_s = efficiency->most_useful_s;
    set_factor(efficiency, FACTOR_PARALLEL, mean_s, efficiency->span_s);
    set_factor(efficiency, FACTOR_LOAD_BALANCE, mean_s, most_s);
    set_factor(efficiency, FACTOR_COMMUNICATION, most_s, efficiency->span_s);
}

void efficiency_split(struct efficiency *efficiency, double ideal_s)
{
    ideal_s = fmin(fmax(ideal_s, efficiency->most_useful_s), efficiency->span_s);
    set_factor(efficiency, FACTOR_SERIALISATION, efficiency->most_useful_s, ideal_s);
    set_factor(efficiency, FACTOR_TRANSFER, ideal_s, efficiency->span_s);
}

void efficiency_of_threads(struct efficiency *efficiency, double serial_s, double imbalance_s,
                           double synchronisation_s)
{
    double idle_s[] = {serial_s, imbalance_s, synchronisation_s};
    double left_s = efficiency->mean_useful_s;
    for (int i = 0; i < 3; i++) {
        double before_s = left_s;
        left_s = fmax(left_s - idle_s[i] / efficiency->cores, 0);
        set_factor(efficiency, FACTOR_SERIAL_CODE + i, left_s, before_s);
    }
    set_factor(efficiency, FACTOR_THREADS, left_s, efficiency->mean_useful_s);
    set_factor(efficiency, FACTOR_PARALLEL, left_s, efficiency->span_s);
}

double efficiency_judged(const struct efficiency *efficiency)
{
    const double *factors = efficiency->factors;
    if (!efficiency->measured)
        return NAN;
    if (efficiency->dispatcher < 0)
        return factors[FACTOR_PARALLEL];
    return factors[FACTOR_PARALLEL] / factors[FACTOR_LOAD_BALANCE] * efficiency->worker_balance;
}

bool efficiency_is_split(const struct efficiency *efficiency, enum factor factor)
{
    return factor + 1 < FACTOR_COUNT &&
           factor_infos[factor + 1].depth > factor_infos[factor].depth &&
           !isnan(efficiency->factors[factor + 1]);
}

enum factor efficiency_worst(const struct efficiency *efficiency)
{
    enum factor worst = FACTOR_PARALLEL;
    double least = INFINITY;
    for (int i = FACTOR_LOAD_BALANCE; i < FACTOR_COUNT; i++) {
        bool excused = i == FACTOR_LOAD_BALANCE && efficiency->dispatcher >= 0;
        double factor = excused ? efficiency->worker_balance : efficiency->factors[i];
        if (!efficiency_is_split(efficiency, i) && factor < least) {
            least = factor;
            worst = i;
        }
    }
    return worst;
}
