/* child.h: the programs that a job starts and waits for. */
#ifndef RANKWISE_JOB_CHILD_H
#define RANKWISE_JOB_CHILD_H

#include <stdbool.h>

struct error;

/* Run ARGV with INPUT, which may be NULL, to read. Returns its exit status, and gives what it wrote
 * for the caller to free; or -1 if it could not be started. */
int child_capture(char *const *argv, const char *input, char **output, char **complaint,
                  struct error *err);

/* From here on, keep the signals that end or warn a job for child_run to take. */
void child_hold_signals(void);
/* One of those that has come, or 0. */
int child_take_signal(void);

struct child_plan {
    char *const *argv;
    const char *input; /* or NULL, to share ours */
    int log;           /* takes its output; or -1, to share ours */
    char **complaint;  /* if not NULL, gets its stderr instead, for the caller to free */
    bool detached;     /* out of reach of the terminal's Ctrl-C */
    /* Called when a signal comes, and with 0 ten times a second. Returns one to send it, or 0. */
    int (*on_signal)(int signal, void *context);
    void *context;
};

/* Returns the status as a shell gives it, or -1. */
int child_run(const struct child_plan *plan, struct error *err);

#endif
