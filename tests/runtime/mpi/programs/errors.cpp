// errors CASE: calls that fail, with each kind of error handler.
#include <cassert>
#include <cstdio>
#include <mpi.h>
#include <string>

static int data[4];

static int send_to_nobody(MPI_Comm comm)
{
    return MPI_Send(data, 1, MPI_INT, 1000, 0, comm); // the bad send
}

static void throw_error(MPI_Comm *, int *code, ...)
{
    throw int(*code);
}

static void show(int code)
{
    int kind;
    MPI_Error_class(code, &kind);
    std::printf("%d\n", kind);
}

static void returned()
{
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
    assert(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    show(send_to_nobody(MPI_COMM_WORLD));
    show(send_to_nobody(MPI_COMM_NULL));
    show(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD));
    show(MPI_Wait(nullptr, MPI_STATUS_IGNORE));
    show(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
    MPI_Irecv(data + 2, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(data, 2, MPI_INT, 0, 0, MPI_COMM_WORLD);
    show(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void thrown()
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        send_to_nobody(MPI_COMM_WORLD);
    } catch (int code) {
        show(code);
    }
}

int main(int argc, char **argv)
{
    std::string which = argv[1];
    int level, rank;
    MPI_Comm copy;
    MPI_Init_thread(&argc, &argv,
                    which == "fatal_with_threads" ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (which == "returned")
        returned();
    else if (which == "thrown")
        thrown();
    else if (which == "abort")
        MPI_Abort(MPI_COMM_WORLD, 7); // the abort
    else if (rank == 0)
        send_to_nobody(copy);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
