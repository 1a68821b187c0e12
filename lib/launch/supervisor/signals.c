#include "launch/supervisor/supervisor.h"

#include "common/memory.h"
#include "common/sigsafe/safe_text.h"

#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

int signals_take_over(sigset_t *original)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTSTP);
    sigdelset(&all, SIGTTIN);
    sigdelset(&all, SIGTTOU);
    sigprocmask(SIG_BLOCK, &all, original);
    signal(SIGCHLD, SIG_DFL); /* Were it ignored, a child's status would be thrown away. */
    return signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool signal_means_stop(int signal)
{
    struct sigaction action;
    return (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT) &&
           sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

bool signal_reached_children(const struct signalfd_siginfo *signal)
{
    /* As /proc/PID/comm has them. */
    static const char *const launchers[] = {
        "slurmstepd\n",     "orted\n",  "orterun\n", "prted\n",          "prterun\n",
        "prte\n",           "mpirun\n", "mpiexec\n", "mpirun.openmpi\n", "mpiexec.openmpi\n",
        "hydra_pmi_proxy\n"};
    if (signal->ssi_code == SI_KERNEL || (pid_t)signal->ssi_pid == getpid())
        return true;
    char sender[32];
    safe_read_proc((int32_t)signal->ssi_pid, "comm", sender, sizeof sender);
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (strcmp(sender, launchers[i]) == 0)
            return true;
    return false;
}
