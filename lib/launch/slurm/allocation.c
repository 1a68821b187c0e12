#include "launch/slurm/allocation.h"

#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "common/words.h"

#include <inttypes.h>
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

bool slurm_is_below_step(void)
{
    return getenv("SLURM_STEP_ID");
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
                                          "RANKWISE_SRUN_",
                                          "RANKWISE_LAUNCHES=",
                                          NULL};
    static const char *const users[] = {
        "SLURM_CONF", "SLURM_JWT=", "SLURM_CLUSTERS=", "SLURM_MPI_TYPE=", "PMIX_MCA_", NULL};
    if (slurm_job_number() >= 0)
        unset_variables(parents, users);
}

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* "4" or "a100:4" */
static int64_t gpus_in(const char *variable)
{
    const char *text = getenv(variable), *colon = text ? strrchr(text, ':') : NULL;
    return MAX(0, safe_number(colon ? colon + 1 : text));
}

/* srun would ask for all of the job's, and so keep the others waiting. It inherits the job's number
 * for each node, which only --gres takes the place of. */
static bool add_share_of_gpus(struct words *options, struct slurm_launch launch)
{
    int64_t on_node = gpus_in("SLURM_GPUS_ON_NODE"), per_task = gpus_in("SLURM_GPUS_PER_TASK");
    int64_t tasks = slurm_job_tasks(), job_nodes = MAX(1, slurm_job_nodes());
    if (!on_node || !tasks)
        return false;
    int64_t all = gpus_in("SLURM_GPUS") ? gpus_in("SLURM_GPUS") : on_node * job_nodes;
    int64_t wanted = per_task ? per_task * launch.ranks : MAX(1, all * launch.ranks / tasks);
    int64_t nodes = MIN(job_nodes, MAX(divide_up(launch.ranks, divide_up(tasks, job_nodes)),
                                       divide_up(wanted, on_node)));
    nodes = MIN(nodes, launch.ranks);
    words_add(options, "--nodes=%" PRId64, nodes);
    if (!per_task || launch.ranks % nodes == 0)
        words_add(options, "--gres=gpu:%" PRId64, MIN(on_node, divide_up(wanted, nodes)));
    return true;
}

/* What the job asked for as a whole does not fit a launch that is only a part of it. */
static void add_part(struct words *options, struct slurm_launch launch)
{
    static const char *const wholes[] = {"SLURM_NTASKS_PER_NODE=", "SLURM_NTASKS_PER_GPU=",
                                         "SLURM_NTASKS_PER_TRES=", "SLURM_GPUS_PER_NODE=", NULL};
    if (!add_share_of_gpus(options, launch) && slurm_job_nodes() > 1)
        words_add(options, "--nodes=1-%" PRId64, MIN(slurm_job_nodes(), launch.ranks));
    unset_variables(wholes, (const char *const[]){NULL});
    unsetenv("SLURM_GPUS");
    if (!launch.has_neighbours)
        return;
    setenv("SLURM_EXACT", "1", true);
    /* A step would otherwise take all of a node's memory. */
    if (getenv("SLURM_MEM_PER_NODE"))
        setenv("SLURM_MEM_PER_NODE", "0", true);
}

/* A case's later step must find what an earlier one has taken out of the environment. */
static void restore_variables(void)
{
    static struct words first;
    static bool is_saved;
    for (char **entry = environ; !is_saved && *entry; entry++)
        if (text_starts_with(*entry, "SLURM_NTASKS_PER_") || text_starts_with(*entry, "SLURM_GPUS"))
            words_append(&first, *entry, NULL);
    is_saved = true;
    for (size_t i = 0; i < first.count; i++)
        putenv(first.items[i]);
}

void slurm_prepare_launch(struct slurm_launch launch)
{
    static const char *const none[] = {NULL};
    if (slurm_job_number() < 0)
        return;
    restore_variables();
    unsetenv("SLURM_EXPORT_ENV");
    /* Only a step sets these two. */
    if (getenv("SLURM_CPU_BIND_TYPE"))
        unset_variables((const char *const[]){"SLURM_CPU_BIND", NULL}, none);
    if (getenv("SLURM_MEM_BIND_TYPE"))
        unset_variables((const char *const[]){"SLURM_MEM_BIND", NULL}, none);

    struct words options = {0};
    if (!getenv("SLURM_CPUS_PER_GPU")) /* srun takes only one of the two. */
        words_add(&options, "--cpus-per-task=%" PRId64, launch.cpus_per_rank);
    if ((launch.has_neighbours || launch.is_step) && launch.ranks != slurm_job_tasks())
        add_part(&options, launch);
    char *text = words_join(&options, " ");
    setenv("RANKWISE_SRUN_OPTIONS", text, true);
    free(text);
    words_clear(&options);
}
