/* simulate_hang OUT RANKS [SHAPE [running]]: save a run that hung after a halo exchange with six
 * neighbours. 128 ranks share a node. The shapes are listed below; the first is the default. A run
 * that is `running` has heartbeats, which have answered any request for stacks. */
#include "common/error.h"
#include "common/memory.h"
#include "rundir/live/board.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/segment.h"
#include "rundir/records/stored.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PER_NODE = 128, STRAGGLER = 17, STEPS = 1000, WORLD = 1, PROGRESS = 7 };
#define SITE code_make(1, 0x1000)

static int rank, ranks;
static bool is_running;
static struct segment *segment;

static uint32_t add_comm(uint64_t identity, struct members_record members)
{
    struct members_record *run = SEGMENT_ADD(segment, members);
    struct comm_record *comm = SEGMENT_ADD(segment, comm);
    *run = members;
    *comm =
        (struct comm_record){.identity = identity,
                             .members = {SEGMENT_ID(segment, members, run), 1},
                             .size = members.count,
                             .last_collective = {SITE, CALL_Allreduce, 0, 0, PEER_NONE, 0, STEPS}};
    return SEGMENT_ID(segment, comm, comm);
}

static struct operation collective(uint16_t call, uint32_t comm, int root, int ahead)
{
    struct operation begun = {SITE, call, 0, comm, root, 0, STEPS + ahead};
    return SEGMENT_RECORDS(segment, comm)[comm - 1].last_collective = begun;
}

static struct operation message(uint16_t call, int peer)
{
    return (struct operation){SITE, call, 0, WORLD, peer, 99, 0};
}

/* Each shape gives the call that `rank` is in. */

static struct operation straggler(void)
{
    return collective(CALL_Allreduce, WORLD, PEER_NONE, 1);
}

static struct operation chain(void)
{
    return message(CALL_Recv, (rank + 1) % ranks);
}

static struct operation wildcards(void)
{
    return message(CALL_Recv, PEER_ANY);
}

/* Each shares a communicator with either neighbour, and waits on the one with the next. */
static struct operation communicators(void)
{
    int before = (rank + ranks - 1) % ranks, after = (rank + 1) % ranks;
    add_comm(2 + before, (struct members_record){before, rank - before, 2});
    uint32_t next = add_comm(2 + rank, (struct members_record){rank, after - rank, 2});
    return collective(CALL_Barrier, next, PEER_NONE, 1);
}

static struct operation roots(void)
{
    return collective(CALL_Reduce, WORLD, rank, 1);
}

/* The further from the straggler, the more steps a rank has got ahead. */
static struct operation wavefront(void)
{
    return collective(CALL_Neighbor_alltoall, WORLD, PEER_NONE, abs(rank - STRAGGLER));
}

/* An exchange with all others, which only the straggler has not joined. */
static struct operation requests(void)
{
    for (int peer = 0; peer < ranks; peer++) {
        *SEGMENT_ADD(segment, request) = (struct request_record){
            message(CALL_Irecv, peer), .awaited_by = 1, .awaited_at = PROGRESS};
        *SEGMENT_ADD(segment, request) = (struct request_record){
            message(CALL_Isend, peer), .awaited_by = 1, .awaited_at = PROGRESS};
        *SEGMENT_ADD(segment, peer) = (struct peer_record){.rank = peer, .sends_begun = 1};
    }
    return message(CALL_Waitall, PEER_NONE);
}

static const struct shape {
    const char *name;
    struct operation (*call)(void);
    bool has_straggler;
} shapes[] = {{"straggler", straggler, true}, {"chain", chain, true},
              {"cycle", chain, false},        {"wildcards", wildcards, true},
              {"roots", roots, false},        {"communicators", communicators, false},
              {"wavefront", wavefront, true}, {"requests", requests, true}};

static void add_history(struct activity_record *activity)
{
    static const int offsets[] = {1, -1, 50, -50, 2500, -2500};
    static const uint16_t calls[] = {CALL_Isend, CALL_Irecv, CALL_Waitall, CALL_Allreduce};
    for (int i = 0; i < 6; i++) {
        int peer = ((rank + offsets[i]) % ranks + ranks) % ranks;
        *SEGMENT_ADD(segment, peer) = (struct peer_record){
            peer, 1, STEPS, 4096 * STEPS, .sends_begun = STEPS, .receives_finished = STEPS};
        activity->recent_sends[activity->sends++] =
            (struct operation){SITE + 0x200, CALL_Isend, 0, WORLD, peer, i, STEPS};
    }
    for (int i = 0; i < 16; i++)
        *SEGMENT_ADD(segment, mpi) = (struct mpi_record){.site = SITE + 0x100 + 16 * i,
                                                         .call = calls[i % 4],
                                                         .thread = 1,
                                                         .calls = STEPS,
                                                         .ticks = 1000000,
                                                         .longest_ticks = 5000};
}

