#include "launch/driver/launcher.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "launch/driver/family.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { SLURM_PATIENCE_S = 20 };

bool launcher_is_named(const char *name)
{
    static const char *const launchers[] = {"srun",    "mpirun",  "mpiexec",
                                            "orterun", "prterun", NULL};
    char *stem = xstrndup(name, strcspn(name, "."));
    bool known = text_is_among(stem, launchers) && !text_ends_with(name, "sh");
    free(stem);
    return known;
}

int32_t launcher_allocated_tasks(void)
{
    int64_t tasks = safe_number(getenv("SLURM_NTASKS"));
    return !getenv("SLURM_JOB_ID") ? -1 : tasks > 0 ? (int32_t)tasks : 0;
}

static bool copy_notice_from(const char *path, const char *job, int log)
{
    enum { END_BYTES = 1 << 16 };
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char line[512], *start = xasprintf("*** JOB %s ON ", job);
    bool found = false;
    fseeko(file, MAX(0, info.st_size - END_BYTES), SEEK_SET);
    /* A line with a cause, such as a requeue, may be from an earlier attempt. */
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, start) && strstr(line, " CANCELLED AT ") && !strstr(line, " DUE TO ");
    if (found)
        dprintf(log, "%s", line);
    free(start);
    fclose(file);
    return found;
}

void launcher_copy_cancel_notice(int log)
{
    const char *job = getenv("SLURM_JOB_ID");
    if (job && !copy_notice_from("/proc/self/fd/2", job, log))
        copy_notice_from("/proc/self/fd/1", job, log);
}

static bool has_option(const struct command *command, const char *part)
{
    for (size_t i = 1; i < command->count; i++)
        if (command->words[i][0] == '-' && strstr(command->words[i], part))
            return true;
    return false;
}

/* 1, 0, or -1 if Slurm does not say. */
static int site_has_default_mpi(void)
{
    char *config = process_output((char *[]){"scontrol", "show", "config", NULL}, SLURM_PATIENCE_S);
    const char *line = config ? strstr(config, "\nMpiDefault") : NULL;
    const char *value = line ? strstr(line, "= ") : NULL;
    int has =
        value ? !text_starts_with(value, "= none") && !text_starts_with(value, "= (null)") : -1;
    free(config);
    return has;
}

const char *launcher_learn_srun_mpi(void)
{
    static const char VARIABLE[] = "RANKWISE_SRUN_MPI";
    if (getenv(VARIABLE))
        return getenv(VARIABLE);
    int has_default = site_has_default_mpi();
    char *offered = has_default
                        ? NULL
                        : process_output((char *[]){"srun", "--mpi=list", NULL}, SLURM_PATIENCE_S);
    if (has_default <= 0 && !offered)
        return ""; /* The next launch asks again. */
    char *kinds = xasprintf("%s%s", offered && strstr(offered, "pmix") ? "pmix " : "",
                            offered && strstr(offered, "pmi2") ? "pmi2" : "");
    setenv(VARIABLE, kinds, true);
    free(kinds);
    free(offered);
    return getenv(VARIABLE);
}

/* With MpiDefault=none, a plain srun starts ranks that abort in MPI_Init, or are each alone. */
static void choose_srun_mpi(struct command *command, enum mpi_family family)
{
    if (has_option(command, "--mpi") || getenv("SLURM_MPI_TYPE"))
        return;
    const char *kinds = launcher_learn_srun_mpi();
    if (family != MPI_MPICH && strstr(kinds, "pmix"))
        command_add(command, "--mpi=pmix", NULL);
    else if (strstr(kinds, "pmi2"))
        command_add(command, "--mpi=pmi2", NULL);
}

static void add_srun_options(struct command *command, enum mpi_family family)
{
    choose_srun_mpi(command, family);
    /* From Slurm 22.05 srun does not inherit this. Its own option would still come first. */
    const char *cpus = getenv("SLURM_CPUS_PER_TASK");
    if (cpus)
        setenv("SRUN_CPUS_PER_TASK", cpus, 0);
}

/* These are defaults: the user's own variables and options still come first. */
static void set_open_mpi_defaults(const struct command *command)
{
    /* Let a demo run on a laptop. An allocation's limits are left in force. */
    if (launcher_allocated_tasks() < 0 && !has_option(command, "subscribe")) {
        setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
        setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    }
    /* It would otherwise bind all of a rank's threads to one core. */
    if (safe_number(getenv("OMP_NUM_THREADS")) > 1 && !has_option(command, "bind") &&
        !has_option(command, "map-by")) {
        setenv("OMPI_MCA_hwloc_base_binding_policy", "none", 0);
        setenv("PRTE_MCA_hwloc_default_binding_policy", "none", 0);
    }
}

static const char *choose_launcher(enum mpi_family family)
{
    if (launcher_allocated_tasks() >= 0 && process_can_find("srun"))
        return "srun";
    const char *usual =
        !process_can_find("mpirun") && process_can_find("mpiexec") ? "mpiexec" : "mpirun";
    /* Debian has both families. The wrong one would start ranks that are each alone. */
    const char *own = family == MPI_MPICH ? "mpirun.mpich" : "mpirun.openmpi";
    enum mpi_family found = family_of_launcher(usual);
    return family && found && found != family && process_can_find(own) ? own : usual;
}

int launcher_command(struct command *command, const struct launch *launch, int32_t ranks,
                     struct error *err)
{
    char *rest = xstrdup(launch->launcher ? launch->launcher : choose_launcher(launch->family));
    for (char *word; (word = strsep(&rest, " \t"));)
        if (*word)
            command_add(command, word, NULL);
    const char *name = command->words[0];
    if (!process_can_find(name))
        return error_set(err, "%s: no such launcher; load your MPI's module, or give --launcher",
                         name);
    command_add_all(command, launch->launcher_arguments.words);
    bool is_srun = strcmp(basename(name), "srun") == 0;
    if (is_srun)
        add_srun_options(command, launch->family);
    else
        set_open_mpi_defaults(command);
    if (!ranks && !is_srun)
        ranks = launcher_allocated_tasks();
    if (ranks)
        command_add(command, "-n", xasprintf("%d", ranks), NULL);
    return 0;
}
