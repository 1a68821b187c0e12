#include "rundir/records/mpi_calls.h"

static const struct mpi_call_info calls[CALL_COUNT] = {
    {"MPI_(unknown)", KIND_UNKNOWN, 0},
#define CALL(Name, name, forms, kind, traits, ...) {"MPI_" #Name, KIND_##kind, traits},
#include "rundir/records/mpi_calls.def"
#undef CALL
};

const struct mpi_call_info *mpi_call_info(uint32_t call)
{
    return &calls[call < CALL_COUNT ? call : CALL_NONE];
}