static struct segment *simulate(const struct shape *shape)
{
    const uint64_t second = 1000000000;
    if (!(segment = segment_create(NULL)))
        err(EXIT_FAILURE, "a segment");
    struct rank_record *record = &segment->rank;
    *record = (struct rank_record){.rank = rank,
                                   .ranks = ranks,
                                   .state = is_running ? RANK_RUNNING : RANK_SIGNALLED,
                                   .status = 15,
                                   .flags = RANK_RECORDED | RANK_SUPERVISED | RANK_WRAPS_MPI |
                                            RANK_MPI_STARTED,
                                   .start_unix_ns = record->start_unix_ns,
                                   .end = {600 * second, 600 * second}};
    snprintf(record->host, sizeof record->host, "node%05d", rank / PER_NODE);
    if (!is_running)
        *SEGMENT_ADD(segment, stop) =
            (struct stop_record){STOP_WATCHDOG, 15, record->start_unix_ns};
    SEGMENT_ADD(segment, thread)->tid = 1;
    *SEGMENT_ADD(segment, module) = (struct module_record){
        segment_add_text(segment, "/nowhere/app"), 20, "any twenty bytes do."};
    add_comm(WORLD, (struct members_record){0, 1, ranks});

    bool straggles = shape->has_straggler && rank == STRAGGLER;
    struct activity_record *activity = SEGMENT_ADD(segment, activity);
    *activity =
        (struct activity_record){.thread = 1, .entered = 300 * second, .progress = PROGRESS};
    if (!straggles)
        activity->current = shape->call();
    *SEGMENT_ADD(segment, stack) =
        (struct stack_record){.thread = 1,
                              .count = 3,
                              .flags = STACK_MAIN_THREAD,
                              .frames = {SITE + straggles, SITE + 0x1000, SITE + 0x1100}};
    add_history(activity);
    return segment;
}

static int beat(const struct run *run, struct segment *const *segments, uint32_t count)
{
    struct beat_node *node = xcalloc(1, sizeof *node + count * sizeof *node->ranks);
    *node = (struct beat_node){
        .rank_count = count, .answered = INT64_MAX, .job_ranks = ranks, .period_s = 60};
    memcpy(node->host, segments[0]->rank.host, sizeof node->host);
    for (uint32_t i = 0; i < count; i++) {
        uint16_t call = SEGMENT_RECORDS(segments[i], activity)->current.call;
        node->ranks[i] = (struct beat_rank){.rank = segments[i]->rank.rank,
                                            .state = call ? BEAT_IN_MPI : BEAT_COMPUTING,
                                            .call = call,
                                            .wall_s = 600,
                                            .mpi_share = call != 0,
                                            .hottest = {{"step", 200}, {"halo", 90}}};
    }
    int status = heartbeat_write(node, run->folder, node->host);
    free(node);
    return status;
}

int main(int argc, char **argv)
{
    struct run run;
    const struct shape *shape = shapes, *end = shapes + COUNT_OF(shapes);
    while (argc > 3 && shape < end && strcmp(shape->name, argv[3]) != 0)
        shape++;
    if (argc < 3 || shape == end || run_choose(&run, argv[1], NULL, NULL) < 0 ||
        run_open(&run, NULL) < 0)
        errx(EXIT_FAILURE, "usage: simulate_hang OUT RANKS [SHAPE [running]]");
    struct error failure;
    if ((is_running = argc > 4) && board_claim(&run, 1, &failure) < 0)
        errx(EXIT_FAILURE, "%s", failure.text);
    ranks = (int)strtol(argv[2], NULL, 10);
    while (rank < ranks) {
        struct segment *node[PER_NODE];
        uint32_t count = 0;
        for (; rank < ranks && count < PER_NODE; rank++)
            node[count++] = simulate(shape);
        if (stored_save(&run, node[0]->rank.host, node, count, SAVE_QUICKLY) < 0 ||
            (is_running && beat(&run, node, count) < 0))
            err(EXIT_FAILURE, "%s", run.folder);
        while (count)
            segment_close(node[--count]);
    }
    return 0;
}
