/* node.h: the agent's state, which its files share. Each calls only those listed before it. */
#ifndef RANKWISE_LAUNCH_AGENT_NODE_H
#define RANKWISE_LAUNCH_AGENT_NODE_H

#include "launch/agent/agent.h"
#include "launch/agent/memory_limit.h"
#include "launch/agent/progress.h"
#include "launch/agent/stop_state.h"
#include "launch/agent/watchdog.h"
#include "launch/slurm/srun.h"
#include "rundir/live/board.h"
#include "rundir/records/segment.h"

/* A rank of this node. It stays on the list after it has gone. */
struct member {
    int socket; /* -1 once closed */
    struct segment *segment;
    struct rank_news news;
    uint32_t released; /* the latest phase that it was let go from */
    double ended_at, stopped_at;
    struct stop_record stop;
    int64_t signal_noted; /* the stop_unix_ns that has been acted on */
    bool asked_to_report, told_to_end;
    struct frozen *frozen;
    struct progress progress;
    struct memory_limit limit;
};

struct memory_watch {
    struct memory_limit limit; /* borrowed from the first member */
    struct memory_limit_record fullest;
    double due, grew_at;
    double saved_room;  /* the bytes that were left at the last save for this reason, or 0 */
    double job_ends_at; /* 0 until Slurm has been asked */
    bool warned;
};

struct time_limit_watch {
    double due; /* 0 at first */
    bool stacks_ordered;
};

struct node {
    struct agent_settings settings;
    char socket_name[64];
    bool has_folder, warned, told_of_exception;
    bool is_second_start;            /* an earlier launch has used this key */
    struct heartbeats earlier_ranks; /* if an agent has been on this node before */
    struct member *members;          /* in rank order */
    size_t member_count;
    double started_at;
    int32_t allocated_nodes; /* by Slurm, or -1 */
    int32_t neighbours;      /* this job's agents on this node, with this one */

    struct json_t *scripts; /* those that have been copied, or NULL */
    uint32_t python_lines_seen;

    char *profile_part; /* NULL until the first save */
    bool unsaved;       /* something has happened that the next save must not miss */

    /* When each chore was last done, or 0. Its period follows the job's size, which is learnt as
     * the ranks join. */
    double saved_at, watched_at, published_at, orders_read_at, counted_at;
    uint64_t beat_serial;
    struct orders orders; /* as far as they have been obeyed */
    struct watchdog watchdog;
    struct memory_watch memory;
    struct time_limit_watch time_limit;
    bool took_watch; /* from rank 0's node, which keeps it until its ranks end */
    bool watch_is_offered;

    enum stop_state state;
    struct stop_order stop;
    double stop_at;
    bool gave_order;

    bool asked_slurm;
    enum slurm_fate fate;
    double collect_at; /* Slurm is about to kill the job, whether or not the ranks have ended */
};

#define EACH_MEMBER(node, item)                                                                    \
    for (struct member *item = (node)->members; item < (node)->members + (node)->member_count;     \
         item++)

/* members.c */
void member_notify(const struct member *member, const struct notice *notice);
bool member_is_running(const struct member *member);
/* Put the rank's stop record in its segment. */
void member_write_stop(struct member *member);
bool node_has_watch(const struct node *node);
bool node_has_ended(const struct node *node);
int32_t node_job_ranks(const struct node *node);
/* Estimates of the launch's nodes, and of the agents of all launches that the job is running. */
int32_t node_count_in_launch(const struct node *node);
int32_t node_agents_in_job(const struct node *node);
/* Tell the ranks to wait for us through a silence of that much more than the usual. */
void node_excuse_silence(const struct node *node, double more_s);
/* Both go to the job's stderr through a supervisor. node_say makes a line with our name. */
void node_print(const struct node *node, const char *text);
void node_say(const struct node *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* scripts.c */
void node_keep_scripts(struct node *node);

/* save.c */
void node_open_folder(struct node *node);
void node_save(struct node *node, bool durably);
double node_profile_bytes(const struct node *node);

/* stacks.c */
void node_take_stacks(struct node *node);
/* Take stacks, and set aside what each rank is waiting for, for member_thaw. */
void node_freeze(struct node *node);
void member_thaw(struct member *member);

/* heartbeat.c. The caller frees a description. */
struct beat_node *node_describe(struct node *node);
void node_publish(struct node *node);

/* verdict.c: getting the verdict into the job's log, where no command of ours outlives the ranks.
 */
/* A rank has had SIGTERM from outside: ask Slurm whether the job is ending. */
void node_ask_fate(struct node *node);
void node_collect(struct node *node);
/* This node's ranks have ended. If all others' have too, collect; otherwise pass the watch on. */
void node_conclude(struct node *node);

/* stop.c */
/* The rank was sent SIGNAL from outside. If the job was ordered to stop, that is the cause. */
void member_note_signal(struct node *node, struct member *member, int signal, int64_t unix_ns);
void node_order_stop(struct node *node, struct stop_order order);
void node_read_orders(struct node *node);
/* Act on failures, signals and orders. Returns when it wants to be called again at the latest. */
double node_settle(struct node *node);

/* watch.c: measure progress, publish it, and run the watchdog. */
void node_watch(struct node *node);
double node_watch_period_s(const struct node *node);

/* memory.c: save as the limit comes near, and warn of it. Returns when it is next due. */
double node_watch_memory(struct node *node);

/* time_limit.c: write the verdict while there is time. Returns when it is next due. */
double node_watch_time_limit(struct node *node);

/* join.c */
void member_take_news(struct node *node, int socket, const struct rank_news *news, int segment_fd);
void member_lost(struct node *node, struct member *member);

/* loop.c. NAME is that of LISTENER, and those of this job's other agents begin with PREFIX too. */
_Noreturn void agent_run(const struct agent_settings *settings, const char *name,
                         const char *prefix, int listener);

/* Say, once, that a rank's Python script has failed, if the rank then does not exit. */
void node_tell_of_exception(struct node *node);

#endif
