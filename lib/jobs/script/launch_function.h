/* launch_function.h: the shell function in a job's script that sets up and starts the program. */
#ifndef RANKWISE_JOBS_SCRIPT_LAUNCH_FUNCTION_H
#define RANKWISE_JOBS_SCRIPT_LAUNCH_FUNCTION_H

#include <stdio.h>

struct error;
struct job;
struct words;

/* Define `launch`, which ends by becoming profile-ranks or debug-ranks. */
int launch_function_write(FILE *out, const struct job *job, struct error *err);

/* Only the lines that load its modules and set its variables. */
void launch_function_write_environment(FILE *out, const struct job *job);

/* Add the absolute paths that one entry of `stage` names: itself, or what it matches. */
void launch_function_find_staged(const struct job *job, const char *entry, struct words *paths);

#endif
