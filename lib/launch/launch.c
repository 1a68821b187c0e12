/* The two ways to run: as one rank, or as the command that starts them all. */
#include "launch/launch.h"

#include "base/cli.h"
#include "base/error.h"
#include "base/layout.h"
#include "base/memory.h"
#include "format/clock.h"
#include "format/hash.h"
#include "launch/driver.h"
#include "launch/family.h"
#include "launch/launcher.h"
#include "live/board.h"
#include "supervisor/supervisor.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

static int choose_run(struct run *run, const struct launch *launch,
                      const struct placement *placement, struct error *err)
{
    if (run_choose(run, launch->out, launch->run, placement) == 0)
        return 0;
    if (errno == EINVAL)
        return error_set(err, "RANKWISE_RUN may hold only up to 96 letters, digits and -_+=");
    return error_system(err, "cannot name the run's folder");
}

/* The cheap clues come first, since every rank may be asking at once. */
static enum mpi_family guess_family(const struct launch *launch)
{
    enum mpi_family family = launch->family ? launch->family : family_of_command(launch->program);
    if (!family)
        family = family_of_this_launch();
    return family || launch->key ? family : family_of_command_in_depth(launch->program);
}

static enum mpi_family usual_family(const struct launch *launch)
{
    char *name = launch->launcher ? xstrndup(launch->launcher, strcspn(launch->launcher, " \t"))
                                  : xstrdup("mpirun");
    enum mpi_family family = family_of_launcher(name);
    free(name);
    return family;
}

static char *choose_preload(const struct launch *launch, int32_t rank, struct error *err)
{
    bool wraps_mpi;
    enum mpi_family family = guess_family(launch);
    char *preload = family_runtime(family ? family : usual_family(launch), &wraps_mpi, err);
    if (preload && family && !wraps_mpi && rank == 0)
        warnx("MPI calls are not recorded: this Rankwise was not built for %s. "
              "Add it with `make MPICC=/path/to/its/mpicc`",
              family_name(family));
    return preload;
}

static int run_as_rank(const struct launch *launch, struct placement placement)
{
    struct error err;
    if (launch->ranks && !launch->key && launch->ranks != placement.ranks) {
        warnx("-n is %d, but the launcher started %d; after a launcher, leave -n out",
              launch->ranks, placement.ranks);
        return EXIT_MISUSE;
    }
    if (launch->key)
        placement.key = launch->key;
    struct supervision how = {.keeper = {.placement = placement,
                                         .hang_timeout_s = launch->hang_timeout_s,
                                         .stall_note_s = launch->stall_note_s},
                              .program = launch->program,
                              .core_files = launch->core_files,
                              .split_output = launch->split_output,
                              .any_failure_ends_job = launch->key || launch->debugger};
    if (choose_run(&how.keeper.run, launch, &placement, &err) < 0 ||
        (!launch->no_profile && !(how.preload = choose_preload(launch, placement.rank, &err))))
        return cli_fail(&err);
    for (size_t i = 0; i < launch->settings.count; i++)
        putenv(launch->settings.words[i]);
    supervise(&how);
}

/* Say so once, before the queue or the launcher, and not once a rank. */
static int check_program(const char *name)
{
    char *path = process_find(name);
    free(path);
    if (path)
        return 0;
    bool here = access(name, F_OK) == 0;
    if (here && strchr(name, '/')) {
        warnx("%s: not an executable file", name);
        return EXIT_NOT_RUNNABLE;
    }
    warnx(here ? "%s: not found in PATH; did you mean ./%s?" : "%s: no such program", name, name);
    return EXIT_NOT_FOUND;
}

static void add_rank_command(struct command *command, const struct launch *launch,
                             const struct run *run)
{
    command_add(command, realpath("/proc/self/exe", NULL), NULL);
    command_add_all(command, launch->options.words);
    command_add(command, xasprintf("--launch-key=%" PRIx64, launch->key), "--out",
                xstrndup(run->folder, strlen(run->folder) - strlen(run->name)), "--run", run->name,
                NULL);
    if (launch->family)
        command_add(command, "--mpi", family_name(launch->family), NULL);
    command_add(command, "--", NULL);
    command_add_all(command, launch->program);
}

static void collect(const char *folder)
{
    struct error err;
    char *path = layout_find("bin/collect-job", &err);
    pid_t pid = path ? process_start((char *[]){path, (char *)folder, NULL}, -1, -1) : -1;
    if (pid < 0)
        warnx("collect-job did not start; the run is in %s", folder);
    else
        process_wait(pid);
    free(path);
}

static int run_as_driver(struct launch *launch)
{
    struct error err;
    struct run run;
    struct command command = {0};
    int status = check_program(launch->program[0]);
    if (status)
        return status;
    launch->family = guess_family(launch);
    launch->key = hash_number(hash_number(0, getpid()), clock_ns(CLOCK_REALTIME)) | 1;

    int32_t ranks = launch->ranks ? launch->ranks : launcher_allocated_tasks() >= 0 ? 0 : 1;
    bool bare = ranks == 1 && !launch->ranks && !launch->family && !launch->launcher;
    if ((!bare && launcher_command(&command, launch, ranks, &err) < 0) ||
        choose_run(&run, launch, NULL, &err) < 0)
        return cli_fail(&err);
    /* If this fails the job still runs, and the keepers say why nothing is saved. */
    bool claimed = board_claim(&run, launch->key, &err) == 0;
    add_rank_command(&command, launch, &run);
    status = driver_run(command.words, run.folder, bare);
    if (claimed && !launch->no_collect)
        collect(run.folder);
    return status;
}

int launch_main(struct launch *launch)
{
    if (launch->check)
        return EXIT_SUCCESS;
    struct placement placement = launcher_placement();
    return placement.launched || launch->key ? run_as_rank(launch, placement)
                                             : run_as_driver(launch);
}
