/* records_io.h: file I/O. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_IO_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_IO_H

#include <stdint.h>

enum { IO_SIZE_CLASSES = 8 }; /* under 64 B, under 512 B, ... each 8 times the last; the rest */

struct io_totals {
    uint64_t calls, bytes, ticks;
    uint64_t buffered;               /* those of the calls that were to stdio, not to the kernel */
    uint64_t sizes[IO_SIZE_CLASSES]; /* calls */
};

/* A regular file. One path can have two records: the first thread's, and all the others'. */
struct file_record {
    uint32_t path; /* text, absolute; 0 for all files that the table had no room for */
    uint32_t opens;
    uint64_t other_ticks;  /* opening, closing and syncing */
    uint64_t in_mpi_ticks; /* the part of all this file's time that an MPI call counts too */
    uint64_t busy;         /* calls on it that are in progress now */
    uint64_t entered;      /* when the latest of those began */
    struct io_totals read, written;
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(file, 30, 4096)
#endif
