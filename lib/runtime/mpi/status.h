/* status.h: reading an MPI_Status. Where the ABI gives its fields we read them, since MPI_Get_count
 * would cost as much as the rest of a wrapper. */
#ifndef RANKWISE_RUNTIME_MPI_STATUS_H
#define RANKWISE_RUNTIME_MPI_STATUS_H

#include "runtime/mpi/host.h"

static inline bool status_is_ignored(const struct mpi_status *status)
{
    return (intptr_t)status == abi.no_status;
}

static inline __attribute__((always_inline)) struct arrival
status_read_in(enum abi_kind kind, const struct mpi_status *status)
{
    if (LIKELY(kind == ABI_OPEN_MPI) || LIKELY(kind == ABI_MPICH))
        return abi_read_status(kind, status);
    const struct standard_status *fields = (const struct standard_status *)status;
    int64_t bytes = 0;
    int cancelled = false;
    host.Get_elements_x(status, abi.byte, &bytes);
    host.Test_cancelled(status, &cancelled);
    return (struct arrival){fields->source, fields->tag, bytes > 0 ? bytes : 0, cancelled};
}

static inline __attribute__((always_inline)) struct arrival
status_read(const struct mpi_status *status)
{
    return status_read_in(abi.kind, status);
}

#endif
