#include "analysis/symbols/library_kind.h"

#include "analysis/symbols/origin.h"
#include "common/cpython/cpython.h"

#include <fnmatch.h>
#include <string.h>

/* The patterns are extended globs. Kinds are tried in the order of their enum. */
static const struct {
    const char *name;
    const char *modules, *functions;
} kinds[LIBRARY_KINDS] = {
    [LIBRARY_UNKNOWN] = {"unknown code", NULL, NULL},
    [LIBRARY_PROGRAM] = {"the program", NULL, NULL},
    [LIBRARY_MPI] = {"MPI",
                     "@(libmpi[._]|libmpich|libmpifort|libopen-|libpmi|?(lib)mca_|libuc[cmpst][._]|"
                     "libfabric|libpsm|libibverbs|libmlx[45]|libcxi|libhcoll|MPI.cpython)*",
                     "@(?(P)MPI_|MPI[DR]|ompi_|opal_)*"},
    [LIBRARY_SYSTEM] = {"system and language libraries", NULL, NULL},
    [LIBRARY_OPENMP] = {"OpenMP", "lib@(gomp|omp|iomp5|nvomp|craymp)[.-]*",
                        "@(GOMP_|gomp_|__kmp)*"},
    [LIBRARY_PYTHON] = {"Python", NULL, NULL},
    [LIBRARY_MATHS] = {"maths functions", "lib@(m|mvec|imf|svml|amdlibm|quadmath|mkl_vml_*)[.-]*",
                       "@(__svml_|mkl_vml_)*"},
    [LIBRARY_FFT] = {"FFT", "@(lib?([sd])fftw|libheffte|libp3dfft|?(_|py)pocketfft)*",
                     "@(fftw?([flq])_|mkl_dft_|pocketfft::)*"},
    [LIBRARY_BLAS] = {"BLAS",
                      "lib@(?(c|f77|open|scipy_open|flexi|gslc)blas|blis|?([st])atlas|mkl_|sci_|"
                      "armpl|essl|nvpl_blas|xsmm)*",
                      "@(mkl_blas_*|cblas_*|bli_*|[sdcz]@(gemm|gemv|trsm|trmm|syrk|herk|axpy)"
                      "?(_|_kernel*|_[io][nt]copy*))"},
    [LIBRARY_REFERENCE_BLAS] = {"reference BLAS", NULL, NULL},
    [LIBRARY_LAPACK] = {"LAPACK", "lib@(?(sca|nvpl_)lapack|flame|elpa|?(p)arpack)*",
                        "mkl_lapack_*"},
    [LIBRARY_SOLVER] = {"solvers",
                        "lib@(?(cray)petsc|slepc|HYPRE|*mumps|superlu|umfpack|cholmod|sundials|"
                        "trilinos)*",
                        "hypre_*"},
    [LIBRARY_FILE_FORMAT] = {"file formats", "lib@(hdf5|?(p)netcdf|adios|cgns|silo)*", "H5[A-Z]*"},
    [LIBRARY_COMPRESSION] = {"compression", "lib@(z|zstd|lz4|lzma|bz2|sz|aec|blosc*|zfp)[.-]*",
                             NULL},
    [LIBRARY_GPU] = {"GPU libraries",
                     "lib@(cuda|cublas|cufft|cusolver|cusparse|nccl|nvidia-|amdhip|hsa-|roc[bfs])*",
                     NULL},
};

static bool matches(const char *pattern, const char *text)
{
    return pattern && text && fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Tuned libraries stand in under the name libblas.so.3 too. Netlib's own file carries the version
 * of LAPACK that it came with, which of the others only ATLAS imitates. */
static bool is_reference_blas(const struct frame *frame)
{
    if (matches("*atlas*", frame->module))
        return false;
    return matches("*/@(libblas?(64).so.3.+([0-9]).+([0-9])|blas?(64)/libblas*|librefblas*|"
                   "libflexiblas_netlib*)",
                   frame->module) ||
           matches("?(*/)[sdcz]@(gemm|gemv|trsm|trmm|syrk|herk|symm|hemm).f", frame->file);
}

enum library_kind library_kind_of(const struct frame *frame)
{
    if (frame->python)
        return LIBRARY_PYTHON;
    if (is_reference_blas(frame))
        return LIBRARY_REFERENCE_BLAS;
    for (int kind = 0; kind < LIBRARY_KINDS; kind++)
        if (matches(kinds[kind].functions, frame->function))
            return kind;
    if (!frame->module)
        return LIBRARY_UNKNOWN;
    for (int kind = 0; kind < LIBRARY_KINDS; kind++)
        if (matches(kinds[kind].modules, basename(frame->module)))
            return kind;
    if (cpython_is_interpreter(frame->module) || matches("*.cpython-*", frame->module))
        return LIBRARY_PYTHON;
    return origin_is_system_module(frame->module) ? LIBRARY_SYSTEM : LIBRARY_PROGRAM;
}

const char *library_kind_name(enum library_kind kind)
{
    return kinds[kind].name;
}
