/* signals.h: the signals that end or warn a job, and waiting for its program among them. */
#ifndef RANKWISE_JOBS_RUNNER_SIGNALS_H
#define RANKWISE_JOBS_RUNNER_SIGNALS_H

#include "common/process.h"

struct error;

bool job_signal_warns(int signal);

/* From here on, keep them until they are taken. */
void job_signals_hold(void);
/* One of those that has come, or 0. */
int job_signals_take(void);

enum signal_news {
    SIGNAL_NONE,   /* ten times a second */
    SIGNAL_HEARD,  /* one of those signals has come */
    SIGNAL_MISSED, /* a little later, for any signal: it came to us alone, and not to the child too
                    */
};

/* Returns a signal to send to the child, or 0. */
typedef int signal_listener(enum signal_news news, int signal, void *context);

/* Run ARGV, with the signals held. Returns its status as a shell gives it, or -1. */
int job_signals_run(char *const *argv, struct process_setup setup, signal_listener *listener,
                    void *context, struct error *err);

#endif
