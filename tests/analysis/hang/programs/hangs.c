/* Hangs, and healthy programs that look like them, on 4 ranks. The argument names one.
 * A comment "at: NAME" marks a line that the tests expect in a verdict. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, ranks, in, out;
static volatile int forever = 1;

static void spin(void)
{
    while (forever)
        usleep(1000); /* at: spin */
}

static void receive(int from, int tag, MPI_Comm comm)
{
    MPI_Recv(&in, 1, MPI_INT, from, tag, comm, IGNORE); /* at: receive */
}

static void send(int to, int tag)
{
    MPI_Send(&out, 1, MPI_INT, to, tag, WORLD); /* at: send */
}

static void sum(MPI_Comm comm)
{
    MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, comm); /* at: sum */
}

/* Ranks 0 and 3 only queue behind the cycle. */
static void cycle(void)
{
    if (rank < 3)
        receive(rank == 1 ? 2 : 1, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void ring(void)
{
    receive((rank + 1) % ranks, 0, WORLD);
}

static void large_sends(void)
{
    static char buffer[1 << 22];
    if (rank >= 2)
        MPI_Send(buffer, sizeof buffer, MPI_CHAR, 5 - rank, 0, WORLD); /* at: large-sends */
}

/* The odd ranks, in reverse order, so that ranks in it are not world ranks. */
static void split(void)
{
    MPI_Comm half;
    int local;
    MPI_Comm_split(WORLD, rank % 2, -rank, &half);
    MPI_Comm_rank(half, &local);
    if (rank % 2)
        receive(1 - local, 0, half);
    sum(WORLD);
}

/* Ranks 1 and 2 have each had rank 0's message, and lack only each other's. */
static void waitall(void)
{
    MPI_Request requests[2];
    int values[2];
    if (rank == 0) {
        send(1, 0);
        send(2, 0);
        spin();
    } else if (rank < 3) {
        MPI_Irecv(&values[0], 1, MPI_INT, 0, 0, WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_INT, 3 - rank, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* at: waitall */
    }
}

static void polling(void)
{
    MPI_Request request;
    int done = rank >= 2;
    if (rank == 0)
        MPI_Irecv(&in, 1, MPI_INT, 1, 0, WORLD, &request);
    while (!done) {
        if (rank == 0)
            MPI_Test(&request, &done, IGNORE); /* at: polling */
        else
            MPI_Iprobe(0, 0, WORLD, &done, IGNORE);
        usleep(rank * 20000);
    }
}

static void straggler(void)
{
    sum(WORLD);
    if (rank == 2)
        spin();
    sum(WORLD);
}

static void halo(void)
{
    for (int step = 0;; step++) {
        if (rank == 1 && step == 20)
            spin();
        MPI_Request requests[4];
        int values[2];
        for (int side = 0; side < 2; side++) {
            int peer = (rank + (side ? 1 : ranks - 1)) % ranks;
            MPI_Irecv(&values[side], 1, MPI_INT, peer, side, WORLD, &requests[side]);
            MPI_Isend(&out, 1, MPI_INT, peer, !side, WORLD, &requests[2 + side]);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
}

static void different(void)
{
    if (rank == 3)
        MPI_Barrier(WORLD); /* at: different */
    else
        sum(WORLD);
}

static void skipped(void)
{
    if (rank != 1)
        MPI_Barrier(WORLD);
}

/* Ranks 1 and 3 get through, so that the root waits alone. */
static void skipped_reduce(void)
{
    if (rank != 2)
        MPI_Reduce(&out, &in, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

static void skipped_for_receive(void)
{
    if (rank == 2)
        receive(0, 0, WORLD);
    sum(WORLD);
}

static void extra(void)
{
    if (rank == 2)
        MPI_Barrier(WORLD); /* at: extra */
}

static void other_communicator(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    sum(rank == 1 ? copy : WORLD);
}

static void crossed(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    sum(rank < 2 ? copy : WORLD);
}

static void nonblocking(void)
{
    MPI_Request request;
    if (rank == 0)
        return;
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

static void tag(void)
{
    if (rank == 0)
        send(3, 7);
    if (rank == 3)
        receive(0, 8, WORLD);
}

static void tag_cycle(void)
{
    if (rank == 1)
        send(2, 7);
    if (rank == 1 || rank == 2)
        receive(3 - rank, 8, WORLD);
}

static void unsent(void)
{
    if (rank == 2)
        receive(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD);
}

static void wildcard(void)
{
    receive(rank ? 0 : MPI_ANY_SOURCE, 0, WORLD);
}

static void wildcard_straggler(void)
{
    if (rank == 3)
        spin();
    wildcard();
}

static void wrong_communicator(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 0)
        send(1, 0);
    if (rank == 1)
        receive(0, 0, copy);
    sum(WORLD);
}

static void wrong_source(void)
{
    if (rank == 0)
        send(1, 0);
    if (rank == 1)
        receive(2, 0, WORLD);
    sum(WORLD);
}

/* On 6 ranks, one of each three. */
static void different_in_both_halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank / 3, rank, &half);
    if (rank % 3 == 1)
        MPI_Barrier(half); /* at: halves */
    else
        sum(half);
}

/* On 6 ranks: rank 4 takes a row's sum and the barrier in the other order. */
static void swapped_communicators(void)
{
    MPI_Comm row;
    MPI_Comm_split(WORLD, rank / 3, rank, &row);
    if (rank == 4)
        MPI_Barrier(WORLD); /* at: swapped */
    sum(row);
    MPI_Barrier(WORLD);
}

static void one_step_short(void)
{
    for (int step = rank == 2; step < 3; step++) {
        send((rank + 1) % ranks, 0);
        receive((rank + ranks - 1) % ranks, 0, WORLD);
    }
}

static void never_sent(void)
{
    if (rank == 1)
        receive(0, 0, WORLD);
}

static MPI_Win window;

/* MPI need not take the lock until it is used. */
static void lock(int target)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window); /* at: lock */
    MPI_Get(&in, 1, MPI_INT, target, 0, 1, MPI_INT, window);
    MPI_Win_flush(target, window);
}

/* Rank 3 has let go of the lock that rank 2 then takes. */
static void open_window(void)
{
    int *cells;
    MPI_Win_allocate(64, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &window);
    if (rank == 3) {
        lock(0);
        MPI_Win_unlock(0, window);
    }
    MPI_Barrier(WORLD);
    if (rank == 1 || rank == 2)
        lock(rank == 2 ? 0 : 3);
    MPI_Barrier(WORLD);
}

static void lock_kept(void)
{
    open_window();
    if (rank != 2)
        lock(0);
    sum(WORLD);
}

static void lock_cycle(void)
{
    open_window();
    if (rank == 1 || rank == 2)
        lock(rank == 1 ? 0 : 3);
    sum(WORLD);
}

static void *spin_in_thread(void *unused)
{
    spin();
    return unused;
}

static void *listen_in_thread(void *unused)
{
    receive(MPI_ANY_SOURCE, 99, WORLD);
    return unused;
}

/* Neither the listener nor the join is what holds up rank 2. */
static void threads(void)
{
    pthread_t listener, worker;
    if (rank == 2) {
        pthread_create(&listener, NULL, listen_in_thread, NULL);
        pthread_create(&worker, NULL, spin_in_thread, NULL);
        pthread_join(worker, NULL);
    }
    sum(WORLD);
}

static void healthy_master(void)
{
    double end = MPI_Wtime() + 2.5;
    for (int more = rank == 1 || rank == 2; more; usleep(20000)) {
        int mine = MPI_Wtime() < end;
        MPI_Sendrecv(&mine, 1, MPI_INT, 3 - rank, 0, &more, 1, MPI_INT, 3 - rank, 0, WORLD, IGNORE);
        more = more && mine;
    }
    if (rank == 1)
        send(0, 1);
    if (rank == 0)
        receive(MPI_ANY_SOURCE, 1, WORLD);
}

static void healthy_compute(void)
{
    sum(WORLD);
    usleep(2500000);
    sum(WORLD);
}

/* Never ends, but never stops working: rank 0 is always the last to arrive. */
static void healthy_imbalance(void)
{
    while (forever) {
        usleep(rank ? 1000 : 300000);
        sum(WORLD);
    }
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"cycle", cycle},
    {"ring", ring},
    {"large-sends", large_sends},
    {"split", split},
    {"waitall", waitall},
    {"polling", polling},
    {"straggler", straggler},
    {"halo", halo},
    {"different", different},
    {"skipped", skipped},
    {"skipped-reduce", skipped_reduce},
    {"skipped-for-receive", skipped_for_receive},
    {"extra", extra},
    {"other-communicator", other_communicator},
    {"crossed", crossed},
    {"nonblocking", nonblocking},
    {"tag", tag},
    {"tag-cycle", tag_cycle},
    {"unsent", unsent},
    {"wildcard", wildcard},
    {"wildcard-straggler", wildcard_straggler},
    {"wrong-communicator", wrong_communicator},
    {"wrong-source", wrong_source},
    {"halves", different_in_both_halves},
    {"swapped", swapped_communicators},
    {"one-step-short", one_step_short},
    {"never-sent", never_sent},
    {"lock-kept", lock_kept},
    {"lock-cycle", lock_cycle},
    {"threads", threads},
    {"asleep", spin},
    {"healthy-master", healthy_master},
    {"healthy-compute", healthy_compute},
    {"healthy-imbalance", healthy_imbalance},
};

int main(int argc, char **argv)
{
    const char *launched_as = getenv("PMIX_RANK");
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "before-init") == 0 && launched_as && strcmp(launched_as, "1") == 0)
        spin();
    int provided, needed = strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, needed, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        puts("started");
        fflush(stdout);
    }
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Finalize(); /* at: finalize */
    return 0;
}
