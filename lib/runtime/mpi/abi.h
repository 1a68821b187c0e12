/* abi.h: MPI's binary interfaces: Open MPI's, MPICH's and the MPI 5 standard one.
 *
 * The wrappers are built with no mpi.h, and read from a `struct abi` whatever differs between
 * them. tests/runtime/mpi/programs/describe_abi.c checks these facts against real headers. */
#ifndef RANKWISE_RUNTIME_MPI_ABI_H
#define RANKWISE_RUNTIME_MPI_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A handle is a pointer, or in MPICH an int. An int that was passed as an argument may have junk
 * in its upper half, which MPI ignores and abi_handle removes. */
typedef uintptr_t mpi_handle;
/* Files are pointers in all three. */
typedef struct mpi_file *mpi_file;
/* Their sizes differ, so these are read only through the functions below. */
struct mpi_handles;
struct mpi_status;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an int handle is a word's first half");

/* Room for a status of any ABI. */
struct status_space {
    uint64_t words[4];
};

/* The same in all three, or the largest. */
enum { ABI_SUCCESS = 0, ABI_UNDEFINED = -32766, ABI_ERROR_STRING = 512, ABI_OBJECT_NAME = 128 };

/* X(our name, mpi.h's name, the global that it points to in Open MPI) */
#define ABI_HANDLES(X)                                                                             \
    X(world, MPI_COMM_WORLD, ompi_mpi_comm_world)                                                  \
    X(self, MPI_COMM_SELF, ompi_mpi_comm_self)                                                     \
    X(no_comm, MPI_COMM_NULL, ompi_mpi_comm_null)                                                  \
    X(no_request, MPI_REQUEST_NULL, ompi_request_null)                                             \
    X(byte, MPI_BYTE, ompi_mpi_byte)                                                               \
    X(no_op, MPI_NO_OP, ompi_mpi_op_no_op)                                                         \
    X(no_group, MPI_GROUP_NULL, ompi_mpi_group_null)                                               \
    X(op_sum, MPI_SUM, ompi_mpi_op_sum)                                                            \
    X(op_max, MPI_MAX, ompi_mpi_op_max)                                                            \
    X(op_min, MPI_MIN, ompi_mpi_op_min)                                                            \
    X(op_prod, MPI_PROD, ompi_mpi_op_prod)                                                         \
    X(op_land, MPI_LAND, ompi_mpi_op_land)                                                         \
    X(op_band, MPI_BAND, ompi_mpi_op_band)                                                         \
    X(op_lor, MPI_LOR, ompi_mpi_op_lor)                                                            \
    X(op_bor, MPI_BOR, ompi_mpi_op_bor)                                                            \
    X(op_lxor, MPI_LXOR, ompi_mpi_op_lxor)                                                         \
    X(op_bxor, MPI_BXOR, ompi_mpi_op_bxor)                                                         \
    X(op_minloc, MPI_MINLOC, ompi_mpi_op_minloc)                                                   \
    X(op_maxloc, MPI_MAXLOC, ompi_mpi_op_maxloc)                                                   \
    X(fatal, MPI_ERRORS_ARE_FATAL, ompi_mpi_errors_are_fatal)

