/* timers.h: the tables of zones with which a run ends. */
#ifndef RANKWISE_SOLVER_TIMERS_H
#define RANKWISE_SOLVER_TIMERS_H

#include <limits.h>
#include <stdbool.h>

struct timers {
    bool enabled;
    char path[PATH_MAX];  /* empty for stdout */
    double other_percent; /* as in struct zone_layout */
};

/* Collective. WALL_S is how long this rank has run. */
void timers_report(const struct timers *timers, double wall_s);

#endif
