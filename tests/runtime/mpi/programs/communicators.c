/* Communicators made in each way, on four ranks, and named so that a test can find them. */
#include <mpi.h>

static int rank;

static MPI_Comm named(MPI_Comm comm, const char *name)
{
    MPI_Comm_set_name(comm, name);
    return comm;
}

static MPI_Comm from_group(int count, const int ranks[], const char *name)
{
    MPI_Group world, group;
    MPI_Comm comm;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, &comm);
    return named(comm, name);
}

/* Each sends BYTES to the next rank of COMM, and receives from any. */
static void pass_round(MPI_Comm comm, int bytes)
{
    static char out[1000], in[1000];
    int own, size;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv(out, bytes, MPI_BYTE, (own + 1) % size, 0, in, sizeof in, MPI_BYTE, MPI_ANY_SOURCE,
                 0, comm, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Comm comm, half, both;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* Only one rank makes these, so that the ranks' records do not line up. */
    for (int i = 0; rank == 0 && i < 5000; i++) {
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Comm_free(&comm);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &comm); /* first copy */
    named(comm, "copy");
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Barrier(named(comm, "second copy"));
    MPI_Bcast(&argc, 1, MPI_INT, 0, comm);

    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    pass_round(named(half, "half"), 1);
    pass_round(from_group(4, (int[]){2, 0, 3, 1}, "shuffled"), 10);
    from_group(4, (int[]){2, 0, 3, 1}, "shuffled again");

    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank % 2 ? 2 : 3, 0, &both);
    pass_round(named(both, "both"), 100);
    MPI_Intercomm_merge(both, rank % 2, &comm);
    named(comm, "merged");
    return MPI_Finalize();
}
