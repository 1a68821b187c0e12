/* One-sided calls and MPI-IO, on two ranks. */
#include <assert.h>
#include <mpi.h>
#include <stddef.h>

static int rank, data[1000];

static void one_sided(void)
{
    int *shared, one = 1, old, other = 1 - rank;
    MPI_Win window;
    MPI_Win_allocate(sizeof data, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
    data[0] = 42 + rank;
    MPI_Win_fence(0, window);
    MPI_Put(data, 10, MPI_INT, other, 0, 10, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    assert(shared[0] == 42 + other);
    MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window);
    MPI_Get(data, 20, MPI_INT, other, 100, 20, MPI_INT, window);
    MPI_Accumulate(data + 20, 3, MPI_INT, other, 200, 3, MPI_INT, MPI_SUM, window);
    MPI_Fetch_and_op(&one, &old, MPI_INT, other, 300, MPI_SUM, window);
    MPI_Get_accumulate(NULL, 0, MPI_INT, data + 30, 2, MPI_INT, other, 400, 2, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Win_unlock(other, window);
    MPI_Win_free(&window);
}

static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset mine = rank * (MPI_Offset)sizeof data;
    MPI_File_open(MPI_COMM_WORLD, "field.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                  &file);
    MPI_File_write_at_all(file, mine, data, 500, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, mine + 2000, data, 500, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, 7900, data, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    one_sided();
    files();
    return MPI_Finalize();
}
