/* pause.h: where every rank of a running job is at one moment. */
#ifndef RANKWISE_ANALYSIS_PAUSE_PAUSE_H
#define RANKWISE_ANALYSIS_PAUSE_PAUSE_H

#include "analysis/hang/hang.h"
#include "analysis/stacks/stacks.h"
#include "common/index.h"
#include "common/words.h"

struct error;

/* What to pause. A job under Rankwise has `folder`, and is asked; any other is attached to. */
struct target {
    char *folder;
    int64_t job;         /* Slurm's number, or 0 */
    int job_nodes;       /* of a job that is attached to */
    struct rankset pids; /* on this node */
    struct rankset only; /* the ranks wanted; empty for all */
    bool all_threads;    /* idle workers and MPI's own too */
};

enum target_kind { TARGET_GUESS, TARGET_JOB, TARGET_PIDS };

/* Fill in TARGET from the user's COUNT words: a folder, a job id, or pids. */
int target_find(struct target *target, enum target_kind kind, char *const *words, size_t count,
                struct error *err);
void target_clear(struct target *target);

/* One thread's stack. */
struct paused_thread {
    int32_t rank, pid; /* `rank` is the pid too in a snapshot that is `by_pid` */
    char host[64];
    bool main_thread;
    struct stack stack;
};

struct snapshot {
    struct paused_thread *threads; /* by rank, the main thread first */
    size_t count;
    bool by_pid;               /* the processes are not the ranks of one job */
    struct hang hang;          /* zeroed unless the job is under Rankwise */
    struct rankset unanswered; /* their stacks are from their last save */
    struct words refusals;     /* why some ranks gave none */
};

/* Fails if no stack could be had. */
int snapshot_take(struct snapshot *snapshot, const struct target *target, struct symbols *symbols,
                  struct error *err);
void snapshot_clear(struct snapshot *snapshot);

/* Copy the stacks into GROUPS. */
void snapshot_group(const struct snapshot *snapshot, struct stack_groups *groups);

/* What gdb shows of one rank's innermost frames of the user's code. */
struct rank_locals {
    const struct paused_thread *thread;
    bool unreachable;   /* its node cannot be entered, or gdb cannot be run */
    struct words lines; /* gdb's */
    char *error;        /* why gdb showed none, if it said */
};

/* Of one rank at each place, the rarest place first. Returns how many; free them with locals_free.
 */
size_t snapshot_locals(struct rank_locals **locals, const struct snapshot *snapshot,
                       const struct target *target);
void locals_free(struct rank_locals *locals, size_t count);

struct tally_line {
    uint32_t id;
    struct frame frame;
    size_t stacks, innermost;
    size_t last_stack, in_this_pause;
    double sum, sum_of_squares; /* of its share in each pause */
    struct estimate {
        double share, low, high; /* with its 95% interval */
    } estimate;
};

/* How often each of the user's lines is on a stack, over many snapshots. */
struct tally {
    struct pair_index ids;
    struct tally_line *lines;
    size_t line_count, pauses, stacks;
};

void tally_add(struct tally *tally, const struct snapshot *snapshot);
/* After the last add: estimate the shares, and put the largest first. */
void tally_finish(struct tally *tally);
void tally_clear(struct tally *tally);

#endif
