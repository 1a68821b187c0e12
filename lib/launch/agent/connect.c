/* Finding the node's agent. Whoever binds the launch's abstract socket first starts it. */
#include "launch/agent/node.h"

#include "common/sigsafe/hash.h"
#include "launch/signals/helper.h"
#include "rundir/records/handover.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

static void lift_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void leave_the_rank_behind(int listener)
{
    setpgid(0, 0); /* mpirun kills by group. */
    helper_detach("rankwise-agent", listener);
    /* Its work should not all fall on the first rank's core. */
    cpu_set_t anywhere;
    memset(&anywhere, 0xff, sizeof anywhere);
    sched_setaffinity(0, sizeof anywhere, &anywhere);
    lift_limit(RLIMIT_NOFILE);
    lift_limit(RLIMIT_AS);
}

static int connect_or_start(const struct agent_settings *settings, const char *name,
                            const char *prefix, pid_t *started)
{
    int listener = handover_listen(name);
    int socket = handover_connect(name);
    if (listener < 0)
        return socket;
    if (socket >= 0 && (*started = fork()) == 0) {
        leave_the_rank_behind(listener);
        agent_run(settings, name, prefix, listener);
    }
    close(listener);
    if (socket < 0 || *started > 0)
        return socket;
    close(socket);
    return -1;
}

int agent_connect(const struct agent_settings *settings, pid_t *started)
{
    enum { ATTEMPTS = 1000, PAUSE_US = 1000 };
    struct utsname system;
    uname(&system);
    /* Not the run's name, which the parts of an MPMD launch do not yet agree on. */
    uint64_t key = hash_number(hash_text(settings->key, system.nodename), settings->overflow);
    char prefix[40], name[64];
    snprintf(prefix, sizeof prefix, "rankwise-%u-%x-", geteuid(),
             (uint32_t)hash_text((uint64_t)settings->placement.job, system.nodename));
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        snprintf(name, sizeof name, "%s%" PRIx64, prefix, key);
        int socket = connect_or_start(settings, name, prefix, started);
        if (socket >= 0)
            return socket;
        if (errno == EACCES) /* Another user has the name. All ranks go on to the same next one. */
            key = hash_number(key, 0);
        else if (errno == ECONNREFUSED || errno == EAGAIN) /* It is starting, ending or busy. */
            usleep(PAUSE_US);
        else
            break;
    }
    return -1;
}
