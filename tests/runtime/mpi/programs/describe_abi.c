/* Compares runtime/mpi/abi.h with this MPI's own header, and prints which ABI it is.
 * Prototypes are checked by compiling it with -Werror, with and without -DLARGE_COUNTS. */
#include <mpi.h>

#define ABI_HANDLE(Kind) MPI_##Kind
#define ABI_HANDLE_ARRAY(Kind) MPI_##Kind
#define ABI_INTEGER(Kind) MPI_##Kind
#define ABI_FILE MPI_File
#define ABI_STATUS MPI_Status
#if MPI_VERSION < 4
#define SINCE_4 DROP
#endif

#include "runtime/mpi/host.h"

#include <assert.h>
#include <stddef.h>
#include <stdio.h>

/* A wrapper may take a count in a wider type than MPI does, but never a narrower one. */
#pragma GCC diagnostic error "-Wconversion"
#define CHECK_ROW(Name, parameters)                                                                \
    __attribute__((unused)) static int check_##Name(TYPED parameters)                              \
    {                                                                                              \
        return PMPI_##Name parameters;                                                             \
    }
#ifdef LARGE_COUNTS
#define CALL(Name, name, forms, kind, traits, parameters, ...)                                     \
    IF_LARGE(forms, CHECK_ROW(Name##_c, parameters))
#else
#define CALL(Name, name, forms, kind, traits, parameters, ...)                                     \
    IF_PLAIN(forms, CHECK_ROW(Name, parameters))
#endif
#include "rundir/records/mpi_calls.def"
#pragma GCC diagnostic ignored "-Wconversion"

#define X(Name, ...) .Name = PMPI_##Name,
__attribute__((unused)) static const struct host checked = {HOST_FUNCTIONS(X)};
#undef X

#if defined MPI_ABI_VERSION && MPI_ABI_VERSION > 0
#define KIND ABI_STANDARD
#elif defined OPEN_MPI
#define KIND ABI_OPEN_MPI
#else
#define KIND ABI_MPICH
#endif

static void check_constants(void)
{
#if defined OPEN_MPI && !(defined MPI_ABI_VERSION && MPI_ABI_VERSION > 0)
#define X(name, in_header, global) assert((void *)&global == in_header);
#else
#define X(name, in_header, global) assert(abi.name == (mpi_handle)in_header);
#endif
    ABI_HANDLES(X)
#undef X
#define X(type, name, in_header) assert(abi.name == (type)in_header);
    ABI_CONSTANTS(X)
#undef X
    assert(abi.no_status == (intptr_t)MPI_STATUSES_IGNORE);
    assert(ABI_SUCCESS == MPI_SUCCESS);
    assert(ABI_UNDEFINED == MPI_UNDEFINED);
    assert(ABI_ERROR_STRING >= MPI_MAX_ERROR_STRING && ABI_OBJECT_NAME >= MPI_MAX_OBJECT_NAME);
}

static void check_sizes(void)
{
    size_t handle = KIND == ABI_MPICH ? sizeof(int) : sizeof(mpi_handle);
    size_t sizes[] = {sizeof(MPI_Comm),  sizeof(MPI_Datatype), sizeof(MPI_Errhandler),
                      sizeof(MPI_Group), sizeof(MPI_Message),  sizeof(MPI_Op),
                      sizeof(MPI_Win),   sizeof(MPI_Request)};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        assert(sizes[i] == handle);
    assert(sizeof(MPI_File) == sizeof(mpi_file));
    assert(sizeof(MPI_Count) == 8);
    assert(sizeof(MPI_Aint) == 8);
    assert(sizeof(MPI_Offset) == 8);
    assert(sizeof(MPI_Status) == abi.status_size);
    assert(abi.status_size <= sizeof(struct status_space));
}

static void check_status(MPI_Count bytes, int cancelled)
{
    MPI_Status status = {.MPI_SOURCE = 11, .MPI_TAG = 12};
    if (KIND == ABI_STANDARD) {
        assert(offsetof(MPI_Status, MPI_SOURCE) == offsetof(struct standard_status, source));
        assert(offsetof(MPI_Status, MPI_TAG) == offsetof(struct standard_status, tag));
        return;
    }
    MPI_Status_set_elements_x(&status, MPI_BYTE, bytes);
    MPI_Status_set_cancelled(&status, cancelled);
    struct arrival read = abi_read_status(abi.kind, (const struct mpi_status *)&status);
    assert(read.source == 11 && read.tag == 12);
    assert(read.bytes == (uint64_t)bytes && read.cancelled == cancelled);
}

int main(void)
{
    abi = abi_descriptions[KIND];
    assert(abi.kind == KIND);
    check_constants();
    check_sizes();
    MPI_Init(NULL, NULL);
    check_status(13, true);
    check_status(0x30000000bLL, false);
    puts((const char *[]){"openmpi", "mpich", "standard"}[KIND]);
    return MPI_Finalize();
}
