#include "launch/placement/placement.h"

#include "common/sigsafe/hash.h"
#include "common/sigsafe/rank_list.h"
#include "common/sigsafe/safe_text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static int32_t read_count(const char *variable)
{
    int64_t value = safe_number(getenv(variable));
    return value < RANK_LIMIT ? (int32_t)value : -1;
}

static uint64_t hash_variables(const char *const *names)
{
    uint64_t hash = 0;
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value)
            hash = hash_text(hash, value);
    }
    return hash;
}

static uint64_t pmix_key(void)
{
    static const char *const names[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                        "OMPI_MCA_orte_hnp_uri", "PALS_APID", NULL};
    return hash_variables(names);
}

static uint64_t slurm_key(void)
{
    static const char *const names[] = {"SLURM_JOB_ID",         "SLURM_STEP_ID",
                                        "SLURM_RESTART_COUNT",  "SLURM_SRUN_COMM_PORT",
                                        "SLURM_JOB_START_TIME", NULL};
    return hash_variables(names);
}

/* MPICH's mpiexec gives its ranks no job id, but each node's proxy has mpiexec's address as an
 * argument, and holds the other end of PMI_FD. */
static uint64_t hydra_key(void)
{
    static const char option[] = "--control-port";
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    char arguments[1024];
    if (getsockopt(read_count("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size) < 0)
        return 0;
    size_t length = safe_read_proc(proxy.pid, "cmdline", arguments, sizeof arguments);
    const char *found = memmem(arguments, length, option, sizeof option);
    return found ? hash_text(0, found + sizeof option) : 0;
}

/* A batch script has SLURM_PROCID too, and so has the shell of salloc or `srun --pty`. */
static bool in_slurm_step(void)
{
    return read_count("SLURM_STEP_ID") >= 0 && !getenv("SLURM_PTY_PORT");
}

static struct placement place(const char *rank, const char *ranks, uint64_t key)
{
    struct placement placement = {true, read_count(rank), read_count(ranks), key};
    if (placement.ranks <= placement.rank)
        placement.ranks = placement.rank + 1;
    return placement;
}

struct placement launcher_placement(void)
{
    /* In this order, since under mpirun inside a job Slurm's variables are set and wrong. */
    if (read_count("OMPI_COMM_WORLD_RANK") >= 0)
        return place("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", pmix_key());
    bool step = in_slurm_step();
    if (read_count("PMIX_RANK") >= 0)
        return place("PMIX_RANK", step ? "SLURM_STEP_NUM_TASKS" : "PMI_SIZE",
                     step ? slurm_key() : pmix_key());
    if (read_count("PMI_RANK") >= 0) {
        uint64_t key = hydra_key();
        return place("PMI_RANK", "PMI_SIZE", key ? key : step ? slurm_key() : pmix_key());
    }
    if (step && read_count("SLURM_PROCID") >= 0)
        return place("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", slurm_key());
    return (struct placement){.ranks = 1};
}
