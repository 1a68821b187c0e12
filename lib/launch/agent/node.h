/* node.h: the agent's state, which its files share. */
#ifndef RANKWISE_LAUNCH_AGENT_NODE_H
#define RANKWISE_LAUNCH_AGENT_NODE_H

#include "launch/agent/agent.h"
#include "launch/agent/progress.h"
#include "launch/agent/watchdog.h"
#include "rundir/live/board.h"
#include "rundir/records/segment.h"

/* One connection. It is a rank once it has sent news, and stays on the list after it has gone. */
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
};

struct node {
    struct agent_settings settings;
    char socket_name[64];
    bool has_folder, warned;
    struct member *members; /* in rank order */
    size_t member_count;
    double started_at;
    int64_t allocated_nodes; /* by Slurm, or -1 */

    char *profile_part; /* NULL until the first save */
    bool unsaved;       /* something has happened that the next save must not miss */

    /* When each chore was last done, or 0. Its period follows the job's size, which is learnt as
     * the ranks join. */
    double saved_at, watched_at, orders_read_at;
    uint64_t beat_serial;
    int64_t answered;
    struct watchdog watchdog;

    struct stop_order stop;
    double stop_at;
    bool took_watch; /* from rank 0's node, which keeps it until its ranks end */
    bool gave_order, halted;
    bool asked_slurm, out_of_time;
};

#define EACH_MEMBER(node, item)                                                                    \
    for (struct member *item = (node)->members; item < (node)->members + (node)->member_count;     \
         item++)

/* members.c */
void member_notify(const struct member *member, const struct notice *notice);
void member_take_news(struct node *node, int socket, const struct rank_news *news, int segment_fd);
void member_lost(struct node *node, struct member *member);
bool member_is_running(const struct member *member);
bool node_has_watch(const struct node *node);
bool node_has_ended(const struct node *node);
int32_t node_job_ranks(const struct node *node);
/* An estimate, from this node's share of the ranks. */
int32_t node_count_in_job(const struct node *node);
void node_say(const struct node *node, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* save.c */
void node_open_folder(struct node *node);
void node_save(struct node *node, bool durably);
double node_profile_bytes(const struct node *node);
void node_take_stacks(struct node *node);
/* Take stacks, and set aside what each rank is waiting for, for member_thaw. */
void node_freeze(struct node *node);
void member_thaw(struct member *member);

/* heartbeat.c: publish the heartbeat; node_watch also takes the progress, and runs the watchdog. */
void node_beat(struct node *node);
void node_watch(struct node *node);
double node_beat_period_s(const struct node *node);

/* stop.c */
/* The rank was sent SIGNAL from outside. If the job was ordered to stop, that is the cause. */
void member_note_signal(struct node *node, struct member *member, int signal, int64_t unix_ns);
/* Put the rank's stop record in its segment. */
void member_write_stop(struct member *member);
void node_order_stop(struct node *node, struct stop_order order);
void node_read_orders(struct node *node);
/* Act on failures, signals and orders. Returns when it wants to be called again at the latest. */
double node_settle(struct node *node);

/* agent.c */
_Noreturn void agent_run(const struct agent_settings *settings, const char *name, int listener);

#endif
