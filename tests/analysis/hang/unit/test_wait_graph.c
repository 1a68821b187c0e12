/* Who waits for whom, on ranks whose calls are chosen. Nothing here depends on the wording. */
#include "../../../support/unit.h"

#include "analysis/hang/hang.h"
#include "analysis/symbols/symbols.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/segment.h"
#include "rundir/records/view.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 5, WORLD = 1, COPY = 2 };
enum doing { NO_RANK, STUCK, OUTSIDE, AT_WORK, EXITED, NO_RECORD };

struct rank {
    enum doing doing;
    struct operation call; /* a collective is also its latest on that communicator */
    struct operation sent; /* a message that has not been received */
    struct operation left; /* a collective that it has finished */
    struct operation held; /* a lock */
};

#define OP(name, comm_, peer_, tag_, nth)                                                          \
    {                                                                                              \
        .call = CALL_##name, .comm = (comm_), .peer = (peer_), .tag = (tag_), .sequence = (nth)    \
    }
#define IN(name, peer)                                                                             \
    {                                                                                              \
        .doing = STUCK, .call = OP(name, WORLD, peer, 0, 0)                                        \
    }
#define RECV(peer) IN(Recv, peer)
#define NTH(nth, name, root)                                                                       \
    {                                                                                              \
        .doing = STUCK, .call = OP(name, WORLD, root, 0, nth)                                      \
    }
#define SUM NTH(1, Allreduce, PEER_NONE)
#define IS(what)                                                                                   \
    {                                                                                              \
        .doing = (what)                                                                            \
    }
#define AHEAD_AFTER(name)                                                                          \
    {                                                                                              \
        .doing = STUCK, .call = OP(Barrier, WORLD, PEER_NONE, 0, 2),                               \
        .left = OP(name, WORLD, 0, 0, 1)                                                           \
    }

static const struct scene {
    const char *name;
    enum hang_kind kind;
    const char *at_fault, *rank_0_waits_for;
    struct rank ranks[MOST_RANKS];
} scenes[] = {
    {"all at work", HANG_NONE, "", "", {IS(AT_WORK), IS(AT_WORK)}},
    {"a wait for a rank at work", HANG_UNBLOCKED, "", "1", {RECV(1), IS(AT_WORK)}},
    {"a cycle of two", HANG_DEADLOCK, "0-1", "1", {RECV(1), RECV(0)}},
    {"a wait for itself", HANG_DEADLOCK, "0", "0", {RECV(0), IS(AT_WORK)}},
    {"a queue behind a cycle", HANG_DEADLOCK, "2-3", "1", {RECV(1), RECV(2), RECV(3), RECV(2)}},
    {"two cycles", HANG_DEADLOCK, "0-3", "1", {RECV(1), RECV(0), RECV(3), RECV(2)}},
    {"sends that nobody receives", HANG_DEADLOCK, "0-1", "1", {IN(Ssend, 1), IN(Send, 0)}},
    {"wildcards alone", HANG_DEADLOCK, "0-2", "1-2", {RECV(PEER_ANY), RECV(0), RECV(0)}},
    {"a wildcard that a rank at work can end",
     HANG_UNBLOCKED,
     "",
     "1-2",
     {RECV(PEER_ANY), RECV(0), IS(AT_WORK)}},
    {"a chain to a straggler", HANG_STRAGGLER, "2", "1", {RECV(1), RECV(2), IS(OUTSIDE)}},
    {"a collective's straggler", HANG_STRAGGLER, "1", "1", {SUM, IS(OUTSIDE), SUM}},
    {"only the root counts",
     HANG_STRAGGLER,
     "2",
     "2",
     {NTH(1, Bcast, 2), IS(OUTSIDE), IS(OUTSIDE)}},
    {"a collective that all began", HANG_INSIDE_COLLECTIVE, "", "", {SUM, SUM, SUM}},
    {"another collective",
     HANG_COLLECTIVES_DIFFER,
     "1",
     "1",
     {SUM, NTH(1, Barrier, PEER_NONE), SUM}},
    {"another root",
     HANG_COLLECTIVES_DIFFER,
     "2",
     "2",
     {NTH(1, Bcast, 0), NTH(1, Bcast, 0), NTH(1, Bcast, 1)}},
    {"a draw", HANG_COLLECTIVES_DIFFER, "0-1", "1", {SUM, NTH(1, Barrier, PEER_NONE)}},
    {"a rank that is ahead votes for what it called",
     HANG_COLLECTIVES_DIFFER,
     "0",
     "1",
     {SUM, NTH(1, Reduce, 0), AHEAD_AFTER(Reduce)}},
    /* The ids of these two calls differ by a multiple of 64. */
    {"MPI_Comm_split is no vote for MPI_Reduce",
     HANG_COLLECTIVES_DIFFER,
     "0-1",
     "1",
     {SUM, NTH(1, Reduce, 0), AHEAD_AFTER(Comm_split)}},
    {"a collective on another communicator",
     HANG_COLLECTIVE_SKIPPED,
     "2",
     "2",
     {SUM, SUM, {.doing = STUCK, .call = OP(Barrier, COPY, PEER_NONE, 0, 1)}}},
    {"a receive in place of a collective", HANG_UNMATCHED, "2", "2", {SUM, SUM, RECV(0)}},
    {"another tag",
     HANG_TAG,
     "0",
     "1",
     {RECV(1), {.doing = EXITED, .sent = OP(Send, WORLD, 0, 7, 1)}}},
    {"another communicator",
     HANG_COMMUNICATOR,
     "0",
     "1",
     {RECV(1), {.doing = EXITED, .sent = OP(Send, COPY, 0, 0, 1)}}},
    {"one left, and many wait", HANG_DESERTED, "1", "1", {SUM, IS(EXITED), SUM}},
    {"many left, and one waits", HANG_DESERTED, "0", "1", {RECV(1), IS(EXITED), IS(EXITED)}},
    {"a rank with no record", HANG_MISSING, "1", "1", {RECV(1), IS(NO_RECORD)}},
    {"a lock that is kept",
     HANG_LOCK,
     "1",
     "1",
     {{.doing = STUCK, .call = OP(Win_lock, COPY, 0, 1, 0)},
      {.doing = STUCK, .call = OP(Recv, WORLD, 0, 0, 0), .held = OP(Win_lock, COPY, 0, 1, 0)}}},
};

