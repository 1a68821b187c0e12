#include "launch/slurm/srun.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { TIMEOUT_S = 20, HURRIED_TIMEOUT_S = 3 };

static bool has_option(const struct words *command, const char *start)
{
    for (size_t i = 1; i < command->count; i++)
        if (text_starts_with(command->items[i], start))
            return true;
    return false;
}

/* 1, 0, or -1 if Slurm does not say. */
static int site_has_default_mpi(void)
{
    char *config = process_output((char *[]){"scontrol", "show", "config", NULL}, TIMEOUT_S);
    const char *line = config ? strstr(config, "\nMpiDefault") : NULL;
    const char *value = line ? strstr(line, "= ") : NULL;
    int has =
        value ? !text_starts_with(value, "= none") && !text_starts_with(value, "= (null)") : -1;
    free(config);
    return has;
}

const char *srun_learn_mpi_types(void)
{
    static const char VARIABLE[] = "RANKWISE_SRUN_MPI";
    if (getenv(VARIABLE))
        return getenv(VARIABLE);
    int has_default = site_has_default_mpi();
    char *offered =
        has_default ? NULL : process_output((char *[]){"srun", "--mpi=list", NULL}, TIMEOUT_S);
    if (has_default <= 0 && !offered)
        return ""; /* The next launch asks again. */
    char *types = xasprintf("%s%s", offered && strstr(offered, "pmix") ? "pmix " : "",
                            offered && strstr(offered, "pmi2") ? "pmi2" : "");
    setenv(VARIABLE, types, true);
    free(types);
    free(offered);
    return getenv(VARIABLE);
}

/* With MpiDefault=none, a plain srun starts ranks that abort in MPI_Init, or are each alone. */
static void add_mpi_type(struct words *command, bool pmi2_only)
{
    if (has_option(command, "--mpi") || getenv("SLURM_MPI_TYPE"))
        return;
    const char *types = srun_learn_mpi_types();
    if (!pmi2_only && strstr(types, "pmix"))
        words_add(command, "--mpi=pmix");
    else if (strstr(types, "pmi2"))
        words_add(command, "--mpi=pmi2");
}

/* Whether srun inherits this, and by which variable, differs between releases of Slurm. More ranks
 * than the job has tasks share those tasks' CPUs. */
static void add_cpus(struct words *command, int32_t ranks)
{
    int64_t cpus = safe_number(getenv("SRUN_CPUS_PER_TASK")), tasks = slurm_job_tasks();
    if (cpus <= 0 && (cpus = slurm_job_cpus_per_task()) > 0 && tasks > 0 && ranks > tasks)
        cpus = MAX(1, cpus * tasks / ranks);
    if (cpus > 0 && !has_option(command, "-c") && !has_option(command, "--cpus-per"))
        words_add(command, "--cpus-per-task=%d", (int)cpus);
}

void srun_add_job_options(struct words *command)
{
    static const char VARIABLE[] = "RANKWISE_SRUN_OPTIONS";
    struct words typed = *command;
    *command = (struct words){0};
    words_append(command, typed.items[0], NULL);
    words_split(command, getenv(VARIABLE) ? getenv(VARIABLE) : "", " ");
    words_append_argv(command, typed.items + 1);
    words_clear(&typed);
    unsetenv(VARIABLE);
}

void srun_add_options(struct words *command, struct srun_needs needs)
{
    add_mpi_type(command, needs.pmi2_only);
    add_cpus(command, needs.ranks);
    if (needs.inside_step && !has_option(command, "--exclusive"))
        words_add(command, "--overlap");
}

/* The signal may yet be on its way through the step's processes, and end our question too. */
static char *ask_while_signalled(char *const *argv)
{
    enum { ATTEMPTS = 3 };
    char *answer = process_output(argv, HURRIED_TIMEOUT_S);
    for (int attempt = 1; attempt < ATTEMPTS && answer && !*answer; attempt++) {
        free(answer);
        answer = process_output(argv, HURRIED_TIMEOUT_S);
    }
    return answer;
}

enum slurm_fate slurm_ask_fate(void)
{
    char *job = getenv("SLURM_JOB_ID");
    char *argv[] = {"squeue", "--noheader", "--states=all", "--format=<%A %T %r", "--jobs",
                    job,      NULL};
    /* An array's number lists its other tasks too. */
    char *answer = job ? ask_while_signalled(argv) : NULL, *start = xasprintf("<%s ", job ?: "");
    char *line = answer ? strstr(answer, start) : NULL;
    enum slurm_fate fate = SLURM_JOB_GOES_ON;
    if (line) {
        *strchrnul(line, '\n') = '\0';
        if (strstr(line, " TIMEOUT") || strstr(line, " TimeLimit"))
            fate = SLURM_JOB_OUT_OF_TIME;
        else if (!strstr(line, " RUNNING"))
            fate = SLURM_JOB_ENDS;
    }
    free(start);
    free(answer);
    return fate;
}

char *slurm_ask_own_log(void)
{
    static const char LABEL[] = " StdErr=";
    char *job = getenv("SLURM_JOB_ID");
    char *answer =
        job ? ask_while_signalled((char *[]){"scontrol", "show", "job", job, NULL}) : NULL;
    char *start = xasprintf("JobId=%s ", job ?: "");
    const char *own = answer ? strstr(answer, start) : NULL;
    while (own && own > answer && own[-1] != '\n') /* not ArrayJobId= */
        own = strstr(own + 1, start);
    const char *path = own ? strstr(own, LABEL) : NULL;
    char *log = path ? xstrndup(path + strlen(LABEL), strcspn(path + strlen(LABEL), "\n")) : NULL;
    free(start);
    free(answer);
    return log;
}

char *slurm_find_cancel_notice(const char *path)
{
    enum { END_BYTES = 1 << 16 };
    const char *job = getenv("SLURM_JOB_ID");
    struct stat info;
    FILE *file = job && stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char line[512];
    bool found = false;
    fseeko(file, MAX(0, info.st_size - END_BYTES), SEEK_SET);
    while (!found && fgets(line, sizeof line, file))
        found = slurm_line_cancels(line, job);
    fclose(file);
    return found ? xstrdup(line) : NULL;
}

char *slurm_find_own_cancel_notice(void)
{
    char *notice = slurm_find_cancel_notice("/proc/self/fd/2");
    return notice ? notice : slurm_find_cancel_notice("/proc/self/fd/1");
}
