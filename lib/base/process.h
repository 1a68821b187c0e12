/* process.h: finding and running other programs. */
#ifndef RANKWISE_BASE_PROCESS_H
#define RANKWISE_BASE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* A command line under construction. It borrows its words. A zeroed struct is the empty one. */
struct command {
    char **words; /* ends in NULL */
    size_t count;
};

/* Add each word up to the NULL. */
void command_add(struct command *command, ...) __attribute__((sentinel));
void command_add_all(struct command *command, char *const *words);

/* The file that a shell would run for NAME, for the caller to free. NULL if there is none. */
char *process_find(const char *name);

/* Start ARGV, found through PATH, with no signal blocked. OUT and ERR replace its stdout and stderr
 * unless they are -1. Returns -1 with errno on failure. */
pid_t process_start(char *const *argv, int out, int err);

/* Wait for PID, and give its status as a shell would: 128 plus the signal, if one ended it. */
int process_wait(pid_t pid);
int process_shell_status(int wait_status);

/* All that ARGV prints, on stdout and stderr, whatever its status. The caller frees it.
 * NULL if it cannot be started, or takes longer than PATIENCE_S and is killed. */
char *process_output(char *const *argv, double patience_s);

/* All of /proc/PID/NAME with a NUL after it, for the caller to free; or NULL. */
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
