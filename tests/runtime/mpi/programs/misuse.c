/* Mistakes in the use of MPI, and correct code that looks like them, for three ranks. The argument
 * chooses which. A comment of the form @NAME marks each line that a finding has to name. */
#include <fcntl.h>
#include <math.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// clang-format off
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank;
static int ints[256];
static double reals[256];

/* Each mistake in a collective gets members of its own, in another order. */
static MPI_Comm reordered(int shift)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, (rank + shift) % 3, &comm);
    return comm;
}

static void quiet_mistakes(void)
{
    MPI_Request request;
    for (int step = 0; step < 5; step++) {
        if (rank == 0) {
            MPI_Isend(ints, 1, MPI_INT, 1, 1, WORLD, &request); /* @unwaited */
            MPI_Send(ints, 1, MPI_INT, 2, 2, WORLD);
            if (step == 1)
                MPI_Send(ints, 1, MPI_INT, 2, 77, WORLD); /* @unreceived */
        } else {
            MPI_Recv(ints, 1, MPI_INT, 0, rank, WORLD, IGNORE);
        }
    }
    MPI_Comm comm = reordered(1);
    for (int step = 0; step < 500; step++)
        MPI_Allreduce(ints, ints + 1, 1, MPI_INT, rank == 2 && step == 250 ? MPI_MAX : MPI_SUM, comm); /* @operator */
    comm = reordered(2);
    MPI_Bcast(ints, 1, MPI_INT, 0, comm);
    if (rank == 1) /* the root */
        MPI_Bcast(ints, 1, MPI_INT, 0, comm); /* @extra */
    for (int i = 0; i < 300; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comm); /* @pile */
    for (int step = 1; step <= 80; step++) {
        reals[0] = rank == 1 && step >= 70 ? NAN : 1;
        MPI_Allreduce(reals, reals + 1, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* @nan */
    }
}

static void wrong_types(void)
{
    MPI_Datatype pair, types[] = {MPI_INT, MPI_FLOAT};
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, types, &pair); /* @type_leak */
    MPI_Type_commit(&pair);
    struct {
        int count;
        float weight;
    } items[2] = {{0}};
    short few[4] = {0};
    if (rank == 0) {
        MPI_Send(items, 2, pair, 1, 0, WORLD); /* @pair_sent */
        MPI_Send(ints, 1, MPI_FLOAT, 1, 1, WORLD); /* @not_float */
        MPI_Send(few, 2, MPI_SHORT, 1, 2, WORLD);
    } else if (rank == 1) {
        MPI_Recv(ints, 4, MPI_INT, 0, 0, WORLD, IGNORE); /* @pair_received */
        MPI_Recv(&items[0].weight, 1, MPI_FLOAT, 0, 1, WORLD, IGNORE);
        MPI_Recv(few, 5, MPI_SHORT, 0, 2, WORLD, IGNORE); /* @too_small */
    }
}

static void wrong_buffers(void)
{
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Isend(ints, 8, MPI_INT, 1, 3, WORLD, &requests[0]); /* @changed */
        ints[5]++;
        MPI_Wait(&requests[0], IGNORE);
        int *block = calloc(8, sizeof *block);
        MPI_Isend(block, 8, MPI_INT, 1, 3, WORLD, &requests[0]); /* @freed */
        free(block);
        MPI_Wait(&requests[0], IGNORE);
    } else if (rank == 1) {
        MPI_Irecv(ints, 8, MPI_INT, 0, 3, WORLD, &requests[0]);
        MPI_Irecv(ints + 7, 8, MPI_INT, 0, 3, WORLD, &requests[1]); /* @overlap */
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void wrong_accesses(void)
{
    static int exposed[64];
    MPI_Win window;
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank)
        MPI_Put(ints, 2, MPI_INT, 0, rank, 2, MPI_INT, window); /* @conflict */
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void wrong_order(void)
{
    /* The file decides the race, so that the test does not hang. */
    if (rank == 0) {
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, IGNORE); /* @race */
        close(creat("first_taken", 0600));
        MPI_Recv(ints, 1, MPI_INT, 2, 4, WORLD, IGNORE);
    } else {
        while (rank == 2 && access("first_taken", F_OK))
            usleep(1000);
        MPI_Send(ints, 1, MPI_INT, 0, 4, WORLD);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE); /* @tag_race */
        close(creat("second_taken", 0600));
        MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, IGNORE);
    } else {
        while (rank == 2 && access("second_taken", F_OK))
            usleep(1000);
        MPI_Send(ints, 1, MPI_INT, 0, rank, WORLD);
    }
    MPI_Barrier(WORLD);
    if (rank < 2) {
        MPI_Send(ints, 1, MPI_INT, !rank, 5, WORLD); /* @buffered */
        MPI_Recv(ints, 1, MPI_INT, !rank, 5, WORLD, IGNORE);
    }
}

