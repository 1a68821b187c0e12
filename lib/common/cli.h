/* cli.h: what makes all commands act alike. For mains only. */
#ifndef RANKWISE_COMMON_CLI_H
#define RANKWISE_COMMON_CLI_H

#include <argp.h>
#include <stddef.h>
#include <stdint.h>

struct error;

enum { EXIT_MISUSE = 2 };

/* argp_parse with our --version and misuse status. Does not return on --help or misuse. */
void cli_parse(const struct argp *argp, int argc, char **argv, unsigned flags, void *input);

/* Option values. Each reports misuse, naming OPTION, and does not return if TEXT is unfit. */
int64_t cli_integer(struct argp_state *state, const char *option, const char *text, int64_t min,
                    int64_t max);
double cli_number(struct argp_state *state, const char *option, const char *text, double min);
/* The index of TEXT, in any letter case, among the NULL-terminated CHOICES. */
int cli_choice(struct argp_state *state, const char *option, const char *text,
               const char *const *choices);

/* Print "COMMAND: message" to stderr and return EXIT_FAILURE. For remarks, use warnx(3). */
int cli_fail(const struct error *err);

/* Return STATUS, or EXIT_FAILURE with a message if stdout could not be written. */
int cli_finish(int status);

/* Show how far long work has come, if stderr is a terminal. DONE == TOTAL clears the line. */
void cli_progress(const char *what, uint64_t done, uint64_t total);

#endif
