#include "launch/driver/launcher.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "launch/adopt/adopt.h"
#include "launch/driver/family.h"
#include "launch/placement/placement.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/srun.h"

#include <stdlib.h>
#include <string.h>

bool launcher_is_named(const char *name)
{
    return launcher_kind_by_name(name) < LAUNCHER_KINDS;
}

/* Nothing is assumed of a launcher that is not known, such as the user's own script. */
static enum launcher_kind kind_of(const char *command)
{
    enum launcher_kind kind = launcher_kind_by_name(basename(command));
    if (kind == LAUNCHER_KINDS)
        return LAUNCHER_OTHER_PMI;
    return kind != LAUNCHER_SLURM && family_of_launcher(command) == MPI_MPICH ? LAUNCHER_HYDRA
                                                                              : kind;
}

enum { MARK = '=' };

void launcher_add_marked(struct words *command, char *const *words)
{
    for (; *words; words++)
        if (!**words || **words == ':' || **words == '-' || **words == MARK)
            words_add(command, "%c%s", MARK, *words);
        else
            words_add(command, "%s", *words);
}

void launcher_remove_marks(char **words)
{
    for (; *words; words++)
        *words += **words == MARK;
}

static bool has_option(const struct words *command, const char *part)
{
    for (size_t i = 1; i < command->count; i++)
        if (command->items[i][0] == '-' && strstr(command->items[i], part))
            return true;
    return false;
}

/* These are defaults: the user's own variables and options still come first. */
static void set_open_mpi_defaults(const struct words *command)
{
    /* Let a demo run on a laptop. An allocation's limits are left in force. */
    if (slurm_job_tasks() < 0 && !has_option(command, "subscribe")) {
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
    const char *srun = launchers[LAUNCHER_SLURM].commands[0];
    if (slurm_job_tasks() >= 0 && process_can_find(srun))
        return srun;
    const char *usual =
        !process_can_find("mpirun") && process_can_find("mpiexec") ? "mpiexec" : "mpirun";
    /* Debian has both families. The wrong one would start ranks that are each alone. */
    const char *own = family == MPI_MPICH ? "mpirun.mpich" : "mpirun.openmpi";
    enum mpi_family found = family_of_launcher(usual);
    return family && found && found != family && process_can_find(own) ? own : usual;
}

const struct launcher_habits *launcher_command(struct words *command, const struct launch *launch,
                                               int32_t ranks, const struct placement *here,
                                               struct error *err)
{
    adopt_leave_path();
    words_split(command, launch->launcher ? launch->launcher : choose_launcher(launch->family),
                " \t");
    if (!process_can_find(command->items[0])) {
        error_set(err, "%s: no such launcher; load your MPI's module, or give --launcher",
                  command->items[0]);
        return NULL;
    }
    enum launcher_kind kind = kind_of(command->items[0]);
    if (kind == LAUNCHER_SLURM)
        srun_add_job_options(command);
    words_add_all(command, &launch->launcher_arguments);
    if (kind == LAUNCHER_SLURM)
        srun_add_options(command, (struct srun_needs){.ranks = ranks,
                                                      .pmi2_only = launch->family == MPI_MPICH,
                                                      .inside_step = here->step >= 0});
    else if (kind != LAUNCHER_HYDRA)
        set_open_mpi_defaults(command);
    if (!ranks && kind != LAUNCHER_SLURM)
        ranks = slurm_job_tasks();
    if (ranks > 0) {
        words_add(command, "-n");
        words_add(command, "%d", ranks);
    }
    return &launchers[kind];
}
