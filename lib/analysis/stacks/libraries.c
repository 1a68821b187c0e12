#include "analysis/stacks/libraries.h"

#include "common/memory.h"
#include "common/sigsafe/hash.h"

#include <fnmatch.h>
#include <string.h>

/* Of file names, after "lib". */
static const char *const modules[] = {
    "petsc*",     "craypetsc*", "slepc*",     "hdf5*",    "netcdf*",   "pnetcdf*",  "adios2*",
    "cgns*",      "silo*",      "fftw*",      "blas*",    "cblas*",    "openblas*", "flexiblas*",
    "blis*",      "lapack*",    "scalapack*", "mkl*",     "sci_*",     "HYPRE*",    "*mumps*",
    "superlu*",   "metis*",     "parmetis*",  "*scotch*", "sundials*", "gsl*",      "arpack*",
    "parpack*",   "elpa*",      "p4est*",     "deal_II*", "deal.ii*",  "mfem*",     "trilinos*",
    "[te]petra*", "teuchos*",   "kokkos*",    "boost_*",  "yaml*",     "z.so*"};

/* What is inlined or linked statically is in the user's own program. */
static const char *const sources[] = {"/usr/lib/*",
                                      "/usr/local/include/*",
                                      "/opt/*/include/*",
                                      "*/spack/*/include/*",
                                      "*/envs/*/include/*",
                                      "*/include/petsc*",
                                      "*/petsc*/src/[dkmstv]*/interface/*",
                                      "*/petsc*/src/[dkmstv]*/impls/*",
                                      "*/petsc*/src/[dkmstv]*/utils/*",
                                      "*/petsc*/src/sys/error/*",
                                      "*/src/H5*.c",
                                      "*/Eigen/src/*",
                                      "*/include/boost/*",
                                      "*/Kokkos_*.hpp",
                                      "*/nlohmann/*"};

static bool matches(const char *text, const char *const *patterns, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}

static bool is_library_file(const char *module)
{
    return module && strncmp(basename(module), "lib", 3) == 0;
}

bool frame_is_in_known_library(const struct frame *frame)
{
    return (is_library_file(frame->module) &&
            matches(basename(frame->module) + 3, modules, COUNT_OF(modules))) ||
           matches(frame->file, sources, COUNT_OF(sources));
}

enum merit { OF_NONE, OF_LIBRARY, OF_LIBRARY_WITH_LINES, OF_INSTALLED_PROGRAM, OF_USER };

/* An installed program's own libraries are as much its code as its main is. */
static enum merit merit_of(const struct frame *frame)
{
    if (!frame->own)
        return OF_NONE;
    if (!frame_is_users(frame))
        return OF_LIBRARY;
    if (frame_is_in_known_library(frame))
        return OF_LIBRARY_WITH_LINES;
    return frame_is_installed(frame) ? OF_INSTALLED_PROGRAM : OF_USER;
}

static int recall_merit(struct judged_frames *judged, const struct frame *frame)
{
    struct judged_frame *slot =
        &judged->slots[hash_number(0, (uintptr_t)frame) % COUNT_OF(judged->slots)];
    if (slot->frame != frame)
        *slot = (struct judged_frame){frame, merit_of(frame)};
    return slot->merit;
}

bool line_search_add(struct line_search *search, const struct frame *frame)
{
    int merit = search->judged ? recall_merit(search->judged, frame) : (int)merit_of(frame);
    if (frame->python && frame->own) {
        /* Nothing that is installed, or has no line, says more than a line of Python. */
        bool keeps = search->where && (search->where->python || search->merit == OF_USER) &&
                     frame_prefer(search->where, frame) == search->where;
        if (!keeps)
            *search = (struct line_search){.where = frame,
                                           .merit = frame_is_users(frame) ? OF_USER
                                                                          : OF_INSTALLED_PROGRAM,
                                           .judged = search->judged};
        return search->merit == OF_USER;
    }
    if (merit > search->merit && !(search->where && search->where->python && !frame->line)) {
        search->where = frame;
        search->called = search->last_function;
        search->merit = merit;
    }
    if (frame->own)
        search->last_function = frame->function;
    return search->merit == OF_USER && search->where->line;
}

struct line_search line_search_record(struct symbols *symbols, const struct view *view,
                                      const struct stack_record *record,
                                      struct judged_frames *judged)
{
    struct line_search search = {.judged = judged};
    for (uint32_t i = 0; record && i < record->count && i < STACK_FRAMES; i++) {
        const struct place *place = symbols_in_view(symbols, view, record->frames[i]);
        for (size_t j = 0; j < place->count; j++)
            if (line_search_add(&search, &place->frames[j]))
                return search;
    }
    return search;
}
