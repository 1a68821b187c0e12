#include "solver/run.h"

#include "common/error.h"
#include "common/text.h"
#include "solver/checkpoint.h"
#include "solver/initial.h"
#include "solver/plot.h"
#include "solver/stop.h"
#include "solver/world.h"

#include <err.h>
#include <inttypes.h>
#include <mpi.h>
#include <omp.h>
#include <rankwise.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

/* A rank updates about this many cells between two looks for a signal, but does enough passes for
 * most exchanges to be hidden. */
enum { BATCH_CELLS = 200000000, BATCH_PASSES = 4 };

struct run {
    const struct settings *settings;
    struct field *field;
    struct gpu *gpu; /* or NULL */
    struct moment now;
    int64_t saved_step; /* of the last checkpoint written, or -1 */
    double stepping_s;
    bool prints;
};

__attribute__((format(printf, 2, 3))) static void say(const struct run *run, const char *format,
                                                      ...)
{
    if (!run->prints)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

static void introduce(const struct run *run)
{
    const struct problem *problem = &run->settings->problem;
    const struct partition *partition = &run->field->partition;
    char cells[64];
    for (int axis = 0, used = 0; axis < problem->dim; axis++)
        used += snprintf(cells + used, sizeof cells - used, "%s%" PRId64, axis ? " x " : "",
                         box_length(&problem->domain, axis));
    int ranks = partition_rank_count(partition), idle = world_size() - ranks;
    say(run, "Heat equation on %s cells, dt = %.6g: %d rank%s of %d thread%s, %s kernel\n", cells,
        problem->dt, ranks, ranks == 1 ? "" : "s", partition->threads,
        partition->threads == 1 ? "" : "s", run->gpu ? "cuda" : run->field->kernel->name);
    if (run->prints && partition->threads > omp_get_num_procs())
        warnx("%d threads have only %d core%s; give each rank more, as with mpiexec --bind-to none "
              "or srun -c",
              partition->threads, omp_get_num_procs(), omp_get_num_procs() == 1 ? "" : "s");
    if (run->gpu)
        gpu_describe(run->gpu, run->prints ? stdout : NULL);
    if (idle)
        say(run, "The best division of the grid leaves %d of the %d ranks idle\n", idle,
            world_size());
    const int *to = run->field->turn.to;
    if (run->settings->verbosity > 1)
        say(run, "Ranks %d x %d x %d, each with %d x %d x %d patches; %d steps a pass%s\n",
            partition->ranks[to[0]], partition->ranks[to[1]], partition->ranks[to[2]],
            partition->patches[to[0]], partition->patches[to[1]], partition->patches[to[2]],
            partition->depth, run->field->overlap ? ", overlapped" : "");
    if (run->settings->initial.source != FROM_SHAPE)
        say(run, "Starting from %s at step %" PRId64 "\n", run->settings->initial.path,
            run->now.step);
}

static int fetch_cells(const struct run *run, struct error *err)
{
    field_expect_steps(run->field, 0);
    return run->gpu ? gpu_fetch(run->gpu, err) : 0;
}

static int write_plot(const struct run *run, struct error *err)
{
    if (!schedule_is_due(&run->settings->plots, run->now.step))
        return 0;
    if (fetch_cells(run, err) < 0)
        return -1;
    char *path = schedule_name(&run->settings->plots, run->now.step, "");
    int status = plot_write(run->field, run->settings, run->now, path, err);
    if (status == 0)
        say(run, "Wrote %s\n", path);
    free(path);
    return status;
}

static int write_checkpoint(struct run *run, struct error *err)
{
    if (run->saved_step == run->now.step)
        return 0;
    const struct schedule *schedule = &run->settings->checkpoints;
    if (world_agree(world_rank() == 0 ? schedule_make_folder(schedule, err) : 0, err) < 0 ||
        fetch_cells(run, err) < 0)
        return -1;
    char *path = schedule_name(schedule, run->now.step, CHECKPOINT_SUFFIX);
    int status = checkpoint_write(run->field, run->now, path, err);
    if (status == 0)
        say(run, "Wrote %s\n", path);
    run->saved_step = run->now.step;
    free(path);
    return status;
}

static int64_t steps_to_output(const struct run *run)
{
    const struct settings *settings = run->settings;
    int64_t steps = settings->last_step - run->now.step;
    steps = MIN(steps, schedule_steps_to_next(&settings->plots, run->now.step));
    return MIN(steps, schedule_steps_to_next(&settings->checkpoints, run->now.step));
}

static int64_t next_batch(const struct run *run)
{
    const struct partition *partition = &run->field->partition;
    int64_t cells = box_cells(&partition->domain) / partition_rank_count(partition);
    int64_t passes = BATCH_CELLS / MAX(cells, 100000) / partition->depth;
    return MIN(MAX(passes, BATCH_PASSES) * partition->depth, steps_to_output(run));
}

static int advance(struct run *run, int64_t steps, struct error *err)
{
    double start = MPI_Wtime();
    field_expect_steps(run->field, steps_to_output(run));
    if (!run->gpu)
        field_advance(run->field, steps);
    else if (gpu_advance(run->gpu, run->now.step, steps, err) < 0)
        return -1;
    run->stepping_s += MPI_Wtime() - start;
    /* Time is summed step by step, so that it does not depend on where a run was restarted. */
    for (; steps > 0; steps--) {
        run->now.step++;
        run->now.time += run->settings->problem.dt;
        if (run->prints)
            printf("Advanced step %" PRId64 "\n", run->now.step);
    }
    fflush(stdout);
    return 0;
}

static enum run_outcome evolve(struct run *run, struct error *err)
{
    RANKWISE_ZONE("evolve");
    while (run->now.step < run->settings->last_step) {
        if (stop_requested())
            return write_checkpoint(run, err) < 0 ? RUN_FAILED : RUN_STOPPED_EARLY;
        if (advance(run, next_batch(run), err) < 0)
            return RUN_FAILED;
        /* The plotfile goes first, since a restart does not write that of its first step. */
        if (write_plot(run, err) < 0 ||
            (schedule_is_due(&run->settings->checkpoints, run->now.step) &&
             write_checkpoint(run, err) < 0))
            return RUN_FAILED;
    }
    return RUN_FINISHED;
}

static void conclude(const struct run *run, enum run_outcome outcome)
{
    int64_t steps = run->now.step - run->settings->initial.moment.step;
    double cells = box_size(&run->settings->problem.domain) * (double)steps;
    say(run, "%s at step %" PRId64 ", time %.6g: %" PRId64 " steps in %s, %.3g Gcell/s\n",
        outcome == RUN_FINISHED ? "Finished" : "Stopped", run->now.step, run->now.time, steps,
        text_seconds(run->stepping_s).text,
        run->stepping_s > 0 ? cells / run->stepping_s * 1e-9 : 0);
    if (outcome == RUN_STOPPED_EARLY && world_rank() == 0)
        warnx("stopped by a signal at step %" PRId64 " of %" PRId64
              "; use restart=latest to continue",
              run->now.step, run->settings->last_step);
}

/* Find out now, and not after hours, that the output has nowhere to go. */
static int make_folders(const struct settings *settings, struct error *err)
{
    const struct schedule *all[] = {&settings->plots, &settings->checkpoints};
    for (int i = 0; i < 2 && world_rank() == 0; i++)
        if (all[i]->interval > 0 && schedule_make_folder(all[i], err) < 0)
            return -1;
    return 0;
}

static void remove_abandoned(const struct settings *settings)
{
    if (world_rank() != 0)
        return;
    schedule_remove_abandoned(&settings->plots);
    schedule_remove_abandoned(&settings->checkpoints);
}

static int prepare(struct run *run, struct error *err)
{
    const struct settings *settings = run->settings;
    if (world_agree(make_folders(settings, err), err) < 0)
        return -1;
    if (settings->field.for_gpu && !(run->gpu = gpu_open(&settings->gpu, err)))
        return -1;
    run->field = field_create(&settings->problem, &settings->field, err);
    if (!run->field)
        return -1;
    introduce(run);
    if (initial_fill(run->field, &settings->initial, err) < 0 ||
        (run->gpu && gpu_load(run->gpu, run->field, err) < 0))
        return -1;
    bool fresh = run->now.step == 0 && settings->initial.source != FROM_CHECKPOINT;
    return fresh ? write_plot(run, err) : 0;
}

enum run_outcome run_solver(const struct settings *settings, struct error *err)
{
    RANKWISE_ZONE("main");
    struct run run = {
        .settings = settings,
        .now = settings->initial.moment,
        .saved_step = -1,
        .prints = world_rank() == 0 && settings->verbosity > 0,
    };
    remove_abandoned(settings);
    enum run_outcome outcome = prepare(&run, err) < 0 ? RUN_FAILED : evolve(&run, err);
    if (outcome != RUN_FAILED)
        conclude(&run, outcome);
    /* A requeued run begins too soon after the kill to tell. */
    remove_abandoned(settings);
    gpu_close(run.gpu);
    field_destroy(run.field);
    return outcome;
}
