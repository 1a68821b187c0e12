/* traps.h: what the files on floating-point traps share, and what new threads need of them. */
#ifndef RANKWISE_RUNTIME_CRASH_TRAPS_H
#define RANKWISE_RUNTIME_CRASH_TRAPS_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

/* Above 0 between crash_library_starting and crash_library_started. */
extern RECORDER_TLS int traps_library_depth;
/* This thread is a library's helper: it was started then, or by another helper. */
extern RECORDER_TLS bool traps_in_helper;

bool traps_wants_signalling_nans(void);

/* Have every module that is loaded now start HDF5 with the traps masked. */
void traps_spare_hdf5(void);

#pragma GCC visibility pop

#endif
