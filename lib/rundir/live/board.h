/* board.h: the files in RUN/.live/, for those who write them. */
#ifndef RANKWISE_RUNDIR_LIVE_BOARD_H
#define RANKWISE_RUNDIR_LIVE_BOARD_H

#include "rundir/folder/files.h"
#include "rundir/live/live.h"

struct run;

#define BOARD_FOLDER RUNFILE_LIVE

/* Create RUN's folder and its board for the launch KEY. If that name holds another launch, go on
 * to NAME-2, NAME-3 and so on; every node of a launch arrives at the same one. */
int board_claim(struct run *run, uint64_t key, struct error *err);
/* For a writer that missed a file: find the folder where it has moved, or make it again. */
void board_restore(struct run *run, uint64_t key);

/* A script may start its ranks twice under one key. Each further start takes the next key, and so
 * a folder of its own. */
uint64_t board_next_key(uint64_t key);
/* False if a launcher other than LAUNCHER_KEY has started ranks in FOLDER. */
bool board_claim_for_launcher(const char *folder, uint64_t launcher_key);
/* Was FOLDER claimed too long ago for ranks still to be starting? Job numbers come round again. */
bool board_is_old(const char *folder);
/* Change RUN, which was claimed for KEY, to that of the last start, and return its key. */
uint64_t board_find_last_start(struct run *run, uint64_t key);

size_t heartbeat_size(const struct beat_node *node);
/* Stamp NODE and publish it as PART's. Returns -1 with errno on failure. */
int heartbeat_write(struct beat_node *node, const char *folder, const char *part);
bool heartbeat_exists(const char *folder, const char *part);
/* Has each node that is still there saved its stacks, after an order to stop? */
bool heartbeats_are_halted(const struct heartbeats *beats);

/* Stopping takes two steps, so that no rank dies before all have been recorded: nodes halt, which
 * is to save their stacks; then whoever gave the order says to end. */
struct stop_order {
    uint32_t cause; /* a stop_cause, or 0 */
    int32_t signal; /* what the ranks are sent */
    int32_t status; /* what the job exits with; 0 leaves that to the ranks */
    uint32_t end;
};

struct orders {
    int64_t stacks_wanted; /* grows with each request */
    struct stop_order stop;
    int64_t watch_offered;    /* changes when a node gives up the watch */
    uint32_t user_signals[2]; /* how many SIGUSR1 and SIGUSR2 each rank is to have had */
};

/* Each returns -1 with errno on failure. */
int orders_read(const char *folder, struct orders *orders);
/* For orders that can end a job. Fails, with EPERM, unless they are in a board that only this user
 * can write, and that belongs to the launch KEY. */
int orders_read_trusted(const char *folder, uint64_t key, struct orders *orders);
int orders_ask_stacks(const char *folder, int64_t *request);
/* Only the first to try may order a stop; the rest get EEXIST. */
int orders_begin_stop(const char *folder, const struct stop_order *stop);
int orders_end_stop(const char *folder);
int orders_send_user_signal(const char *folder, int signal);

/* One node keeps the watch: it runs the watchdog, and collects the run at its end. One whose ranks
 * have ended leaves that to whichever node first takes it. */
void watch_give_up(const char *folder);
bool watch_take_over(const char *folder);

/* True for the first to ask, so that a verdict is printed once. */
bool board_take_turn_to_print(const char *folder);
/* The same for the note that memory is running out. */
bool board_claim_memory_note(const char *folder);

#endif
