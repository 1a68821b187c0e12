/* stop.h: signals that ask a run to write a checkpoint and stop. */
#ifndef RANKWISE_SOLVER_STOP_H
#define RANKWISE_SOLVER_STOP_H

#include <signal.h>
#include <stdbool.h>

/* Catch the usual signals while the settings are still unknown, so that an early one is not fatal.
 */
void stop_listen_early(void);
/* Catch SIGNALS, and no others. */
void stop_listen(const sigset_t *signals);

/* Collective: true once any rank has had one. */
bool stop_requested(void);

#endif
