/* The C wrappers. */
#include "runtime/mpi/wrapper.h"

#define CALL(Name, name, forms, kind, ...)                                                         \
    IF_PLAIN(forms, WRAPPER(Name, CALL_##Name, KIND_##kind, __VA_ARGS__))
#include "rundir/records/mpi_calls.def"
