/* Linked into librankwise-mpi alone, so that each copy of the runtime can tell which it is. */
#include "runtime/core/core.h"

const char core_wraps_mpi = 1;
RECORDER_EXPORT const char rankwise_mpi_loaded = 1;