/* X(type, our name, mpi.h's name) */
#define ABI_CONSTANTS(X)                                                                           \
    X(intptr_t, in_place, MPI_IN_PLACE)                                                            \
    X(intptr_t, no_status, MPI_STATUS_IGNORE)                                                      \
    X(int, any_source, MPI_ANY_SOURCE)                                                             \
    X(int, any_tag, MPI_ANY_TAG)                                                                   \
    X(int, proc_null, MPI_PROC_NULL)                                                               \
    X(int, root, MPI_ROOT)                                                                         \
    X(int, cart, MPI_CART)                                                                         \
    X(int, graph, MPI_GRAPH)                                                                       \
    X(int, dist_graph, MPI_DIST_GRAPH)                                                             \
    X(int, thread_multiple, MPI_THREAD_MULTIPLE)                                                   \
    X(int, lock_exclusive, MPI_LOCK_EXCLUSIVE)                                                     \
    X(int, mode_noprecede, MPI_MODE_NOPRECEDE)                                                     \
    X(int, mode_nosucceed, MPI_MODE_NOSUCCEED)                                                     \
    X(int, error_truncate, MPI_ERR_TRUNCATE)                                                       \
    X(int, error_in_status, MPI_ERR_IN_STATUS)                                                     \
    X(int, combiner_contiguous, MPI_COMBINER_CONTIGUOUS)                                           \
    X(int, combiner_hvector, MPI_COMBINER_HVECTOR)                                                 \
    X(int, combiner_struct, MPI_COMBINER_STRUCT)                                                   \
    X(int, mode_nocheck, MPI_MODE_NOCHECK)

enum abi_kind { ABI_OPEN_MPI, ABI_MPICH, ABI_STANDARD, ABI_COUNT };

struct abi {
    enum abi_kind kind;
    uint32_t status_size;
#define X(name, ...) mpi_handle name;
    ABI_HANDLES(X)
#undef X
#define X(type, name, ...) type name;
    ABI_CONSTANTS(X)
#undef X
};

/* Open MPI's handles are left 0, since they are addresses. */
extern const struct abi abi_descriptions[ABI_COUNT];
/* The program's, from host_open on. */
extern struct abi abi;

static inline mpi_handle abi_handle(mpi_handle argument)
{
    return abi.kind == ABI_MPICH ? (uint32_t)argument : argument;
}

/* The functions that take a KIND are for a loop that is compiled once for each. It is abi.kind. */
static inline const void *abi_handle_address(enum abi_kind kind, const struct mpi_handles *handles,
                                             int64_t index)
{
    return (const char *)handles +
           index * (kind == ABI_MPICH ? sizeof(uint32_t) : sizeof(mpi_handle));
}

static inline mpi_handle abi_handle_in(enum abi_kind kind, const struct mpi_handles *handles,
                                       int64_t index)
{
    if (kind == ABI_MPICH)
        return ((const uint32_t *)handles)[index];
    return ((const mpi_handle *)handles)[index];
}

static inline mpi_handle abi_handle_at(const struct mpi_handles *handles, int64_t index)
{
    return abi_handle_in(abi.kind, handles, index);
}

/* A variable of ours, as an array of one. Set it to 0 before MPI is to fill it in. */
static inline struct mpi_handles *abi_handles(mpi_handle *handle)
{
    return (struct mpi_handles *)handle;
}

struct open_mpi_status {
    int source, tag, error, cancelled;
    uint64_t bytes;
};

struct mpich_status {
    uint32_t bytes_low, bytes_high_and_cancelled;
    int source, tag, error;
};

struct standard_status {
    int source, tag, error, internal[5];
};

static inline const struct mpi_status *abi_status_at(const struct mpi_status *statuses, int index)
{
    return (const struct mpi_status *)((const char *)statuses + (uint64_t)index * abi.status_size);
}

/* What a status says. */
struct arrival {
    int source, tag;
    uint64_t bytes;
    bool cancelled;
};

/* Not for the standard ABI, which leaves the size and the flag to each library. */
static inline struct arrival abi_read_status(enum abi_kind kind, const struct mpi_status *status)
{
    if (kind == ABI_OPEN_MPI) {
        const struct open_mpi_status *s = (const struct open_mpi_status *)status;
        return (struct arrival){s->source, s->tag, s->bytes, s->cancelled};
    }
    const struct mpich_status *s = (const struct mpich_status *)status;
    uint64_t bytes = (uint64_t)(s->bytes_high_and_cancelled >> 1) << 32 | s->bytes_low;
    return (struct arrival){s->source, s->tag, bytes, s->bytes_high_and_cancelled & 1};
}

#pragma GCC visibility pop

#endif
