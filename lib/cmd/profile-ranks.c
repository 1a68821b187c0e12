/* profile-ranks: run any program under the runtime. */
#include "common/cli.h"
#include "common/error.h"
#include "launch/adopt/adopt.h"
#include "launch/driver/launch.h"

#include <stdlib.h>

enum { KEY_ADOPT = 0x1000 };

static const struct argp_option options[] = {
    {"adopt", KEY_ADOPT, NULL, 0,
     "Print shell code that puts every later srun, mpirun and mpiexec under profile-ranks", 10},
    {0}};

static const char about[] =
    "Run any MPI program, unchanged, and record where its time goes and how it ends.\n\n"
    "This command starts the ranks itself, unless you put it after srun or mpirun. When the run "
    "ends, the verdict and the profile are printed on stderr. The exit status is the program's.\v"
    "Examples:\n"
    "  profile-ranks -n 4 ./app input.dat\n"
    "  srun profile-ranks --hang-timeout 600 ./app\n"
    "  eval \"$(profile-ranks --adopt)\"    # every later srun and mpirun";

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct error err;
    (void)arg;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    if (key == KEY_ADOPT && state->argc > 2)
        argp_error(state,
                   "--adopt takes no other arguments; put options in RANKWISE_ADOPT_OPTIONS");
    if (key == KEY_ADOPT)
        exit(cli_finish(adopt_print_shell_code(stdout, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS));
    return ARGP_ERR_UNKNOWN;
}

int main(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &launch_argp}, {0}};
    static const struct argp argp = {.options = options,
                                     .parser = parse_option,
                                     .args_doc = "PROGRAM [ARG]...",
                                     .doc = about,
                                     .children = children};
    static struct launch launch;
    cli_parse(&argp, argc, argv, ARGP_IN_ORDER, &launch);
    return launch_main(&launch);
}
