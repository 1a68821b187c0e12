/* Each rank writes its columns of a matrix, row by row. */
#include <mpi.h>

int main(int argc, char **argv)
{
    enum { ROWS = 1000, WIDTH = 1024 };
    static char row[WIDTH];
    int rank, ranks;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_open(MPI_COMM_WORLD, "matrix", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    for (MPI_Offset i = 0; i < ROWS; i++) {
        MPI_Offset at = (i * ranks + rank) * WIDTH;
        MPI_File_write_at(file, at, row, WIDTH, MPI_CHAR, MPI_STATUS_IGNORE); /* one row */
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
