/* libraries.h: sampled time by library. */
#ifndef RANKWISE_ANALYSIS_TABLES_LIBRARIES_H
#define RANKWISE_ANALYSIS_TABLES_LIBRARIES_H

#include "analysis/symbols/library_kind.h"
#include "analysis/tables/tables.h"

/* Count a function's own time, on the rank at hand. FUNCTION is its row of samples.functions. */
void merge_library_time(struct merger *merger, uint32_t function, double time_s);
/* The same for time in the OpenMP library, which counts here and not as a function's. */
void merge_library_spinning(struct merger *merger, uint32_t function, double time_s);

/* What the libraries' times are shares of. */
static inline double libraries_whole_s(const struct profile *profile)
{
    return profile->samples.time_s.sum + profile->samples.spinning_s;
}

struct library_share {
    enum library_kind kind;
    const char *module; /* the costliest of that kind; NULL if they have no file */
    double time_s;      /* summed over ranks */
    double module_s;
};

/* Fill SHARES with the kinds that matter, costliest first, and return how many. There are none if
 * the program's own lines say it all. A kind is left with its module only if that has most of its
 * time. */
size_t libraries_summarise(const struct profile *profile,
                           struct library_share shares[LIBRARY_KINDS]);

#endif