static void add_calls(struct segment *segment, const struct rank *rank, uint64_t now)
{
    struct activity_record *activity = SEGMENT_ADD(segment, activity);
    *activity = (struct activity_record){
        .thread = 1, .current = rank->call, .entered = rank->doing == AT_WORK ? now : 0};
    if (mpi_call_info(rank->call.call)->traits & IS_COLLECTIVE)
        SEGMENT_RECORDS(segment, comm)[rank->call.comm - 1].last_collective = rank->call;
    if (rank->sent.call) {
        activity->recent_sends[activity->sends++] = rank->sent;
        *SEGMENT_ADD(segment, peer) =
            (struct peer_record){.rank = rank->sent.peer, .sends_begun = 1};
    }
    if (rank->left.call)
        *SEGMENT_ADD(segment, mpi) = (struct mpi_record){.call = rank->left.call, .calls = 1};
    if (rank->held.call)
        SEGMENT_ADD(segment, request)->started = rank->held;
}

static void add_rank(struct waits *waits, const struct rank *rank, int32_t number, int32_t ranks)
{
    const uint64_t now = 100000000000;
    struct segment *segment = segment_create(NULL);
    segment->rank = (struct rank_record){
        .rank = number,
        .ranks = ranks,
        .state = rank->doing == EXITED ? RANK_EXITED : RANK_SIGNALLED,
        .flags = rank->doing == NO_RECORD ? 0 : RANK_RECORDED | RANK_MPI_STARTED,
        .end = {now, (int64_t)now}};
    *SEGMENT_ADD(segment, members) = (struct members_record){0, 1, ranks};
    for (uint64_t identity = WORLD; identity <= COPY; identity++)
        *SEGMENT_ADD(segment, comm) =
            (struct comm_record){.identity = identity, .members = {1, 1}, .size = ranks};
    add_calls(segment, rank, now);
    struct view view;
    view_segment(&view, segment);
    waits_add(waits, &view);
    segment_close(segment);
}

static void diagnose(struct hang *hang, const struct rank *ranks)
{
    struct symbols *symbols = symbols_open(NULL);
    struct waits *waits = waits_create(symbols);
    int32_t count = 0;
    while (count < MOST_RANKS && ranks[count].doing != NO_RANK)
        count++;
    for (int32_t i = 0; i < count; i++)
        add_rank(waits, &ranks[i], i, count);
    hang_diagnose(hang, waits);
    waits_destroy(waits);
    symbols_close(symbols);
}

static void test_each_scene_has_its_kind_culprits_and_edges(void **state)
{
    (void)state;
    int wrong = 0;
    for (const struct scene *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        struct hang hang;
        diagnose(&hang, scene->ranks);
        const struct hang_group *group = hang.groups.items;
        while (!rankset_has(&group->ranks, 0))
            group++;
        char *at_fault = rankset_text(&hang.at_fault, 0),
             *awaited = rankset_text(&group->waits_for, 0);
        if (hang.kind != scene->kind || strcmp(at_fault, scene->at_fault) != 0 ||
            strcmp(awaited, scene->rank_0_waits_for) != 0) {
            print_error("%s: kind %d, at fault '%s', rank 0 waits for '%s'\n", scene->name,
                        hang.kind, at_fault, awaited);
            wrong++;
        }
        free(awaited);
        free(at_fault);
        hang_clear(&hang);
    }
    assert_int_equal(wrong, 0);
}

static void test_a_call_whose_peers_are_not_recorded_is_named(void **state)
{
    (void)state;
    static const struct {
        uint16_t call;
        struct rank ranks[MOST_RANKS];
    } cases[] = {
        {CALL_Win_start, {IN(Win_start, PEER_NONE), IS(OUTSIDE), IS(OUTSIDE)}},
        {CALL_Neighbor_alltoall, {NTH(1, Neighbor_alltoall, PEER_NONE), IS(OUTSIDE), IS(OUTSIDE)}},
        {0, {SUM, IS(OUTSIDE), IS(OUTSIDE)}},
        {0, {RECV(PEER_ANY), IS(OUTSIDE), IS(OUTSIDE)}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct hang hang;
        diagnose(&hang, cases[i].ranks);
        assert_int_equal(hang.kind, HANG_STRAGGLER);
        assert_int_equal(hang.unknown_peers_call, cases[i].call);
        hang_clear(&hang);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_scene_has_its_kind_culprits_and_edges),
        cmocka_unit_test(test_a_call_whose_peers_are_not_recorded_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
