/* simulate_hang OUT RANKS: save a run in which one rank is outside MPI and the rest wait for it in
 * MPI_Allreduce, after a halo exchange with six neighbours. 128 ranks share a node. */
#include "format/mpi_calls.h"
#include "format/segment.h"
#include "format/stored.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { PER_NODE = 128, STRAGGLER = 17, STEPS = 1000 };

static void add_history(struct segment *segment, struct activity_record *activity, int rank,
                        int ranks)
{
    static const int offsets[] = {1, -1, 50, -50, 2500, -2500};
    static const uint16_t calls[] = {CALL_Isend, CALL_Irecv, CALL_Waitall, CALL_Allreduce};
    for (int i = 0; i < 6; i++) {
        int peer = ((rank + offsets[i]) % ranks + ranks) % ranks;
        *SEGMENT_ADD(segment, peer) =
            (struct peer_record){peer, 1, STEPS, 4096 * STEPS, STEPS, STEPS};
        activity->recent_sends[activity->sends++] =
            (struct operation){0x1200, CALL_Isend, 0, 1, peer, i, STEPS};
    }
    for (int i = 0; i < 16; i++)
        *SEGMENT_ADD(segment, mpi) = (struct mpi_record){.site = 0x1100 + 16 * i,
                                                         .call = calls[i % 4],
                                                         .thread = 1,
                                                         .calls = STEPS,
                                                         .ticks = 1000000,
                                                         .longest_ticks = 5000};
}

static struct segment *simulate(int rank, int ranks)
{
    const uint64_t second = 1000000000;
    struct segment *segment = segment_create(NULL);
    if (!segment)
        err(EXIT_FAILURE, "a segment");
    struct rank_record *record = &segment->rank;
    *record = (struct rank_record){.rank = rank,
                                   .ranks = ranks,
                                   .state = RANK_SIGNALLED,
                                   .status = 15,
                                   .flags = RANK_RECORDED | RANK_SUPERVISED | RANK_WRAPS_MPI |
                                            RANK_MPI_STARTED,
                                   .start_unix_ns = record->start_unix_ns,
                                   .end = {600 * second, 600 * second}};
    snprintf(record->host, sizeof record->host, "node%05d", rank / PER_NODE);
    *SEGMENT_ADD(segment, stop) = (struct stop_record){STOP_WATCHDOG, 15, record->start_unix_ns};
    SEGMENT_ADD(segment, thread)->tid = 1;

    struct operation sum = {
        0x1000, CALL_Allreduce, 0, 1, PEER_NONE, 0, STEPS + (rank != STRAGGLER)};
    struct activity_record *activity = SEGMENT_ADD(segment, activity);
    *activity = (struct activity_record){.thread = 1, .entered = 300 * second};
    if (rank != STRAGGLER)
        activity->current = sum;
    *SEGMENT_ADD(segment, members) = (struct members_record){0, 1, ranks};
    *SEGMENT_ADD(segment, comm) = (struct comm_record){
        .identity = 1, .members = {1, 1}, .size = ranks, .last_collective = sum};
    *SEGMENT_ADD(segment, stack) =
        (struct stack_record){.thread = 1,
                              .count = 3,
                              .flags = STACK_MAIN_THREAD,
                              .frames = {rank == STRAGGLER ? 0x3000 : 0x1000, 0x2000, 0x2100}};
    add_history(segment, activity, rank, ranks);
    return segment;
}

int main(int argc, char **argv)
{
    struct run run;
    if (argc != 3 || run_choose(&run, argv[1], NULL, NULL) < 0 || run_open(&run, NULL) < 0)
        errx(EXIT_FAILURE, "usage: simulate_hang OUT RANKS");
    int ranks = (int)strtol(argv[2], NULL, 10);
    for (int first = 0; first < ranks; first += PER_NODE) {
        struct segment *node[PER_NODE];
        uint32_t count = 0;
        for (int rank = first; rank < ranks && count < PER_NODE; rank++)
            node[count++] = simulate(rank, ranks);
        if (stored_save(&run, node[0]->rank.host, node, count, SAVE_QUICKLY) < 0)
            err(EXIT_FAILURE, "%s", run.folder);
        while (count)
            segment_close(node[--count]);
    }
    return 0;
}
