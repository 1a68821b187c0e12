/* mpi_parameters.h: the names of an MPI call's parameters, from mpi_calls.def. Signal-safe. */
#ifndef RANKWISE_RUNDIR_RECORDS_MPI_PARAMETERS_H
#define RANKWISE_RUNDIR_RECORDS_MPI_PARAMETERS_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_PARAMETERS = 13 };

struct mpi_parameters {
    size_t count; /* in C; 0 for the calls that start and end MPI */
    char names[MOST_PARAMETERS][16];
};

struct mpi_parameters mpi_parameters_of(uint16_t call);

#endif
