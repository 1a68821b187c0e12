/* agent.h: the one process a node that saves its ranks, publishes their heartbeat and obeys the
 * run's orders. The first supervisor on a node forks it, and it ends with the last. Being a process
 * of its own, it outlives a launcher's SIGKILL to the ranks, and a slow disk delays no signal. */
#ifndef RANKWISE_LAUNCH_AGENT_AGENT_H
#define RANKWISE_LAUNCH_AGENT_AGENT_H

#include "launch/placement/placement.h"
#include "rundir/folder/run.h"

#include <stdint.h>
#include <sys/types.h>

struct agent_settings {
    struct run run;
    struct placement placement; /* of the rank that starts it */
    uint64_t key;               /* of the launch */
    double hang_timeout_s;      /* 0 for none */
    double stall_note_s;
    bool driven;   /* our own command started the ranks, and speaks for the job */
    bool collects; /* the run is to end with a verdict and a report */
    int overflow;  /* how many agents on this node have had no room for the rank */
    char part[80]; /* the profile's name, when taking over from an agent that was killed */
};

enum rank_phase {
    PHASE_RUNNING,
    PHASE_FAILING, /* the runtime is holding it just short of its end */
    PHASE_ENDED,
};

/* All that a supervisor knows of its rank. It sends this, with the rank's segment, at each change.
 */
struct rank_news {
    int32_t rank;
    uint32_t segment_serial; /* changes when another segment stands for the rank */
    uint32_t phase;
    int32_t status; /* as a shell would give it, once past PHASE_RUNNING */
    bool ends_job;  /* the other ranks cannot go on without it */
    bool debugged;
    bool owes_report; /* it has a debugger, which has yet to log where it is */
    bool debugger_killed, launcher_died;
    bool is_rejoining;
    bool attended;       /* a person is at that debugger, so there is no hurry */
    int32_t stop_signal; /* it was told from outside to stop */
    int64_t stop_unix_ns;
};

enum notice_kind {
    NOTICE_WELCOME, /* `text` is the run's folder and `part` the profile's name */
    NOTICE_NO_ROOM, /* try the node's next agent; with `last`, no agent would have room */
    NOTICE_REPEAT,  /* this rank has run under this key before: take the next */
    NOTICE_ALIVE,
    NOTICE_PRINT,   /* `text`: the agent has no stderr, which the launcher would wait on */
    NOTICE_REPORT,  /* have the debugger log where the rank is */
    NOTICE_SIGNAL,  /* send the rank `signal` */
    NOTICE_END,     /* the same; with a `status`, see that it ends, and exit with that */
    NOTICE_RELEASE, /* the rank may go on from `phase` */
};

/* A rank that is held sends its news each second, and is answered. If the agent is silent for this
 * long, as in a file system that has stopped, the rank goes on without it. */
enum { AGENT_SILENCE_S = 8 };

struct notice {
    uint32_t kind, phase;
    int32_t signal, status;
    float more_silence_s; /* is to be expected after this notice */
    bool last;            /* the agent is about to exit */
    char part[80], text[PATH_MAX];
};

/* Connect to this node's agent for that launch, starting one if there is none; *STARTED is then
 * its pid. The caller has signals blocked. Returns the socket, or -1 with errno. */
int agent_connect(const struct agent_settings *settings, pid_t *started);

#endif
