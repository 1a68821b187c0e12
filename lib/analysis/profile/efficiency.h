/* efficiency.h: how much of the cores' time was useful, and where the rest went. These are the
 * factors of the POP model; share/doc/reference/efficiency.md defines them. */
#ifndef RANKWISE_ANALYSIS_PROFILE_EFFICIENCY_H
#define RANKWISE_ANALYSIS_PROFILE_EFFICIENCY_H

#include <stdbool.h>
#include <stdint.h>

#define GOOD_EFFICIENCY 0.8

/* Each is the product of those indented below it. */
// clang-format off
enum factor {
    FACTOR_PARALLEL,
        FACTOR_LOAD_BALANCE,
        FACTOR_COMMUNICATION,
            FACTOR_SERIALISATION,
            FACTOR_TRANSFER,
        FACTOR_THREADS,
            FACTOR_SERIAL_CODE,
            FACTOR_THREAD_BALANCE,
            FACTOR_SYNCHRONISATION,
    FACTOR_COUNT
};
// clang-format on

extern const struct factor_info {
    const char *name;
    const char *meaning; /* of what it loses */
    int depth;
} factor_infos[FACTOR_COUNT];

/* What is not known is NaN. */
struct efficiency {
    bool measured;                /* false in an import, and then the rest is zero */
    double factors[FACTOR_COUNT]; /* fractions of 1 */
    double lost_s[FACTOR_COUNT];  /* core-seconds, which add up as the factors multiply */
    double span_s;                /* the longest of any rank */
    double cores;                 /* the ranks' threads, summed */
    double mean_useful_s, most_useful_s;
    double queued_share; /* of the span, in which ranks waited for a core */
    const char *unknown; /* why factors are missing: the end of a sentence, or NULL */

    /* Where serialisation and transfer come from: "trace", "windows" or NULL. */
    const char *method;
    double coverage;           /* the share of the run that was replayed */
    double estimated_transfer; /* by the windows, also where the trace gave the factor */

    int32_t dispatcher;    /* a rank that only hands out work, or -1 */
    double worker_balance; /* then the load balance of the others */
};

/* All factors unknown. */
struct efficiency efficiency_unknown(void);

/* Set the factors that follow from span_s, cores and the useful times, as if there were no threads.
 */
void efficiency_of_ranks(struct efficiency *efficiency);
/* Then split communication, given the run's time on a network that takes none. */
void efficiency_split(struct efficiency *efficiency, double ideal_s);

/* Or count threads in, given the thread-seconds that they were idle for each reason. */
void efficiency_of_threads(struct efficiency *efficiency, double serial_s, double imbalance_s,
                           double synchronisation_s);

/* The parallel efficiency that the run is judged by, which excuses a dispatcher's waiting. */
double efficiency_judged(const struct efficiency *efficiency);
/* Whether the factors below FACTOR are known. */
bool efficiency_is_split(const struct efficiency *efficiency, enum factor factor);
/* The factor that loses most, among those that are not split further. */
enum factor efficiency_worst(const struct efficiency *efficiency);

#endif
