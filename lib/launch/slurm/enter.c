#include "launch/slurm/enter.h"

#include "common/words.h"

#include <inttypes.h>
#include <string.h>

void slurm_enter_job(struct words *command, struct slurm_entry entry)
{
    static const char *const inputs[] = {[SLURM_NO_INPUT] = "--input=none",
                                         [SLURM_PIPED_INPUT] = "--unbuffered",
                                         [SLURM_TERMINAL] = "--pty"};
    int nodes = entry.nodes > 0 ? entry.nodes : 1;
    words_split(command, "srun --overlap --quiet --mpi=none --cpu-bind=none --ntasks-per-node=1",
                " ");
    words_add(command, "--jobid=%" PRId64, entry.job);
    words_add(command, "--nodes=%d", nodes);
    words_add(command, "--ntasks=%d", nodes);
    words_add(command, "%s", inputs[entry.input]);
    /* Slurm knows a node by its name without the domain. */
    if (entry.host)
        words_add(command, "--nodelist=%.*s", (int)strcspn(entry.host, "."), entry.host);
}
