#include "runtime/mpi/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define OUR_MARK OPEN_MPI_MARK
#define OTHER_MARK MPICH_MARK
#define OTHER_FAMILY "is of the MPICH family, but this library is for Open MPI"
#define OTHER_LIBRARY "librankwise-mpi-mpich.so"
#define SONAMES "libmpi.so.40", "libmpi_mpifh.so.40", "libmpi_usempif08.so.40"
/* Open MPI's handles are the addresses of its globals, which the program may have moved. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)find_global(#name))
#else
#define OUR_MARK MPICH_MARK
#define OTHER_MARK OPEN_MPI_MARK
#define OTHER_FAMILY "is Open MPI, but this library is for the MPICH family"
#define OTHER_LIBRARY "librankwise-mpi-openmpi.so"
#define SONAMES "libmpich.so.12", "libmpi.so.12", "libmpichfort.so.12", "libmpifort.so.12"
#endif

#define OPEN_MPI_MARK "ompi_mpi_comm_world"
#define MPICH_MARK "MPIR_Dup_fn"

struct host host;

/* Python loads MPI privately, where RTLD_NEXT does not look. */
static void *find_in_private_library(const char *name)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        if (strncmp(basename(object->l_name), "libmpi", strlen("libmpi")) != 0)
            continue;
        void *library = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
        void *found = library ? dlsym(library, name) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

void *host_symbol(const char *name)
{
    int saved = errno;
    recorder_inside++;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found && !(found = find_in_private_library(name)))
        dlerror();
    recorder_inside--;
    errno = saved;
    return found;
}

void *host_function(const char *name)
{
    /* The linker leaves MPI out of a program that calls only functions that we define. */
    static const char *const sonames[] = {SONAMES};
    void *found = host_symbol(name);
    for (size_t i = 0; !found && i < sizeof sonames / sizeof *sonames; i++)
        if (dlopen(sonames[i], RTLD_LAZY | RTLD_GLOBAL))
            found = host_symbol(name);
    if (!found) {
        recorder_warn("no MPI library is loaded that defines", name);
        _exit(127);
    }
    return found;
}

static void *find_global(const char *name)
{
    void *found = dlsym(RTLD_DEFAULT, name);
    return found ? found : host_symbol(name);
}

static const void *library_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fbase : NULL;
}

bool host_is_wrapped_ahead(const char *name)
{
    return library_of(find_global(name)) != library_of(&host);
}

static bool defines_mpi_and(const char *mark)
{
    const void *library = library_of(host_symbol("PMPI_Type_size_x"));
    return library && library == library_of(host_symbol(mark));
}

const char *host_open(void)
{
    if (defines_mpi_and(OTHER_MARK))
        return "the program's MPI " OTHER_FAMILY "; use " OTHER_LIBRARY
               ", which `make MPICC=...` builds, given the program's mpicc";
    bool usable = defines_mpi_and(OUR_MARK);
#define X(Name) usable = usable && (host.Name = (__typeof__(host.Name))host_symbol("PMPI_" #Name));
    HOST_FUNCTIONS(X)
#undef X
    if (!usable)
        return "the program's MPI is not a shared MPI 3 library of the Open MPI or MPICH family";
    host.world = MPI_COMM_WORLD;
    host.self = MPI_COMM_SELF;
    host.no_comm = MPI_COMM_NULL;
    host.no_request = MPI_REQUEST_NULL;
    host.byte = MPI_BYTE;
    host.no_op = MPI_NO_OP;
    host.fatal = MPI_ERRORS_ARE_FATAL;
    return NULL;
}
