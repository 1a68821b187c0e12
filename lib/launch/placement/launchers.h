/* launchers.h: each launcher's habits. */
#ifndef RANKWISE_LAUNCH_PLACEMENT_LAUNCHERS_H
#define RANKWISE_LAUNCH_PLACEMENT_LAUNCHERS_H

#include <stdbool.h>

/* Where two launchers' variables seem equally near, the earlier here is believed. */
enum launcher_kind {
    LAUNCHER_OPEN_MPI,
    LAUNCHER_HYDRA, /* of MPICH, MVAPICH and Intel MPI */
    LAUNCHER_SLURM,
    LAUNCHER_OTHER_PMIX,
    LAUNCHER_OTHER_PMI,
    LAUNCHER_KINDS
};

struct launcher_habits {
    const char *commands[5]; /* what it is called, up to any dot */

    /* The variables that it gives a rank. */
    const char *mark; /* one that no other launcher sets */
    const char *rank, *ranks;
    const char *launch_ids[5]; /* together, they tell this launch from any other */
    const char *daemon_option; /* where there are none, this argument of the rank's parent does */

    bool forwards_user_signals; /* SIGUSR1 and SIGUSR2 reach the ranks, and do not kill it */
    bool may_hang_at_exit;      /* after a rank was ended inside MPI_Finalize */
    int lost_output_status;     /* what it exits with when it cannot write the ranks' output */
};

/* Open MPI 5 holds back a rank's unfinished line of stdout, and sends it to stderr if the rank's
 * next words go there. True under a launcher that does so. */
bool launcher_mixes_unfinished_lines(void);

extern const struct launcher_habits launchers[LAUNCHER_KINDS];

/* The first that has a command called NAME, such as mpirun.mpich; or LAUNCHER_KINDS. */
enum launcher_kind launcher_kind_by_name(const char *name);

#endif
