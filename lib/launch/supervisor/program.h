/* program.h: turning a child of the supervisor into the user's program. */
#ifndef RANKWISE_LAUNCH_SUPERVISOR_PROGRAM_H
#define RANKWISE_LAUNCH_SUPERVISOR_PROGRAM_H

#include "launch/supervisor/supervisor.h"

/* Point this process's environment, limits and output at RUN. */
void program_prepare(const struct supervision *how, const struct run *run);

/* Become ARGV, with PRELOAD, unless that is NULL, ahead of the user's own preloads. */
_Noreturn void program_become(char *const *argv, const char *preload);

#endif
