/* mpi_place.h: where an MPI call is in the program, for the tables that have a row for each site.
 */
#ifndef RANKWISE_ANALYSIS_TABLES_MPI_PLACE_H
#define RANKWISE_ANALYSIS_TABLES_MPI_PLACE_H

#include "analysis/tables/merger.h"

struct mpi_place {
    uint64_t key; /* with the call, the same for one site on all ranks */
    const struct frame *frame;
    uint32_t spot; /* of the address alone, whatever tail calls it led to */
};

/* ADDRESS is a code address of the rank at hand. */
struct mpi_place merge_mpi_place(struct merger *merger, uint64_t address, uint16_t call);

#endif
