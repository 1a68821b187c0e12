#include "launch/slurm/step.h"

#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"

#include <stdlib.h>
#include <string.h>

static uint64_t read_key(step_lookup *lookup, const void *environment)
{
    /* All else can differ between the parts of a heterogeneous step. */
    static const char *const names[] = {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT",
                                        "SLURM_CLUSTER_NAME"};
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = lookup(environment, names[i]);
        key = hash_text(hash_number(key, i), value ? value : "");
    }
    return key;
}

struct slurm_step slurm_step_read(step_lookup *lookup, const void *environment)
{
    struct slurm_step step = {.job = lookup(environment, "SLURM_JOB_ID"),
                              .step = lookup(environment, "SLURM_STEP_ID"),
                              .has_terminal = lookup(environment, "SLURM_PTY_PORT"),
                              .key = read_key(lookup, environment)};
    int64_t task = safe_number(lookup(environment, "SLURM_TASK_PID"));
    step.task_pid = task <= INT32_MAX ? (int32_t)task : -1;
    /* The numbers just below 2^32 stand for the batch script and for salloc's shell. */
    int64_t number = safe_number(step.step);
    if (!step.job || number < 0 || number > INT32_MAX)
        step.step = NULL;
    return step;
}

static bool proc_file_holds(int32_t pid, const char *file, const char *before, const char *job,
                            const char *after)
{
    char bytes[2048], wanted_bytes[64];
    struct safe_text wanted = safe_text_on(wanted_bytes, sizeof wanted_bytes);
    safe_join(&wanted, before, job, after, NULL);
    return memmem(bytes, safe_read_proc(pid, file, bytes, sizeof bytes), wanted.bytes,
                  wanted.length);
}

/* Any one of these can be out of sight: slurmstepd under hidepid, the cgroup where Slurm makes
 * none, and the script's name after an exec. */
bool slurm_task_is_script(const struct slurm_step *step, int32_t task, int32_t parent)
{
    return proc_file_holds(parent, "cmdline", "slurmstepd: [", step->job, ".batch]") ||
           proc_file_holds(task, "cgroup", "/job_", step->job, "/step_batch") ||
           proc_file_holds(task, "cmdline", "", step->job, "/slurm_script") ||
           proc_file_holds(parent, "comm", "salloc\n", "", "");
}

const char *slurm_step_array_task(char bytes[static 48])
{
    const char *array = getenv("SLURM_ARRAY_JOB_ID"), *task = getenv("SLURM_ARRAY_TASK_ID");
    if (!array || !task)
        return NULL;
    struct safe_text id = safe_text_on(bytes, 48);
    safe_join(&id, array, "_", task, NULL);
    return bytes;
}

uint32_t slurm_step_cpus_per_task(void)
{
    int64_t cpus = safe_number(getenv("SLURM_CPUS_PER_TASK"));
    return cpus > 0 && cpus <= UINT16_MAX ? (uint32_t)cpus : 0;
}
