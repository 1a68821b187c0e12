#include "analysis/symbols/origin.h"

#include "analysis/symbols/symbols.h"
#include "common/cpython/cpython.h"
#include "common/cpython/origin.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/records_python.h"

#include <fnmatch.h>
#include <string.h>

/* Where a library is installed says nothing: OpenFOAM lives in /usr, and a site's MPI does not.
 * Each of these is followed by ".so", or by a version and then ".so". */
static const char *const system_libraries[] = {
    /* the C library and the loader */
    "ld", "ld-linux*", "ld64", "linux-vdso", "libc", "libm", "libmvec", "libdl", "librt", "libutil",
    "libpthread",
    /* compilers' runtimes */
    "libgcc_s", "libstdc++", "libc++", "libc++abi", "libunwind", "libatomic", "libgfortran",
    "libquadmath", "libgomp", "libomp", "libiomp5", "libifcore*", "libifport", "libintlc", "libimf",
    "libsvml", "libirc", "libflang*", "libnv[cf]", "libnvomp", "libcraymp", "lib[alt]san",
    "libubsan", "libclang_rt*", "libffi", "vgpreload_*",
    /* MPI and what carries it */
    "libmpi", "libmpi_*", "libmpich*", "libmpifort*", "libmpicxx", "libfmpich", "libopen-*",
    "libprrte", "libpmi*", "mca_*", "libmca_*", "libompitrace", "libevent*", "libhwloc",
    "libuc[cmpst]", "libuct_*", "libfabric", "lib*-fi", "libpsm*", "libibverbs", "libmlx[45]",
    "libcxi", "libhcoll", "libslurm*", "MPI.cpython*",
    /* CUDA */
    "libcuda", "libcudart", "libcupti", "libnvidia-*", "libsanitizer-*",
    /* tools */
    "librankwise*", "libdarshan"};

static const char *const system_sources[] = {"/usr/include/*",
                                             "*/include/c++/*",
                                             "*/lib/gcc/*",
                                             "*/lib/clang/*",
                                             "*/sysroot/usr/include/*",
                                             "*/sysdeps/*",
                                             "*/libgfortran/*",
                                             "/usr/local/src/conda/python-*",
                                             "*/libgomp/*",
                                             "*/libgcc/*",
                                             "*/libstdc++-v3/*",
                                             "*/mpi/cxx/*",
                                             "*/include/crt/*",
                                             "*/include/cuda_runtime*.h",
                                             "*/include/sm_[0-9]*.h*",
                                             "*/include/device_atomic_functions.h*",
                                             "*.cudafe1.stub.c",
                                             "*/rankwise.h",
                                             "*/rankwise_*.h",
                                             "*/rankwise.f90"};

/* The same, for frames from a tool that gives a file and no module: Debian's C library, Valgrind's
 * allocator, and our runtime. */
static const char *const library_sources[] = {
    "[!/]*/./*",       "[!/]*/../sysdeps/*", "./*/../*",       "*vg_replace_*",
    "*/lib/runtime/*", "lib/runtime/*",      "*/mpi_calls.def"};

/* Where packagers build. Such a library may keep its lines, and a script's is still the better. */
static const char *const packaged_sources[] = {"*/conda-bld/*", "*/feedstock_root/*", "/usr/src/*",
                                               "/usr/local/src/conda/*", "*/spack-stage*"};

/* What only reports a failure or starts a program, with or without lines. */
static const char *const plumbing[] = {"rankwise_*",
                                       "amrex::BLBackTrace::*",
                                       "amrex::Abort*",
                                       "amrex::Error*",
                                       "amrex::Assert*",
                                       "amrex::*::Abort",
                                       "Foam::error::*",
                                       "Foam::IOerror::*",
                                       "Foam::sig*::*",
                                       "Foam::UPstream::abort",
                                       "Foam::UPstream::exit",
                                       "Foam::operator<< <*rror*",
                                       "LAMMPS_NS::Error::*",
                                       "PetscError",
                                       "PetscSignalHandler*",
                                       "_start",
                                       "__libc_*",
                                       "__device_stub_*",
                                       "__pyx_*",
                                       "__Pyx*",
                                       "__wrapper__device_stub_*",
                                       "__clang_call_terminate"};

