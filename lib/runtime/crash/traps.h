/* traps.h: what the files on floating-point traps share. */
#ifndef RANKWISE_RUNTIME_CRASH_TRAPS_H
#define RANKWISE_RUNTIME_CRASH_TRAPS_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

/* ASKED is a set of RANKWISE_TRAP_ flags. A library's helper thread gets none. */
void traps_arm_this_thread(unsigned asked);

/* Have every module that is loaded now start HDF5 with the traps masked. */
void traps_spare_hdf5(void);
/* Keep the LAPACKs that are loaded now from raising exceptions on purpose. */
void traps_spare_lapack(void);

#pragma GCC visibility pop

#endif
