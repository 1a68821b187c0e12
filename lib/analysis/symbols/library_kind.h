/* library_kind.h: what a piece of code is for, in words that need no symbols. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_LIBRARY_KIND_H
#define RANKWISE_ANALYSIS_SYMBOLS_LIBRARY_KIND_H

#include "analysis/symbols/symbols.h"

enum library_kind {
    LIBRARY_UNKNOWN,
    LIBRARY_PROGRAM, /* with the libraries that nothing is known about */
    LIBRARY_MPI,
    LIBRARY_SYSTEM,
    LIBRARY_OPENMP,
    LIBRARY_PYTHON,
    LIBRARY_MATHS,
    LIBRARY_FFT,
    LIBRARY_BLAS,
    LIBRARY_REFERENCE_BLAS,
    LIBRARY_LAPACK,
    LIBRARY_SOLVER,
    LIBRARY_FILE_FORMAT,
    LIBRARY_COMPRESSION,
    LIBRARY_GPU,
    LIBRARY_KINDS
};

/* By its function, which tells what was linked statically, or else by its module's name. */
enum library_kind library_kind_of(const struct frame *frame);

const char *library_kind_name(enum library_kind kind); /* "FFT", "the program" */

#endif
