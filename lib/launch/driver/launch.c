/* The two ways to run: as one rank, or as the command that starts them all. */
#include "launch/driver/launch.h"

#include "common/cli.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "launch/debugger/console.h"
#include "launch/debugger/debugger.h"
#include "launch/driver/driver.h"
#include "launch/driver/family.h"
#include "launch/driver/launcher.h"
#include "launch/placement/placement.h"
#include "launch/slurm/allocation.h"
#include "launch/supervisor/supervisor.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

static int choose_run(struct run *run, const struct launch *launch,
                      const struct placement *placement, struct error *err)
{
    if (placement_choose_run(placement, launch->program[0], launch->out, launch->run, run) == 0)
        return 0;
    if (errno == EINVAL)
        return error_set(err, "RANKWISE_RUN may hold only up to 96 letters, digits and -_+=");
    return error_system(err, "cannot name the run's folder");
}

static bool is_named_by_user(const struct launch *launch)
{
    return launch->run || getenv("RANKWISE_RUN");
}

static uint64_t new_key(void)
{
    return hash_number(hash_number(0, getpid()), clock_ns(CLOCK_REALTIME)) | 1;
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
    const struct debugger_plan *plan = launch->debugger;
    bool is_alone = !launch->key && !placement.key && placement.ranks == 1;
    /* A program that links MPI is about to wait for all its ranks in MPI_Init. */
    bool needs_all =
        launch->uses_mpi || (plan && !launch->key && family_of_command(launch->program));
    struct supervision how = {.agent = {.placement = placement,
                                        .key = launch->key ? launch->key
                                               : is_alone  ? new_key()
                                                           : placement.key,
                                        .hang_timeout_s = launch->hang_timeout_s,
                                        .stall_note_s = launch->stall_note_s,
                                        .driven = launch->key,
                                        .collects = !launch->no_collect},
                              .program = launch->program,
                              .debugger =
                                  plan && rankset_has(&plan->ranks, placement.rank) ? plan : NULL,
                              .attended = plan && debugger_is_attended(plan),
                              .core_files = launch->core_files,
                              .split_output = launch->split_output,
                              .name_may_be_taken = !launch->key && is_named_by_user(launch),
                              .ending = launch->keep_going ? END_NEVER
                                        : needs_all        ? END_FOR_ANY_RANK
                                                           : END_FOR_MPI_RANKS};
    if (choose_run(&how.agent.run, launch, &placement, &err) < 0 ||
        (!launch->no_profile && !(how.preload = layout_find("lib/librankwise-mpi.so", &err))))
        return cli_fail(&err);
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

/* By options, since srun may have been told to pass on no variables. */
static void add_rank_command(struct words *command, const struct launch *launch,
                             const struct run *run)
{
    char *self = realpath("/proc/self/exe", NULL);
    words_append(command, self, NULL);
    free(self);
    words_add_all(command, &launch->options);
    words_add(command, "--launch-key=%" PRIx64 "%s", launch->key, launch->family ? "+mpi" : "");
    words_add(command, "--out=%.*s", (int)(strlen(run->folder) - strlen(run->name)), run->folder);
    words_add(command, "--run=%s", run->name);
    if (run->shared)
        words_add(command, "--share");
    words_add(command, "--");
    launcher_add_marked(command, launch->program);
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

static int run_job(const struct launch *launch, struct words *command,
                   const struct launcher_habits *launcher, int32_t ranks,
                   const struct placement *here)
{
    struct error err;
    struct writer_settings settings = {.key = launch->key,
                                       .name_may_be_taken = is_named_by_user(launch),
                                       .collects = !launch->no_collect,
                                       .launcher_may_hang = launcher && launcher->may_hang_at_exit};
    static struct signals signals;
    static struct writer writer;
    struct panes panes = {0};
    if (choose_run(&settings.run, launch, &(struct placement){.job = here->job}, &err) < 0)
        return cli_fail(&err);
    signals_open(&signals);
    writer_start(&writer, &settings);
    if (open_panes(&panes, launch, ranks, &writer.run, &err) < 0)
        return cli_fail(&err);
    add_rank_command(command, launch, &writer.run);
    struct drive drive = {
        .command = command->items, .launcher = launcher, .signals = &signals, .writer = &writer};
    if (panes.socket && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        drive.viewer = panes_viewer(&panes);
    int status = driver_run(&drive);
    signals_close(&signals);
    panes_close(&panes);
    if (drive.viewer_pid)
        process_wait(drive.viewer_pid);
    status = writer_finish(&writer, status);
    /* A shell leaves its loop at Ctrl-C only if the command died of that signal. */
    if (drive.fatal_signal && status == 128 + drive.fatal_signal) {
        prctl(PR_SET_DUMPABLE, 0);
        signal_act_by_default(drive.fatal_signal);
    }
    return status;
}

static int run_as_driver(struct launch *launch, const struct placement *here)
{
    int32_t allocated = slurm_job_tasks(), needed = ranks_needed(launch);
    int32_t ranks = launch->ranks ? launch->ranks : allocated > 0 ? allocated : needed;
    if (needed > ranks)
        return refuse_missing_rank(launch, ranks);
    int status = check_program(launch->program[0]);
    if (status)
        return status;
    if (!launch->family)
        launch->family = family_of_command(launch->program);
    launch->key = new_key();

    /* One process with no sign of MPI needs no launcher. srun knows its allocation best. */
    bool as_asked = launch->ranks || needed > 1 || launch->launcher;
    bool wants_none = launch->launcher && strcmp(launch->launcher, "none") == 0;
    bool bare = wants_none || (!as_asked && allocated < 0 && !launch->family);
    if (wants_none && MAX(launch->ranks, needed) > 1) {
        warnx("--launcher none runs only one process");
        return EXIT_MISUSE;
    }
    bool srun_decides = !launch->ranks && allocated >= 0 && (allocated > 0 || needed == 1);
    struct error err;
    static struct words command;
    const struct launcher_habits *launcher = NULL;
    if (!bare &&
        !(launcher = launcher_command(&command, launch, srun_decides ? 0 : ranks, here, &err)))
        return cli_fail(&err);
    return run_job(launch, &command, launcher, bare ? 1 : ranks, here);
}

/* A control file's `run ARGS` is for all ranks, debugged or not. */
static void take_control_arguments(struct launch *launch, bool speak)
{
    static struct words program;
    char **arguments = launch->debugger ? launch->debugger->control.arguments.items : NULL;
    if (!arguments)
        return;
    if (speak && launch->program[1])
        warnx("the arguments in %s replace those on the command line",
              launch->debugger->control_path);
    words_append(&program, launch->program[0], NULL);
    words_append_argv(&program, arguments);
    launch->program = program.items;
}

/* A rank passes its run on to the programs that it starts. A job that it submits, or a launch that
 * it makes on other nodes, inherits that too, and must not write there. */
static void leave_inherited_run(void)
{
    pid_t rank = (pid_t)safe_number(getenv("RANKWISE_RANK_PID"));
    if (rank <= 0 || rank == getpid() || process_descends_from(getpid(), rank))
        return;
    unsetenv("RANKWISE_RUN");
    unsetenv("RANKWISE_RUN_DIR");
    unsetenv("RANKWISE_SUPERVISOR");
}

/* Our messages would otherwise go into whatever we open first. The program finds them closed. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
            return;
}

int launch_main(struct launch *launch)
{
    fill_closed_streams();
    if (launch->check)
        return launch->ranks && ranks_needed(launch) > launch->ranks
                   ? refuse_missing_rank(launch, launch->ranks)
                   : EXIT_SUCCESS;
    if (launch->key)
        launcher_remove_marks(launch->program);
    else
        leave_inherited_run();
    for (size_t i = 0; i < launch->settings.count; i++)
        putenv(launch->settings.items[i]);
    struct placement placement = launcher_placement();
    take_control_arguments(launch, !launch->key && placement.rank == 0);
    /* The one task of a step, such as a shell, may start ranks of its own. */
    bool starts_more = placement.step >= 0 && placement.ranks == 1 && launch->ranks > 1;
    return launch->key || (placement.launched && !starts_more) ? run_as_rank(launch, placement)
                                                               : run_as_driver(launch, &placement);
}
