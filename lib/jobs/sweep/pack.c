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
#include "jobs/sweep/tail.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
#include "launch/slurm/srun.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sysexits.h>
#include <unistd.h>

/* parallel passes no signal on as it is, so the workers read its number from this file. They map
 * it, so that looking costs the file system nothing. */
static const char SIGNAL_FILE[] = "signal";
/* Each case's folder and config, each with a NUL after it. A worker reads only its own. */
static const char LIST_FILE[] = "cases";

struct pack {
    const struct progress *progress;
    size_t at_once;
    char *control;
    struct words places; /* in that list, a line each */
    atomic_int *shared_signal;
    int signal;
    struct tail tail;
    unsigned ticks;
};

static atomic_int *map_signal(const char *control, bool is_new, struct error *err)
{
    char *path = xasprintf("%s/%s", control, SIGNAL_FILE);
    int fd = open(path, O_RDWR | O_CLOEXEC | (is_new ? O_CREAT : 0), 0600), none = 0;
    void *shared = fd < 0 || (is_new && write(fd, &none, sizeof none) != sizeof none)
                       ? MAP_FAILED
                       : mmap(NULL, sizeof(atomic_int), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        error_system(err, "%s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return shared == MAP_FAILED ? NULL : shared;
}

size_t pack_room(const struct progress *progress)
{
    cpu_set_t cpus;
    int64_t room = slurm_job_tasks();
    if (room < 0 && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        room = CPU_COUNT(&cpus) / MAX(1, progress->most_cpus_per_rank);
    return MAX(1, room / MAX(1, progress->most_tasks));
}

static int on_signal(enum signal_news news, int signal, void *context)
{
    struct pack *pack = context;
    if (pack->ticks++ % 5 == 0) /* twice a second */
        tail_show(&pack->tail);
    if (news == SIGNAL_HEARD && (!pack->signal || job_signal_warns(pack->signal)))
        *pack->shared_signal = -(pack->signal = signal);
    else if (news == SIGNAL_MISSED && signal == pack->signal)
        *pack->shared_signal = signal;
    return 0;
}

static void share_machine(size_t at_once)
{
    char *count = xasprintf("%zu", at_once);
    setenv(JOB_LAUNCHES_VARIABLE, count, true);
    free(count);
    if (slurm_job_tasks() >= 0) {
        srun_learn_mpi_types();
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
    tail_add_lone_case(&pack->tail, pack->progress);
    return (pack->shared_signal = map_signal(control, true, err)) ? write_list(pack, err) : -1;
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
    bool cut_short = job_signal_warns(pack->signal) && status;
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
        return error_set(err, "running a sweep here needs GNU parallel, which is not on PATH");
    job_signals_hold();
    share_machine(MAX(1, MIN(at_once, (size_t)rankset_size(&progress->remain))));
    int result = progress_prepare(progress, err);
    if (result == 0 && progress->remain.range_count)
        result = open_control(&pack, err) < 0 ? -1 : run_parallel(&pack, err);
    tail_show(&pack.tail);
    tail_clear(&pack.tail);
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

static int work_on(const struct job *job, char *folder, const atomic_int *signal, struct error *err)
{
    struct job_status status;
    char *name = basename(folder);
    name[-1] = '\0';
    if (case_run(job, folder, name, signal, &status, err) < 0)
        return -1;
    if (config_find(job->config, "case")->count) /* The table says it of a case that is alone. */
        print_ending(name, &status);
    return 0;
}

int pack_work(const char *control, off_t place, struct error *err)
{
    char *folder = NULL;
    const atomic_int *signal = map_signal(control, false, err);
    struct job *job = signal ? read_case(control, place, &folder, err) : NULL;
    give_own_session_folder(control, place);
    unsetenv("RANKWISE_JOB_RUNNER");
    unsetenv("RANKWISE_PACK");
    int result = !job ? -1 : *signal ? 1 : work_on(job, folder, signal, err);
    job_destroy(job);
    free(folder);
    return result;
}
