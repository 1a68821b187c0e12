/* live.h: a run while it runs, from any node that sees its folder. Nothing listens on a port:
 * each node rewrites a small heartbeat in RUN/.live/, and looks there for orders. */
#ifndef RANKWISE_RUNDIR_LIVE_LIVE_H
#define RANKWISE_RUNDIR_LIVE_LIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct error;
struct rankset;

enum beat_state {
    BEAT_COMPUTING,
    BEAT_IN_MPI,
    BEAT_POLLING, /* it does little but test or probe, and finds nothing */
    BEAT_PAUSED,  /* by a debugger, or by SIGSTOP */
    BEAT_EXITED,
    BEAT_SIGNALLED,
};

enum { BEAT_NAME_SIZE = 44, BEAT_HOTTEST = 3 };

struct beat_zone {
    char name[BEAT_NAME_SIZE]; /* empty for none */
    float seconds;
};

struct beat_rank {
    int32_t rank, pid;
    uint16_t state;
    uint16_t call;  /* the MPI call that it is in, or polls with; or 0 */
    int32_t peer;   /* of that call, as in struct operation */
    int32_t status; /* the exit status or the signal, once it has ended */
    float call_s;   /* in that call, or polling */
    float wall_s, mpi_s;
    float mpi_share;    /* 0 to 1, over the last few seconds */
    float quiet_s;      /* since it last made progress: in MPI, in a file, or into a zone */
    float waiting_s;    /* the part of that, up to now, that it has waited in MPI */
    float memory_trend; /* bytes a second, if its memory has been growing steadily; or 0 */
    uint64_t progress;  /* MPI calls finished */
    uint64_t memory_bytes;
    struct beat_zone zone;                  /* the innermost open one, and for how long */
    struct beat_zone hottest[BEAT_HOTTEST]; /* by exclusive time */
};

struct beat_node {
    uint32_t layout, rank_count;
    uint64_t checksum; /* of all that follows, since the file is rewritten in place */
    uint64_t serial;
    int64_t unix_ns;
    int64_t slurm_job; /* or -1 */
    int64_t answered;  /* the latest request for stacks that it has met */
    int32_t job_ranks;
    float period_s;  /* until the next heartbeat */
    uint32_t halted; /* it was ordered to stop, and has saved its stacks */
    uint32_t over;   /* all its ranks have ended, and are saved */
    char host[64], socket[64];
    struct beat_rank ranks[];
};

/* A zeroed struct is the empty list. */
struct heartbeats {
    struct beat_node **nodes; /* in the order of their files' names */
    size_t count;
    size_t unreadable; /* files that were being written, or are damaged */
};

/* Replace BEATS with the latest of the run in FOLDER. Fails, with errno ENOENT, if it has none. */
int heartbeats_read(struct heartbeats *beats, const char *folder, struct error *err);
void heartbeats_clear(struct heartbeats *beats);

/* Do they cover every rank of the job? */
bool heartbeats_are_whole(const struct heartbeats *beats);
/* Is any node neither over nor silent? */
bool heartbeats_are_live(const struct heartbeats *beats);
/* It is not over, but its heartbeat is long overdue: it was killed, or its node is down. */
bool heartbeat_is_silent(const struct beat_node *node);

/* Have every rank take fresh stacks and every node save them in its profile, and wait for that.
 * The ranks of nodes that did not answer in time are added to UNANSWERED, which may be NULL.
 * Fails if the run is not live or its folder cannot be written. */
int live_ask_stacks(const char *folder, struct rankset *unanswered, struct error *err);

/* Save every rank's stacks, then send each SIGNAL. SIGKILL is for ranks that have lost their
 * launcher. Fails if the run is not live. */
int live_interrupt(const char *folder, int signal, struct error *err);

/* Each gives a run's folder, for the caller to free, or NULL. */

/* PATH if it is a run with heartbeats; otherwise the newest such run in it, live ones first. */
char *live_find_in(const char *path, struct error *err);
/* The run of a rank on this node, or of its supervisor, launcher or batch script. */
char *live_find_pid(int32_t pid, struct error *err);
/* The newest live run in PATH of the Slurm job with that number. */
char *live_find_job_in(const char *path, int64_t job);

#endif
