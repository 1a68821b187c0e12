/* solver: the explicit heat equation, with MPI and OpenMP. */
#include "common/cli.h"
#include "common/config/config.h"
#include "common/error.h"
#include "solver/run.h"
#include "solver/stop.h"
#include "solver/timers.h"
#include "solver/world.h"

#include <mpi.h>
#include <rankwise_debug.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

static const char help[] =
    "Solve the heat equation in 2D or 3D by explicit steps, with MPI and OpenMP. Settings come "
    "from an AMReX inputs file or the 'solver:' mapping of a YAML file, and then from KEY=VALUE "
    "arguments. With none, it solves a small built-in problem.\v"
    "Main keys, with their defaults:\n"
    "  n_cell=32          cells: one number, or one for each of 2 or 3 axes\n"
    "  nsteps=10          the last step\n"
    "  dt                 time step; by default 0.9 of the stable limit\n"
    "  diffusivity=1      and prob_lo=0, prob_hi=1 for the extent\n"
    "  bc_lo, bc_hi       periodic (default), fixed or insulated, for each axis\n"
    "  init=gaussian      or mode, box, uniform, random; or init_file=PLOTFILE\n"
    "  plot_int=-1        steps between plotfiles, which are named plot_file=plt\n"
    "  max_grid_size=64   the largest box in a plotfile\n"
    "  chk_int=-1         steps between checkpoints, which are named chk_file=chk\n"
    "  restart            a checkpoint or plotfile to continue from, or 'latest'\n"
    "  device=cpu         or gpu, in a build with CUDA=1\n"
    "  amrex.verbose=1    0 prints no progress\n"
    "The manual's solver.md lists them all.\n\n"
    "On SIGUSR1 or SIGUSR2 it writes a checkpoint and exits with status 75.\n\n"
    "Example:\n"
    "  mpiexec -n 2 solver configs/heat.inputs nsteps=50 n_cell='64 64 32'";

#ifdef HEAT_SANITIZE
/* MPI leaks by design, and profile-ranks preloads its runtime ahead of the sanitizer's. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0:verify_asan_link_order=0";
}
#endif

struct arguments {
    const char *path;
    int override_count;
    char **overrides;
};

/* As in AMReX, the first argument is a file unless it begins a definition. */
static bool names_a_file(char **words)
{
    if (words[1] && words[1][0] == '=')
        return false;
    return !strchr(words[0], '=') || access(words[0], F_OK) == 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    (void)text;
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    /* Take all that follows, since a value such as -1 is no option. */
    char **words = state->argv + state->next - 1;
    arguments->path = names_a_file(words) ? *words++ : NULL;
    arguments->overrides = words;
    arguments->override_count = (int)(state->argv + state->argc - words);
    state->next = state->argc;
    return 0;
}

/* Rank 0 reads for all. */
static int read_settings(struct settings *settings, const struct arguments *arguments,
                         struct error *err)
{
    int status = 0;
    if (world_rank() == 0) {
        struct config *keys =
            settings_load(arguments->path, arguments->override_count, arguments->overrides, err);
        status = keys ? settings_read(settings, keys, err) : -1;
        config_destroy(keys);
    }
    world_share(settings, sizeof *settings);
    world_abort_on_failure(settings->debugging.throw_exception);
    return world_agree(status, err);
}

/* No OpenMP thread exists yet, and each will inherit the traps. */
static void start_debugging(const struct settings *settings)
{
    const struct debugging *debugging = &settings->debugging;
    rankwise_catch_crashes(debugging->signal_handling);
    /* With a GPU the kernels check their values, and the driver's threads must not trap. */
    if (settings->field.for_gpu)
        return;
    rankwise_trap_fpe((debugging->trap_invalid ? RANKWISE_TRAP_INVALID : 0) |
                      (debugging->trap_zero ? RANKWISE_TRAP_ZERO : 0) |
                      (debugging->trap_overflow ? RANKWISE_TRAP_OVERFLOW : 0));
}

static enum run_outcome solve(const struct arguments *arguments, struct error *err)
{
    static struct settings settings;
    double start = MPI_Wtime();
    if (read_settings(&settings, arguments, err) < 0)
        return RUN_FAILED;
    stop_listen(&settings.stop_signals);
    start_debugging(&settings);
    enum run_outcome outcome = run_solver(&settings, err);
    if (outcome != RUN_FAILED && settings.timers.enabled)
        timers_report(&settings.timers, MPI_Wtime() - start);
    return outcome;
}

int main(int argc, char **argv)
{
    static const struct argp argp = {
        .parser = parse_option, .args_doc = "[INPUTS | CONFIG.yaml] [KEY=VALUE]...", .doc = help};
    struct arguments arguments = {0};
    cli_parse(&argp, argc, argv, ARGP_IN_ORDER, &arguments);

    stop_listen_early();
    world_start();
    struct error err;
    enum run_outcome outcome = solve(&arguments, &err);
    if (outcome == RUN_FAILED && world_rank() == 0)
        cli_fail(&err);
    world_finish();
    if (outcome == RUN_FAILED)
        return EXIT_FAILURE;
    return cli_finish(outcome == RUN_STOPPED_EARLY ? EX_TEMPFAIL : EXIT_SUCCESS);
}