static int free_inner(MPI_Comm comm, int key, void *inner, void *extra)
{
    (void)comm, (void)key, (void)extra;
    return MPI_Comm_free(inner);
}

static void correct_messages(void)
{
    int next = (rank + 1) % 3, last = (rank + 2) % 3, done;
    MPI_Request requests[4], copy;
    /* Requests that are copied, and buffers that are reused as soon as they may be. */
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(ints + i, 1, MPI_INT, last, i, WORLD, &requests[i]);
        MPI_Isend(ints + 2 + i, 1, MPI_INT, next, i, WORLD, &copy);
        requests[2 + i] = copy;
    }
    for (int i = 4; i--; ints[i]++)
        MPI_Wait(&requests[i], IGNORE);
    MPI_Irecv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 9, WORLD, &copy);
    MPI_Cancel(&copy);
    MPI_Wait(&copy, IGNORE);
    MPI_Recv_init(ints, 9, MPI_INT, last, 2, WORLD, &requests[0]);
    MPI_Send_init(ints + 9, 3, MPI_INT, next, 2, WORLD, &requests[1]);
    for (int i = 0; i < 3; i++, ints[9]++) {
        MPI_Startall(2, requests);
        for (done = 0; !done;)
            MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Datatype column;
    MPI_Type_vector(4, 1, 4, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    MPI_Sendrecv(reals, 1, column, next, 3, reals + 64, 9, MPI_DOUBLE, last, 3, WORLD, IGNORE);
    MPI_Sendrecv(reals, 1, column, next, 3, reals + 1, 1, column, last, 3, WORLD, IGNORE);
    MPI_Type_free(&column);
    /* Workers that may come in any order, and then one that is asked for by name. */
    for (int i = 0; i < (rank ? 1 : 2); i++)
        rank ? MPI_Send(ints, 1, MPI_INT, 0, 4, WORLD) : MPI_Recv(ints, 1, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, IGNORE);
    MPI_Barrier(WORLD);
    if (rank < 2)
        rank ? MPI_Send(ints, 1, MPI_INT, 0, 4, WORLD) : MPI_Recv(ints, 1, MPI_INT, 1, 4, WORLD, IGNORE);
}

static void correct_collectives(void)
{
    static MPI_Comm outer, inner;
    int key, counts[] = {1, 2, 3}, places[] = {0, 1, 3}, own[] = {rank + 1, rank + 1, rank + 1};
    reals[0] = INFINITY;
    MPI_Allreduce(MPI_IN_PLACE, reals, 1, MPI_DOUBLE, MPI_MIN, WORLD);
    for (int iteration = 0; iteration < 3; iteration++) {
        reals[0] = iteration ? 1.0 / iteration : INFINITY;
        MPI_Allreduce(MPI_IN_PLACE, reals, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
    if (rank == 1)
        MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ints, counts, places, MPI_INT, 1, WORLD);
    else
        MPI_Gatherv(ints, rank + 1, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1, WORLD);
    MPI_Scatterv(ints, counts, places, MPI_INT, ints + 8, rank + 1, MPI_INT, 2, WORLD);
    MPI_Alltoallv(ints, counts, places, MPI_INT, ints + 8, own, (int[]){0, 3, 6}, MPI_INT, WORLD);
    MPI_Allgatherv(ints, rank + 1, MPI_INT, ints + 8, counts, places, MPI_INT, WORLD);
    MPI_Bcast(ints, rank ? 1 : 2, rank ? MPI_2INT : MPI_INT, 0, WORLD);
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
    MPI_Comm_set_attr(outer, key, &inner);
    MPI_Comm_free(&outer);
}

static void correct_accesses(void)
{
    static int exposed[8];
    MPI_Win window;
    MPI_Errhandler handler;
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    MPI_Win_get_errhandler(window, &handler);
    if (handler != MPI_ERRORS_ARE_FATAL)
        abort();
    for (int step = 0; step < 2; step++) {
        MPI_Win_fence(0, window);
        MPI_Put(&rank, 1, MPI_INT, 0, rank, 1, MPI_INT, window);
        MPI_Accumulate(&rank, 1, MPI_INT, 0, 7, 1, MPI_INT, MPI_SUM, window);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(ints, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    MPI_Put(ints, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

static void truncate_message(void)
{
    MPI_Request requests[2];
    for (int step = 1; step <= 30 && rank < 2; step++) {
        MPI_Irecv(reals, 100, MPI_DOUBLE, !rank, 3, WORLD, &requests[0]); /* @short_receive */
        MPI_Isend(reals + 100, rank ? 1 : step < 30 ? step : 120, MPI_DOUBLE, !rank, 3, WORLD, &requests[1]); /* @long_send */
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void unmap_buffer(void)
{
    MPI_Request request;
    if (rank == 1) {
        void *page = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MPI_Irecv(page, 64, MPI_INT, 0, 0, WORLD, &request); /* @unmapped */
        mprotect(page, 4096, PROT_NONE);
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Send(ints, 64, MPI_INT, 1, 0, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Wait(&request, IGNORE);
}

static void exhaust(void)
{
    for (MPI_Comm kept, first, second; rank == 0;) {
        MPI_Comm_dup(MPI_COMM_SELF, &kept); /* @exhausting */
        MPI_Comm_dup(MPI_COMM_SELF, &first);
        MPI_Comm_dup(MPI_COMM_SELF, &second);
        MPI_Comm_free(&first);
        MPI_Comm_free(&second);
    }
}

static void put_wrongly(int target)
{
    MPI_Win window;
    MPI_Win_create(ints, sizeof ints, 1, MPI_INFO_NULL, WORLD, &window);
    if (rank == 0)
        MPI_Put(&rank, 1, MPI_INT, target, 0, 1, MPI_INT, window); /* @bad_put */
    MPI_Win_free(&window);
}

/* As on the stacks of several threads, the variables lie at one offset in their pages. */
static void leak_among_pages(void)
{
    static struct { _Alignas(4096) MPI_Request request; } pages[2];
    MPI_Isend(ints, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &pages[0].request);
    MPI_Isend(ints, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &pages[1].request); /* @last_page */
    MPI_Wait(&pages[0].request, IGNORE);
}

static void die_after_mismatch(void)
{
    for (int step = 0; step < 50; step++)
        MPI_Allreduce(ints, ints + 1, 1, MPI_INT, rank == 1 && step == 9 ? MPI_MIN : MPI_SUM, WORLD); /* @before_kill */
    if (rank == 2)
        raise(SIGKILL);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
#define IS(name) (strcmp(argv[1], name) == 0)
    if (IS("quiet"))
        quiet_mistakes();
    else if (IS("strict"))
        wrong_types(), wrong_buffers(), wrong_accesses(), wrong_order();
    else if (IS("correct"))
        correct_messages(), correct_collectives(), correct_accesses();
    else if (IS("truncate"))
        truncate_message();
    else if (IS("unmap"))
        unmap_buffer();
    else if (IS("exhaust"))
        exhaust();
    else if (IS("no_target") || IS("no_epoch"))
        put_wrongly(IS("no_target") ? 9 : 1);
    else if (IS("pages"))
        leak_among_pages();
    else if (IS("killed"))
        die_after_mismatch();
    return MPI_Finalize();
}
