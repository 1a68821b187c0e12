/* Mistakes with one-sided calls and pending receives, and correct code that looks like them, for
 * three ranks. A comment of the form @NAME marks each line that a finding has to name. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, exposed[16], own[16];
static MPI_Win window;

static void write_while_pending(void)
{
    MPI_Request request;
    MPI_Win_fence(0, window);
    if (rank == 1) {
        MPI_Get(own, 4, MPI_INT, 0, 0, 4, MPI_INT, window); /* @written_get */
        own[2] = 42;
    }
    MPI_Win_fence(0, window);
    if (rank == 1) {
        MPI_Irecv(own + 8, 1, MPI_INT, 0, 0, WORLD, &request); /* @written_receive */
        own[8] = 42;
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Send(exposed, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1)
        MPI_Wait(&request, IGNORE);
}

static void conflict(void)
{
    MPI_Win_fence(0, window);
    if (rank == 0)
        MPI_Put(own, 1, MPI_INT, 1, 3, 1, MPI_INT, window);
    if (rank == 1)
        MPI_Get(exposed + 3, 1, MPI_INT, 2, 0, 1, MPI_INT, window); /* @into_window */
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Barrier(WORLD);
    if (rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Put(&rank, 1, MPI_INT, 0, 5, 1, MPI_INT, window); /* @shared */
        MPI_Win_unlock(0, window);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Put(&rank, 1, MPI_INT, 1, 6, 1, MPI_INT, window);
        MPI_Get(own, 1, MPI_INT, 1, 6, 1, MPI_INT, window); /* @unflushed */
        MPI_Win_unlock(1, window);
    }
}

/* AFTER_FENCE frees it when no call but MPI_Win_free is left. */
static void free_memory(int after_fence)
{
    MPI_Win other;
    int *memory = calloc(4, sizeof *memory);
    MPI_Win_create(memory, 4 * sizeof *memory, 1, MPI_INFO_NULL, WORLD, &other); /* @freed_window */
    if (after_fence)
        MPI_Win_fence(0, other);
    free(memory);
    if (!after_fence)
        MPI_Win_fence(0, other);
    MPI_Win_free(&other);
}

static void post_twice_and_wait_once(void)
{
    MPI_Win_post(MPI_GROUP_EMPTY, 0, window);
    MPI_Win_wait(window);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, window); /* @posted */
}

static void put_locked(int lock, int place)
{
    MPI_Win_lock(lock, 0, 0, window);
    MPI_Put(&rank, 1, MPI_INT, 0, place, 1, MPI_INT, window);
    MPI_Win_unlock(0, window);
}

/* Two ranks write one place, ordered by a lock, a barrier, a message and a flag in turn. */
static void take_turns(void)
{
    put_locked(MPI_LOCK_EXCLUSIVE, 0);
    for (int turn = 0; turn < 4; turn++) {
        MPI_Barrier(WORLD);
        if (rank == turn)
            put_locked(MPI_LOCK_SHARED, 1);
    }
    if (rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, IGNORE);
    if (rank)
        put_locked(MPI_LOCK_SHARED, 2);
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 2, 0, WORLD);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    for (int flag = 0; rank == 2 && flag != 1; MPI_Win_flush(0, window))
        MPI_Fetch_and_op(NULL, &flag, MPI_INT, 0, 4, MPI_NO_OP, window);
    if (rank)
        MPI_Put(&rank, 1, MPI_INT, 0, 3, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    if (rank == 1)
        MPI_Accumulate(&rank, 1, MPI_INT, 0, 4, 1, MPI_INT, MPI_REPLACE, window);
    MPI_Win_unlock_all(window);
    MPI_Barrier(WORLD);
}

/* Buffers that are reused as soon as they may be, and one fetch that a benchmark repeats. */
static void reuse_buffers(void)
{
    MPI_Request request;
    for (int step = 0; step < 3; step++) {
        own[0] = own[1] = step;
        MPI_Win_fence(0, window);
        for (int i = 0; i < 3; i++)
            MPI_Get(own, 1, MPI_INT, 0, 9, 1, MPI_INT, window);
        MPI_Get(own + 1, 1, MPI_INT, 0, 9, 1, MPI_INT, window);
        MPI_Get(exposed + 10, 1, MPI_INT, 0, 9, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        MPI_Irecv(own + 1, 2, MPI_INT, (rank + 2) % 3, 0, WORLD, &request);
        own[0]++;
        MPI_Send(&step, 1, MPI_INT, (rank + 1) % 3, 0, WORLD);
        for (int done = 0; !done;)
            MPI_Request_get_status(request, &done, IGNORE);
        own[1] = -1;
        MPI_Wait(&request, IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    memset(exposed, 7, sizeof exposed);
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &window);
    if (strcmp(argv[1], "wrong") == 0)
        write_while_pending(), conflict(), free_memory(0);
    else if (strcmp(argv[1], "unwaited") == 0)
        post_twice_and_wait_once();
    else
        take_turns(), reuse_buffers(), free_memory(1);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
