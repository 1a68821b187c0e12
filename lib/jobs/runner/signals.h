/* signals.h: the signals that end or warn a job, and waiting for its program among them. */
#ifndef RANKWISE_JOBS_RUNNER_SIGNALS_H
#define RANKWISE_JOBS_RUNNER_SIGNALS_H

#include "common/process.h"

struct error;

/* From here on, keep them until they are taken. */
void job_signals_hold(void);
/* One of those that has come, or 0. */
int job_signals_take(void);

/* Called when a signal comes, and with 0 ten times a second. Returns one to send on, or 0. */
typedef int signal_listener(int signal, void *context);

/* Run ARGV, with the signals held. Returns its status as a shell gives it, or -1. */
int job_signals_run(char *const *argv, struct process_setup setup, signal_listener *listener,
                    void *context, struct error *err);

#endif
