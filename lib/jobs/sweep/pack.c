#include "jobs/sweep/pack.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/runner/signals.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sweep.h"
#include "jobs/sweep/case.h"
#include "jobs/sweep/progress.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
#include "launch/slurm/srun.h"

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sysexits.h>
#include <unistd.h>

/* parallel passes no signal on as it is, so the workers watch this file for its number. */
static const char STOP_FILE[] = "stop";
/* Each case's folder and config, each with a NUL after it. A worker reads only its own. */
static const char LIST_FILE[] = "cases";

struct pack {
    const struct progress *progress;
    size_t at_once;
    char *control;
    struct words places; /* in that list, a line each */
    int signal;
};

size_t pack_room(const struct progress *progress)
{
    cpu_set_t cpus;
    int64_t room = slurm_job_tasks();
    if (room < 0 && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        room = CPU_COUNT(&cpus) / MAX(1, progress->most_cpus_per_rank);
    return MAX(1, room / MAX(1, progress->most_ranks));
}

static bool is_warning(int signal)
{
    return signal == SIGUSR1 || signal == SIGUSR2;
}

static int on_signal(int signal, void *context)
{
    struct pack *pack = context;
    struct error err;
    if (!signal || (pack->signal && !is_warning(pack->signal)))
        return 0;
    pack->signal = signal;
    char *number = xasprintf("%d", signal);
    if (record_write_file(pack->control, STOP_FILE, number, &err) < 0)
        warnx("%s", err.text);
    free(number);
    return 0;
}

static void share_machine(size_t at_once)
{
    if (slurm_job_tasks() >= 0) {
        srun_learn_mpi_types();
        slurm_share_allocation();
    } else if (at_once > 1) {
        /* Each mpirun would bind its ranks to the same first cores. */
        setenv("OMPI_MCA_hwloc_base_binding_policy", "none", false);
        setenv("PRTE_MCA_hwloc_default_binding_policy", "none", false);
    }
}

static int run_parallel(struct pack *pack, struct error *err)
{
    struct words command = {0};
    /* After SIGTERM it would give the cases a third of a second to save their profiles. */
    words_split(&command, "parallel --plain --ungroup --halt=soon,fail=1 --term-seq=TERM,60000",
                " ");
    words_add(&command, "--jobs=%zu", pack->at_once);
    words_add(&command, "exec \"$RANKWISE_JOB_RUNNER\" work \"$RANKWISE_PACK\" {}");
    char *input = words_join(&pack->places, "");
    /* In a session of its own, it is out of reach of the terminal's Ctrl-C. */
    struct process_setup setup = {
        .input = input, .err = process_open_sink(), .place = PROCESS_OWN_SESSION};
    int status = job_signals_run(command.items, setup, on_signal, pack, err);
    char *message = process_close_sink(setup.err);
    /* After a signal it only reports that the workers stopped, as they were told to. */
    if (!pack->signal)
        fputs(message, stderr);
    free(message);
    free(input);
    words_clear(&command);
    return status < 0 ? -1 : 0;
}

static int list_case(struct pack *pack, FILE *list, int32_t index, struct error *err)
{
    const struct progress *progress = pack->progress;
    struct job *job = sweep_case(progress->sweep, index, err);
    words_add(&pack->places, "%lld\n", (long long)ftello(list));
    fprintf(list, "%s/%s%c", progress->sweep->folder, progress->names.items[index], 0);
    int result = job ? config_write_yaml(list, job->config, err) : -1;
    putc(0, list);
    job_destroy(job);
    return result;
}

static int write_list(struct pack *pack, struct error *err)
{
    struct output list;
    char *path = xasprintf("%s/%s", pack->control, LIST_FILE);
    int result = output_open(&list, path, err);
    for (int32_t i = -1; result == 0 && (i = rankset_next(&pack->progress->remain, i)) >= 0;)
        result = list_case(pack, list.stream, i, err);
    if (result == 0)
        result = output_commit(&list, err);
    output_discard(&list);
    free(path);
    return result;
}

static int open_control(struct pack *pack, struct error *err)
{
    const char *folder = getenv("TMPDIR");
    char *step = layout_find("libexec/rankwise/job-runner", err);
    if (!step)
        return -1;
    setenv("RANKWISE_JOB_RUNNER", step, true);
    free(step);
    char *control = xasprintf("%s/rankwise-pack.XXXXXX", folder && *folder ? folder : "/tmp");
    if (!mkdtemp(control)) {
        error_system(err, "creating %s", control);
        free(control);
        return -1;
    }
    pack->control = control;
    setenv("RANKWISE_PACK", control, true);
    setenv("PARALLEL_SHELL", "/bin/sh", true);
    return write_list(pack, err);
}

static int64_t requeues_allowed(const struct progress *progress)
{
    struct error ignored;
    struct job *job = sweep_case(progress->sweep, progress->widest, &ignored);
    int64_t allowed = job ? job->requeue : 0;
    job_destroy(job);
    return allowed;
}

static int conclude(const struct pack *pack, struct error *err)
{
    const struct progress *progress = pack->progress;
    int status = progress_exit_status(progress);
    bool cut_short = is_warning(pack->signal) && status;
    if (cut_short && *slurm_own_job() && slurm_own_restarts() < requeues_allowed(progress)) {
        warnx("the sweep is unfinished; requeueing");
        return slurm_requeue(slurm_own_job(), err) < 0 ? -1 : EX_TEMPFAIL;
    }
    progress_collect(progress->sweep);
    if (pack->signal && status)
        warnx("stopped early; run it again for the cases that remain");
    return cut_short ? EX_TEMPFAIL : pack->signal && status ? 128 + pack->signal : status;
}

int pack_run(const struct progress *progress, size_t at_once, struct error *err)
{
    struct pack pack = {.progress = progress, .at_once = at_once};
    struct error ignored;
    if (!process_can_find("parallel"))
        return error_set(err, "running a sweep here takes GNU parallel, which is not on PATH");
    job_signals_hold();
    share_machine(at_once);
    int result = progress_prepare(progress, err);
    if (result == 0 && progress->remain.range_count)
        result = open_control(&pack, err) < 0 ? -1 : run_parallel(&pack, err);
    if (pack.control)
        file_remove_tree(pack.control, &ignored);
    free(pack.control);
    words_clear(&pack.places);
    return result < 0 ? -1 : conclude(&pack, err);
}

static void print_ending(const char *name, const struct job_status *status)
{
    printf("%s: %s", name, JOB_STATE_NAMES[status->state]);
    if (status->exit_status)
        printf(" with status %d", status->exit_status);
    printf(", %s\n", text_seconds(status->elapsed_s).text);
}

/* mpiruns that start and end together remove their common session folder from under each other. */
static void give_own_session_folder(const char *control, off_t place)
{
    char *folder = xasprintf("%s/%lld", control, (long long)place);
    if (slurm_job_tasks() < 0)
        setenv("OMPI_MCA_orte_tmpdir_base", folder, false);
    free(folder);
}

/* Gives its FOLDER too, for the caller to free even on failure. */
static struct job *read_case(const char *control, off_t place, char **folder, struct error *err)
{
    char *path = xasprintf("%s/%s", control, LIST_FILE), *text = NULL;
    size_t folder_size = 0, text_size = 0;
    struct job *job = NULL;
    FILE *list = fopen(path, "re");
    if (list && fseeko(list, place, SEEK_SET) == 0 && getdelim(folder, &folder_size, 0, list) > 0 &&
        getdelim(&text, &text_size, 0, list) > 0)
        job = job_create(config_parse_yaml(text, *folder, err), err);
    else
        error_system(err, "%s", path);
    if (list)
        fclose(list);
    free(text);
    free(path);
    return job;
}

static int work_on(const struct job *job, char *folder, const char *stop, struct error *err)
{
    struct job_status status;
    char *name = basename(folder);
    name[-1] = '\0';
    if (case_run(job, folder, name, stop, &status, err) < 0)
        return -1;
    print_ending(name, &status);
    return 0;
}

int pack_work(const char *control, off_t place, struct error *err)
{
    char *stop = xasprintf("%s/%s", control, STOP_FILE), *folder = NULL;
    struct job *job = read_case(control, place, &folder, err);
    give_own_session_folder(control, place);
    unsetenv("RANKWISE_JOB_RUNNER");
    unsetenv("RANKWISE_PACK");
    int result = access(stop, F_OK) == 0 ? 1 : job ? work_on(job, folder, stop, err) : -1;
    job_destroy(job);
    free(folder);
    free(stop);
    return result;
}
