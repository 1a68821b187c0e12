#include "runtime/mpi/host.h"

#include "runtime/core/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every MPI defines this, and we do not. */
#define ANY_MPI_MARK "PMPI_Comm_rank"
#define OPEN_MPI_MARK "ompi_mpi_comm_world"
#define MPICH_MARK "MPIR_Dup_fn"

/* MPI knows Fortran's MPI_IN_PLACE and its like by the addresses of common blocks. A program
 * exports them only if a library that it is linked with names them, and that may be ours alone. */
#define OPEN_MPI_BLOCKS                                                                            \
    mpi_fortran_argv_null_, mpi_fortran_argvs_null_, mpi_fortran_bottom_,                          \
        mpi_fortran_errcodes_ignore_, mpi_fortran_in_place_, mpi_fortran_status_ignore_,           \
        mpi_fortran_statuses_ignore_, mpi_fortran_unweighted_, mpi_fortran_weights_empty_
#define MPICH_BLOCKS                                                                               \
    mpipriv1_, mpipriv2_, mpiprivc_, mpifcmb1_, mpifcmb2_, mpifcmb3_, mpifcmb4_, mpifcmb5_,        \
        mpifcmb6_, mpifcmb7_, mpifcmb8_, mpifcmb9_, mpifcmba_
#define ADDRESS_OF(name) &name
RECORDER_EXPORT extern __attribute__((weak)) char OPEN_MPI_BLOCKS, MPICH_BLOCKS;
__attribute__((used)) static const char *const common_blocks[] = {MAP(ADDRESS_OF, OPEN_MPI_BLOCKS),
                                                                  MAP(ADDRESS_OF, MPICH_BLOCKS)};

struct host host;

/* From dlopen, for the library that has ANY_MPI_MARK. Lookups in it also search those that it
 * needs, where Open MPI 6 keeps its globals. */
static void *mpi_library;

static bool is_ours(const void *address)
{
    Dl_info theirs, ours;
    return dladdr(address, &theirs) && dladdr(&host, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

/* Python loads MPI privately, where RTLD_NEXT does not look. The latest objects come first, which
 * finds MPI sooner than the libraries that need it. */
static void *find_in_any_library(const char *name)
{
    const struct link_map *object = _r_debug.r_map;
    while (object->l_next)
        object = object->l_next;
    for (; object->l_prev; object = object->l_prev) {
        void *library = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        void *found = library ? dlsym(library, name) : NULL;
        if (found && !is_ours(found))
            return found; /* The library stays open, since we keep the address. */
        if (library)
            dlclose(library);
    }
    return NULL;
}

static void *find_in_mpi(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    return found || !mpi_library ? found : dlsym(mpi_library, name);
}

void *host_symbol(const char *name)
{
    int saved = errno;
    recorder_inside++;
    void *found = find_in_mpi(name);
    if (!found)
        found = find_in_any_library(name);
    dlerror(); /* The program must not find our failed lookups there. */
    recorder_inside--;
    errno = saved;
    return found;
}

/* Load the first of FILES that FOLDER has; with "", that the loader finds. */
static bool load_from(const char *folder, const char *const *files)
{
    for (; *files; files++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", *files);
        if (dlopen(path, RTLD_LAZY | RTLD_GLOBAL))
            return true;
    }
    return false;
}

/* Look where the program itself would have: its RUNPATH, which mpicc sets, does not apply to our
 * dlopen. The system's folders come last, after our own RUNPATH. */
static bool load_for_program(const char *const *files)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo sizes, *search = NULL;
    bool loaded = false;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) == 0 && (search = malloc(sizes.dls_size))) {
        *search = sizes;
        dlinfo(program, RTLD_DI_SERINFO, search);
        const Dl_serpath *folder = search->dls_serpath, *end = folder + sizes.dls_cnt;
        for (; !loaded && folder < end && strncmp(folder->dls_name, "/lib", 4) != 0; folder++)
            loaded = load_from(folder->dls_name, files);
    }
    free(search);
    return loaded || load_from("", files);
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define OPEN_MPI_FILES FILES("libmpi.so.40")
#define MPICH_FILES FILES("libmpich.so.12", "libmpi.so.12", "libmpi.so.0")

/* Given -lrankwise-mpi, the linker leaves out a library whose every used function we define.
 * A C program for Open MPI names that library's globals, unless it only starts and ends MPI. */
static void load_left_out_libraries(const char *name)
{
    bool seems_open_mpi = &mpi_fortran_bottom_ || (!&mpipriv1_ && getenv("OMPI_COMM_WORLD_RANK"));
    if (!host_symbol(ANY_MPI_MARK) && (seems_open_mpi || !load_for_program(MPICH_FILES)))
        load_for_program(OPEN_MPI_FILES);
    if (*name != 'm')
        return;
    if (host_symbol(OPEN_MPI_MARK))
        load_for_program(strstr(name, "_f08") ? FILES("libmpi_usempif08.so.40")
                                              : FILES("libmpi_mpifh.so.40"));
    else
        load_for_program(FILES("libmpichfort.so.12", "libmpifort.so.12", "libmpifort.so.0"));
}

void *host_function(const char *name)
{
    void *found = host_symbol(name);
    if (!found) {
        load_left_out_libraries(name);
        found = host_symbol(name);
    }
    if (!found) {
        recorder_warn("no MPI library is loaded that defines", name);
        _exit(127);
    }
    return found;
}

/* The program may have its own copy of a library's variable, which is then the one in use. */
static void *find_global(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    return found ? found : host_symbol(name);
}

bool host_is_wrapped_ahead(const char *name)
{
    return !is_ours(find_global(name));
}

static bool open_mpi_library(void)
{
    Dl_info info;
    const void *mark = mpi_library ? NULL : host_symbol(ANY_MPI_MARK);
    if (mark && dladdr(mark, &info))
        mpi_library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return mpi_library;
}

static bool is_missing(const char *name)
{
    return strncmp(name + (*name == 'P'), "MPI_", strlen("MPI_")) == 0 &&
           !dlsym(mpi_library, name) && !dlsym(RTLD_NEXT, name);
}

void host_withdraw_missing(void)
{
    if (open_mpi_library())
        imports_withdraw(is_missing);
    dlerror();
}

static const struct abi *recognise_abi(void)
{
    /* MPI 5 has this in every ABI. It may be called before MPI_Init, and gives -1 in the others. */
    int (*get_version)(int *, int *) = dlsym(mpi_library, "PMPI_Abi_get_version");
    int major = -1, minor;
    if (get_version)
        get_version(&major, &minor);
    if (major > 0)
        return major == 1 ? &abi_descriptions[ABI_STANDARD] : NULL;
    if (host.is_open_mpi)
        return &abi_descriptions[ABI_OPEN_MPI];
    return dlsym(mpi_library, MPICH_MARK) ? &abi_descriptions[ABI_MPICH] : NULL;
}

static bool describe_host(void)
{
    host.is_open_mpi = dlsym(mpi_library, OPEN_MPI_MARK);
    const struct abi *known = recognise_abi();
    if (!known)
        return false;
    abi = *known;
    bool whole = true;
#define X(Name, ...) whole = whole && (host.Name = find_in_mpi("PMPI_" #Name));
    HOST_FUNCTIONS(X)
#undef X
#define X(name, in_header, global) whole = whole && (abi.name = (mpi_handle)find_global(#global));
    if (abi.kind == ABI_OPEN_MPI) {
        ABI_HANDLES(X)
    }
#undef X
    return whole;
}

bool host_open(void)
{
    bool usable = open_mpi_library() && describe_host();
    dlerror();
    return usable;
}
