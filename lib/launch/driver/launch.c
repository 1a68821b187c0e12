/* The two ways to run: as one rank, or as the command that starts them all. */
#include "launch/driver/launch.h"

#include "common/cli.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "launch/debugger/console.h"
#include "launch/debugger/debugger.h"
#include "launch/driver/driver.h"
#include "launch/driver/family.h"
#include "launch/driver/launcher.h"
#include "launch/supervisor/supervisor.h"
#include "rundir/live/board.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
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

static uint64_t new_key(void)
{
    return hash_number(hash_number(0, getpid()), clock_ns(CLOCK_REALTIME)) | 1;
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

struct rankset launch_ranks_below(const struct rankset *chosen, int32_t count)
{
    struct rankset ranks = {0};
    for (size_t i = 0; i < chosen->range_count && chosen->ranges[i].first < count; i++)
        rankset_add_range(&ranks, (struct rank_range){chosen->ranges[i].first,
                                                      MIN(chosen->ranges[i].last, count - 1)});
    return ranks;
}

/* How many ranks it takes for all the chosen ones to exist. */
static int32_t ranks_needed(const struct launch *launch)
{
    if (!launch->debugger)
        return 1;
    const struct rankset *chosen = &launch->debugger->ranks;
    struct rank_range last = chosen->ranges[chosen->range_count - 1];
    return (last.last == RANK_OPEN_END ? last.first : last.last) + 1;
}

static int refuse_missing_rank(const struct launch *launch, int32_t ranks)
{
    warnx("--ranks names rank %d, but the job has only ranks 0 to %d", ranks_needed(launch) - 1,
          ranks - 1);
    return EXIT_MISUSE;
}

static int run_as_rank(const struct launch *launch, struct placement placement)
{
    struct error err;
    if (launch->ranks && !launch->key && launch->ranks != placement.ranks) {
        warnx("-n is %d, but the launcher started %d; after a launcher, leave -n out",
              launch->ranks, placement.ranks);
        return EXIT_MISUSE;
    }
    /* The count may be a lower bound, and the job has had its wait in the queue: let it run. */
    if (placement.rank == 0 && ranks_needed(launch) > placement.ranks)
        refuse_missing_rank(launch, placement.ranks);
    if (launch->key || (!placement.key && placement.ranks == 1))
        placement.key = launch->key ? launch->key : new_key();
    const struct debugger_plan *plan = launch->debugger;
    struct supervision how = {.agent = {.placement = placement,
                                        .hang_timeout_s = launch->hang_timeout_s,
                                        .stall_note_s = launch->stall_note_s,
                                        .driven = launch->key},
                              .program = launch->program,
                              .debugger =
                                  plan && rankset_has(&plan->ranks, placement.rank) ? plan : NULL,
                              .attended = plan && debugger_is_attended(plan),
                              .core_files = launch->core_files,
                              .split_output = launch->split_output,
                              .ending = launch->keep_going    ? END_NEVER
                                        : launch->key || plan ? END_FOR_ANY_RANK
                                                              : END_FOR_MPI_RANKS};
    if (choose_run(&how.agent.run, launch, &placement, &err) < 0 ||
        (!launch->no_profile && !(how.preload = choose_preload(launch, placement.rank, &err))))
        return cli_fail(&err);
    for (size_t i = 0; i < launch->settings.count; i++)
        putenv(launch->settings.words[i]);
    supervise(&how);
}

/* Say so once, before the queue or the launcher, and not once a rank. */
static int check_program(const char *name)
{
    if (process_can_find(name))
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

static void collect(const char *folder, int status)
{
    struct error err;
    char option[32];
    snprintf(option, sizeof option, "--status=%d", status);
    char *path = layout_find("bin/collect-job", &err);
    if (!path || process_run((char *[]){path, option, (char *)folder, NULL}) < 0)
        warnx("collect-job did not start; the run is in %s", folder);
    free(path);
}

static int open_panes(struct panes *panes, const struct launch *launch, int32_t ranks,
                      const struct run *run, struct error *err)
{
    if (!launch->debugger || launch->debugger->tool != TOOL_INTERACTIVE)
        return 0;
    struct rankset chosen = launch_ranks_below(&launch->debugger->ranks, ranks);
    int result = panes_open(panes, run->folder, &chosen, err);
    rankset_clear(&chosen);
    if (result == 0 && (result = panes_show_output(panes, run->folder, err)) < 0)
        panes_close(panes);
    if (result == 0)
        warnx("each gdb has a pane in: tmux -S %s attach", panes->socket);
    return result;
}

static int run_job(const struct launch *launch, struct command *command, int32_t ranks)
{
    struct error err;
    struct run run;
    struct panes panes = {0};
    if (choose_run(&run, launch, NULL, &err) < 0)
        return cli_fail(&err);
    /* If this fails the job still runs, and the agents say why nothing is saved. */
    bool claimed = board_claim(&run, launch->key, &err) == 0;
    if (open_panes(&panes, launch, ranks, &run, &err) < 0)
        return cli_fail(&err);
    struct drive drive = {.folder = run.folder, .bare = !command->count};
    if (panes.socket && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        drive.viewer = panes_viewer(&panes);
    add_rank_command(command, launch, &run);
    drive.command = command->words;
    int status = driver_run(&drive);
    panes_close(&panes);
    if (drive.viewer_pid)
        process_wait(drive.viewer_pid);
    if (claimed && !launch->no_collect)
        collect(run.folder, status);
    return status;
}

static int run_as_driver(struct launch *launch)
{
    int32_t allocated = launcher_allocated_tasks(), needed = ranks_needed(launch);
    int32_t ranks = launch->ranks ? launch->ranks : allocated > 0 ? allocated : needed;
    if (needed > ranks)
        return refuse_missing_rank(launch, ranks);
    int status = check_program(launch->program[0]);
    if (status)
        return status;
    launch->family = guess_family(launch);
    launch->key = new_key();

    /* One process with no sign of MPI needs no launcher. srun knows its allocation best. */
    bool as_asked = launch->ranks || needed > 1 || launch->launcher;
    bool bare = !as_asked && allocated < 0 && !launch->family;
    bool srun_decides = !launch->ranks && allocated >= 0 && (allocated > 0 || needed == 1);
    struct error err;
    static struct command command;
    if (!bare && launcher_command(&command, launch, srun_decides ? 0 : ranks, &err) < 0)
        return cli_fail(&err);
    return run_job(launch, &command, ranks);
}

/* A control file's `run ARGS` is for all ranks, debugged or not. */
static void take_control_arguments(struct launch *launch, bool speak)
{
    static struct command program;
    char **arguments = launch->debugger ? launch->debugger->control.arguments : NULL;
    if (!arguments)
        return;
    if (speak && launch->program[1])
        warnx("the arguments in %s replace those on the command line",
              launch->debugger->control_path);
    command_add(&program, launch->program[0], NULL);
    command_add_all(&program, arguments);
    launch->program = program.words;
}

int launch_main(struct launch *launch)
{
    if (launch->check)
        return launch->ranks && ranks_needed(launch) > launch->ranks
                   ? refuse_missing_rank(launch, launch->ranks)
                   : EXIT_SUCCESS;
    struct placement placement = launcher_placement();
    take_control_arguments(launch, !launch->key && placement.rank == 0);
    return placement.launched || launch->key ? run_as_rank(launch, placement)
                                             : run_as_driver(launch);
}
