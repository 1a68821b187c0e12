/* process.h: finding and running other programs. */
#ifndef RANKWISE_COMMON_PROCESS_H
#define RANKWISE_COMMON_PROCESS_H

#include "common/words.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The file that a shell would run for NAME, for the caller to free. NULL if there is none. */
char *process_find(const char *name);
bool process_can_find(const char *name);

enum process_place { PROCESS_WITH_US, PROCESS_OWN_GROUP, PROCESS_OWN_SESSION };

/* How a child is to differ from us. Each part that is zeroed means no change. */
struct process_setup {
    const char *input; /* all that its stdin holds */
    int out, err;      /* if above 0, these take the place of its stdout and stderr */
    enum process_place place;
    const sigset_t *blocked;   /* if NULL, no signal is */
    const sigset_t *defaulted; /* get their default action, even if we ignore them */
};

/* Start ARGV, found through PATH. It gets SIGTERM if the calling thread ends first. SETUP may be
 * NULL. Returns -1 with errno on failure. */
pid_t process_start(char *const *argv, const struct process_setup *setup);

/* Wait for PID, and give its status as a shell would: 128 plus the signal, if one ended it. */
int process_wait(pid_t pid);
int process_shell_status(int wait_status);

/* Start ARGV and wait for it. Returns its status, or -1 with errno. */
int process_run(char *const *argv);

/* What a program printed, for the caller to free. Neither is NULL. */
struct printed {
    char *out, *err;
};

/* Run ARGV with INPUT to read. Returns its status; or -1 with errno if it cannot be started, or
 * takes longer than TIMEOUT_S and is killed. */
int process_capture(char *const *argv, const char *input, double timeout_s,
                    struct printed *printed);
/* The same for its stdout and stderr in one, whatever its status. NULL in place of -1. */
char *process_output(char *const *argv, double timeout_s);

/* A file in memory for a child to write to, which unlike a pipe never makes it wait; or -1. */
int process_open_sink(void);
char *process_close_sink(int sink); /* gives its text, for the caller to free */

/* All of /proc/PID/NAME with a NUL after it, for the caller to free; NULL if it is empty or
 * unreadable. */
char *process_read(pid_t pid, const char *name, size_t *size);

/* The state letter in /proc/PID/stat, or 0 if there is no such process. */
char process_state(pid_t pid);

bool process_descends_from(pid_t pid, pid_t ancestor); /* false for ANCESTOR itself */

/* This node's processes, those below ANCESTOR, and PID's threads. Each list is in no fixed order,
 * ends in 0, and is for the caller to free. */
pid_t *process_list(void);
pid_t *process_descendants(pid_t ancestor);
pid_t *process_threads(pid_t pid);

#endif
