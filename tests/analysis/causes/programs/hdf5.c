/* The faults of ../cases.txt, for three ranks. */
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("fields.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (strcmp(argv[1], "close_on_root") == 0 && rank == 0)
        H5Fclose(file); /* FAULT close_on_root */
    hid_t set = 0;
    if (strcmp(argv[1], "no_dataset") == 0 && rank == 1)
        set = H5Dopen2(file, "pressure", H5P_DEFAULT); /* FAULT no_dataset */
    if (set < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
