/* run.h: a run of the solver, from its first field to its last file. */
#ifndef RANKWISE_SOLVER_RUN_H
#define RANKWISE_SOLVER_RUN_H

#include "solver/settings.h"

enum run_outcome { RUN_FAILED = -1, RUN_FINISHED, RUN_STOPPED_EARLY };

/* Collective, with the same outcome on all ranks. Rank 0 reports progress on stdout. */
enum run_outcome run_solver(const struct settings *settings, struct error *err);

#endif