/* The same runtimes, linked statically. Only code with no lines is judged by its name. */
static const char *const system_functions[] = {
    "MPI_*",        "PMPI_*", "mpi_*_",     "pmpi_*",     "MPI::*",          "MPI[DRL]*",
    "ompi_*",       "opal_*", "mca_*",      "uc[mpst]_*", "std::*",          "GOMP_*",
    "gomp_*",       "_IO_*",  "_gfortran*", "_int_*",     "_dl_*",           "__*",
    "abort",        "raise",  "malloc",     "free",       "malloc_printerr", "exit",
    "start_thread", "clone*", "_Unwind_*",  "pthread_*",  "cuda[A-Z]*",      "libcudart_static_*"};

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if ((*patterns[i] == *text || strchr("*[", *patterns[i])) &&
            fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

#define MATCHES(text, patterns) matches_any(text, patterns, COUNT_OF(patterns))

bool origin_is_system_module(const char *path)
{
    const char *name = basename(path), *end = strstr(name, ".so");
    if (*name == '[' /* [vdso] */ || cpython_is_interpreter(path) || strstr(path, "/lib-dynload/"))
        return true;
    char stem[64] = "";
    if (!end || end - name >= (long)sizeof stem)
        return false;
    memcpy(stem, name, end - name);
    char *dash = strchr(stem, '-');
    if (dash && dash[1] >= '0' && dash[1] <= '9') /* libc-2.28.so */
        *dash = '\0';
    return MATCHES(stem, system_libraries);
}

static enum cpython_origin python_origin(const struct frame *frame)
{
    return frame->file && frame->function ? cpython_origin(frame->file, frame->function)
                                          : CPYTHON_LIBRARY;
}

static bool is_linked_interpreter(const struct frame *frame)
{
    static const char *const sources[] = {"*/Python-[23].[0-9]*/[.IMOP]*"}, *const functions[] = {
                                                                                "Py[A-Z_]*",
                                                                                "_Py*"};
    return frame->file ? MATCHES(frame->file, sources) : MATCHES(frame->function, functions);
}

bool origin_is_interpreters(const struct frame *frame)
{
    return !frame->python && frame->module &&
           (cpython_is_interpreter(frame->module) || is_linked_interpreter(frame));
}

bool origin_is_own(const struct frame *frame)
{
    if (frame->python)
        return python_origin(frame) != CPYTHON_LIBRARY;
    /* As gdb's log names them. */
    if (!frame->module && frame->file && text_ends_with(frame->file, ".py"))
        return python_origin(frame) == CPYTHON_USER;
    if (frame->module ? origin_is_system_module(frame->module) : !frame->function)
        return false;
    if (MATCHES(frame->function, plumbing) || is_linked_interpreter(frame) ||
        (!frame->module && MATCHES(frame->file, library_sources)))
        return false;
    return frame->file ? !MATCHES(frame->file, system_sources)
                       : !MATCHES(frame->function, system_functions);
}

bool frame_is_installed(const struct frame *frame)
{
    static const char *const places[] = {"/usr/*",    "/lib/*",   "/lib64/*",         "/opt/*",
                                         "*/spack/*", "*/envs/*", "*/site-packages/*"};
    return frame->python ? python_origin(frame) != CPYTHON_USER : MATCHES(frame->module, places);
}

bool frame_is_users(const struct frame *frame)
{
    if (frame->python)
        return !frame_is_installed(frame);
    return frame->own && (frame->line || !frame_is_installed(frame)) &&
           !(frame->module && cpython_package(frame->module));
}

const struct frame *frame_prefer(const struct frame *inner, const struct frame *outer)
{
    if (!outer->own)
        return inner;
    if (!inner || !inner->own)
        return outer;
    if (!outer->python)
        return !frame_is_users(inner) && frame_is_users(outer) ? outer : inner;
    if (!inner->python)
        return frame_is_users(inner) && inner->line && !MATCHES(inner->file, packaged_sources)
                   ? inner
                   : outer;
    enum cpython_origin of_inner = python_origin(inner), of_outer = python_origin(outer);
    return of_outer > of_inner || (of_outer == CPYTHON_PACKAGE && of_inner == CPYTHON_PACKAGE &&
                                   cpython_package(inner->file) != cpython_package(outer->file))
               ? outer
               : inner;
}

bool frame_awaits_threads(const struct frame *frame)
{
    static const char *const waits[] = {"*pthread_*join*", "*pthread_cond_*wait*",
                                        "*pthread_barrier_wait*", "std::*futex*"};
    static const char *const openmp[] = {"*/libgomp*", "*/libomp*", "*/libiomp*"};
    if (frame->python)
        return frame->function && strcmp(frame->function, PYTHON_AWAITS_LOCK) == 0;
    return MATCHES(frame->function, waits) || MATCHES(frame->module, openmp);
}
