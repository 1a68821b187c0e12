/* mpi_calls.h: the MPI calls that are recorded, and what sort of call each is. Needs no MPI. */
#ifndef RANKWISE_RUNDIR_RECORDS_MPI_CALLS_H
#define RANKWISE_RUNDIR_RECORDS_MPI_CALLS_H

#include <stdint.h>

/* CALL_Send and so on. These ids are stored. */
enum mpi_call {
    CALL_NONE,
#define CALL(Name, ...) CALL_##Name,
#include "rundir/records/mpi_calls.def"
#undef CALL
    CALL_COUNT
};

enum mpi_kind {
    KIND_UNKNOWN,
    KIND_LIFECYCLE, /* Init, Finalize, Abort */
    KIND_SEND,
    KIND_RECEIVE,
    KIND_SENDRECV,
    KIND_PROBE,
    KIND_WAIT,
    KIND_TEST,
    KIND_REQUEST,      /* starts, cancels or frees requests */
    KIND_COLLECTIVE,   /* Barrier, and those that move data */
    KIND_COMMUNICATOR, /* makes or frees one */
    KIND_ONE_SIDED,    /* moves data through a window */
    KIND_WINDOW,       /* makes, frees or synchronises one */
    KIND_FILE,         /* bytes written count as sent, and bytes read as received */
};

enum mpi_trait {
    IS_COLLECTIVE = 1 << 0,  /* all members call it, in the same order: it has a sequence number */
    IS_ROOTED = 1 << 1,      /* its peer is the root */
    IS_NEIGHBOURLY = 1 << 2, /* needs only its neighbours in the topology */
    IS_NONBLOCKING = 1 << 3, /* returns a request */
    IS_PERSISTENT = 1 << 4,  /* returns a request for MPI_Start, which counts the bytes */
    IS_POLL = 1 << 5,        /* returns at once, whether or not it found anything */
    IS_ANY = 1 << 6,         /* one of its requests is enough */
    IS_SYNCHRONOUS = 1 << 7, /* a send that is never buffered */
    IS_UNCOUNTED = 1 << 8,   /* watched for its effect, and in no mpi_record */
};

struct mpi_call_info {
    const char *name; /* "MPI_Send" */
    enum mpi_kind kind;
    uint32_t traits;
};

/* Never NULL: 0, and an id from a later release, give "MPI_(unknown)". Signal-safe. */
const struct mpi_call_info *mpi_call_info(uint32_t call);

#endif
