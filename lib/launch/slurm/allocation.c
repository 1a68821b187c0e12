#include "launch/slurm/allocation.h"

#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "common/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

int64_t slurm_job_number(void)
{
    return safe_number(getenv("SLURM_JOB_ID"));
}

static int32_t job_count(const char *variable)
{
    int64_t count = safe_number(getenv(variable));
    return slurm_job_number() < 0 ? -1 : (int32_t)MAX(0, MIN(count, INT32_MAX));
}

int32_t slurm_job_nodes(void)
{
    return job_count("SLURM_JOB_NUM_NODES");
}

int32_t slurm_job_tasks(void)
{
    return job_count("SLURM_NTASKS");
}

int32_t slurm_job_cpus_per_task(void)
{
    return job_count("SLURM_CPUS_PER_TASK");
}

const char *slurm_own_job(void)
{
    /* One task has the array's id as its own, and requeueing that would restart them all. */
    static char id[48];
    const char *array = getenv("SLURM_ARRAY_JOB_ID"), *task = getenv("SLURM_ARRAY_TASK_ID");
    const char *job = getenv("SLURM_JOB_ID");
    if (array && task)
        snprintf(id, sizeof id, "%s_%s", array, task);
    else
        snprintf(id, sizeof id, "%s", job ? job : "");
    return id;
}

int64_t slurm_own_restarts(void)
{
    return MAX(0, job_count("SLURM_RESTART_COUNT"));
}

int64_t slurm_own_array_task(void)
{
    return safe_number(getenv("SLURM_ARRAY_TASK_ID"));
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static void unset_variables(const char *const *prefixes, const char *const *exceptions)
{
    struct words names = {0};
    for (char **entry = environ; *entry; entry++)
        if (starts_with_any(*entry, prefixes) && !starts_with_any(*entry, exceptions))
            words_add(&names, "%.*s", (int)strcspn(*entry, "="), *entry);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    words_clear(&names);
}

void slurm_leave_parent_job(void)
{
    static const char *const parents[] = {"SLURM_",
                                          "SLURMD_",
                                          "SRUN_",
                                          "PMI_",
                                          "PMIX_",
                                          "OMPI_COMM_WORLD_",
                                          "OMPI_MCA_ess",
                                          "OMPI_MCA_orte_",
                                          "RANKWISE_SRUN_MPI=",
                                          NULL};
    static const char *const users[] = {
        "SLURM_CONF", "SLURM_JWT=", "SLURM_CLUSTERS=", "SLURM_MPI_TYPE=", "PMIX_MCA_", NULL};
    if (slurm_job_number() >= 0)
        unset_variables(parents, users);
}

void slurm_prepare_launches(void)
{
    static const char *const none[] = {NULL};
    unsetenv("SLURM_EXPORT_ENV");
    /* Only a step sets these two. */
    if (getenv("SLURM_CPU_BIND_TYPE"))
        unset_variables((const char *const[]){"SLURM_CPU_BIND", NULL}, none);
    if (getenv("SLURM_MEM_BIND_TYPE"))
        unset_variables((const char *const[]){"SLURM_MEM_BIND", NULL}, none);
}

void slurm_share_allocation(void)
{
    setenv("SLURM_EXACT", "1", true);
    char *range = xasprintf("1-%d", MAX(1, slurm_job_nodes()));
    setenv("SLURM_NNODES", range, true);
    setenv("SLURM_JOB_NUM_NODES", range, true);
    free(range);
    unsetenv("SLURM_NTASKS_PER_NODE");
    /* A step would otherwise take all of a node's memory, and keep the others waiting. */
    if (getenv("SLURM_MEM_PER_NODE"))
        setenv("SLURM_MEM_PER_NODE", "0", true);
}
