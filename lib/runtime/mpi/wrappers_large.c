/* MPI 4's large-count twins, such as MPI_Send_c, which mpi4py 4 prefers where they exist. */
#define LARGE_COUNTS
#include "runtime/mpi/wrapper.h"

#define CALL(Name, name, forms, kind, ...)                                                         \
    IF_LARGE(forms, WRAPPER(Name##_c, CALL_##Name, KIND_##kind, __VA_ARGS__))
#include "rundir/records/mpi_calls.def"
