#include "launch/placement/launchers.h"

#include "launch/slurm/step.h"

#include <stdlib.h>
#include <string.h>

bool launcher_mixes_unfinished_lines(void)
{
    return getenv("PRTE_LAUNCHED");
}

const struct launcher_habits launchers[LAUNCHER_KINDS] = {
    [LAUNCHER_OPEN_MPI] = {.commands = {"mpirun", "mpiexec", "orterun", "prterun"},
                           .mark = "OMPI_COMM_WORLD_RANK",
                           .rank = "OMPI_COMM_WORLD_RANK",
                           .ranks = "OMPI_COMM_WORLD_SIZE",
                           .launch_ids = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                          "OMPI_MCA_orte_hnp_uri"},
                           .forwards_user_signals = true,
                           .may_hang_at_exit = true},
    /* SIGUSR2 kills its mpiexec, and SIGUSR1 kills Intel's mpirun, which is a script. */
    [LAUNCHER_HYDRA] = {.commands = {"mpirun", "mpiexec"},
                        .mark = "MPI_LOCALRANKID",
                        .rank = "PMI_RANK",
                        .ranks = "PMI_SIZE",
                        .launch_ids = {"I_MPI_HYDRA_UUID"},
                        .daemon_option = "--control-port",
                        .lost_output_status = 255},
    [LAUNCHER_SLURM] = {.commands = {STEP_LAUNCHER},
                        .mark = STEP_RANKS_VARIABLE,
                        .rank = STEP_RANK_VARIABLE,
                        .ranks = STEP_RANKS_VARIABLE,
                        .forwards_user_signals = true},
    [LAUNCHER_OTHER_PMIX] = {.mark = "PMIX_RANK",
                             .rank = "PMIX_RANK",
                             .ranks = "PMI_SIZE",
                             .launch_ids = {"PMIX_NAMESPACE", "PALS_APID"}},
    [LAUNCHER_OTHER_PMI] = {.mark = "PMI_RANK",
                            .rank = "PMI_RANK",
                            .ranks = "PMI_SIZE",
                            .launch_ids = {"PALS_APID", "FLUX_JOB_ID"}},
};

enum launcher_kind launcher_kind_by_name(const char *name)
{
    size_t stem = strcspn(name, "."), length = strlen(name);
    bool is_users_script = length > stem + 1 && strcmp(name + length - 2, "sh") == 0;
    for (enum launcher_kind kind = 0; kind < LAUNCHER_KINDS && !is_users_script; kind++)
        for (const char *const *command = launchers[kind].commands; *command; command++)
            if (strlen(*command) == stem && strncmp(*command, name, stem) == 0)
                return kind;
    return LAUNCHER_KINDS;
}
