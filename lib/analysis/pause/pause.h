/* pause.h: where every rank of a running job is at one moment, and views of that. */
#ifndef RANKWISE_ANALYSIS_PAUSE_PAUSE_H
#define RANKWISE_ANALYSIS_PAUSE_PAUSE_H

#include "analysis/hang/hang.h"
#include "analysis/stacks/stacks.h"
#include "common/index.h"

struct error;

/* What to pause. A job under Rankwise has `folder`, and is asked; any other is attached to. */
struct target {
    char *folder;
    char *job;           /* Slurm's id, or NULL */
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
struct sighting {
    int32_t rank, pid; /* `rank` is the pid too in a snapshot that is `by_pid` */
    char host[64];
    bool main_thread;
    struct stack stack;
};

struct snapshot {
    struct sighting *sightings; /* by rank, the main thread first */
    size_t count;
    bool by_pid;      /* the processes are not the ranks of one job */
    struct hang hang; /* zeroed unless the job is under Rankwise */
};

/* Fails if no stack could be had; ranks that are left out are named on stderr. */
int snapshot_take(struct snapshot *snapshot, const struct target *target, struct symbols *symbols,
                  struct error *err);
void snapshot_clear(struct snapshot *snapshot);

/* "ranks 0-3" or "pid 812", for the caller to free. */
char *snapshot_phrase(const struct snapshot *snapshot, const struct rankset *ranks);
/* Copy the stacks into GROUPS. */
void snapshot_group(const struct snapshot *snapshot, struct stack_groups *groups);

/* The user's frames as one tree from main inwards, the rarest branch first. */
void snapshot_print_tree(FILE *out, const struct snapshot *snapshot);

/* Have gdb print the arguments and locals of one rank at each place, the rarest place first. */
void snapshot_print_locals(FILE *out, const struct snapshot *snapshot, const struct target *target);

/* How often each of the user's lines is on a stack, over many snapshots. */
struct tally {
    struct pair_index ids;
    struct tally_line *lines;
    size_t line_count, pauses, stacks;
};

void tally_add(struct tally *tally, const struct snapshot *snapshot);
void tally_print(FILE *out, struct tally *tally, struct symbols *symbols);
json_t *tally_json(struct tally *tally);
void tally_clear(struct tally *tally);

#endif
