#include "common/cli.h"

#include "common/error.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"

#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static void print_version(FILE *out, struct argp_state *state)
{
    fprintf(out, "%s (Rankwise) %s\n", state->name, RANKWISE_VERSION);
}

void cli_parse(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
    argp_program_version_hook = print_version;
    argp_err_exit_status = EXIT_MISUSE;
    if (argp_parse(argp, argc, argv, flags, NULL, input))
        exit(EXIT_MISUSE);
}

int64_t cli_integer(struct argp_state *state, const char *option, const char *text, int64_t min,
                    int64_t max)
{
    int64_t value = 0;
    if (!text_to_integer(text, &value) || value < min || value > max)
        argp_error(state, "%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                   option, min, max, text);
    return value;
}

double cli_number(struct argp_state *state, const char *option, const char *text, double min)
{
    double value = 0;
    if (!text_to_number(text, &value))
        argp_error(state, "%s needs a number, not '%s'", option, text);
    if (value < min)
        argp_error(state, "%s needs a number of at least %g, not '%s'", option, min, text);
    return value;
}

int cli_choice(struct argp_state *state, const char *option, const char *text,
               const char *const *choices)
{
    char known[512] = "";
    size_t used = 0;
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0)
            return i;
        if (used < sizeof known)
            used += snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", choices[i]);
    }
    argp_error(state, "%s needs one of %s, not '%s'", option, known, text);
    return -1;
}

int cli_fail(const struct error *err)
{
    warnx("%s", err->text);
    return EXIT_FAILURE;
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    warn("writing the output");
    return EXIT_FAILURE;
}

void cli_progress(const char *what, uint64_t done, uint64_t total)
{
    enum { INTERVAL_NS = 250000000 };
    static int64_t last_ns;
    static bool shown;

    if (done >= total) {
        if (shown)
            fputs("\r\033[K", stderr);
        shown = false;
        last_ns = 0;
        return;
    }
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (!last_ns)
        last_ns = now_ns;
    if (now_ns - last_ns < INTERVAL_NS)
        return;
    last_ns = now_ns;
    shown = isatty(STDERR_FILENO);
    if (shown)
        fprintf(stderr, "\r%s: %" PRIu64 " of %" PRIu64 "\033[K", what, done, total);
}
