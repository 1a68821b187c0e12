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

/* Where a file's reads, or its writes, went. Only the first thread's are followed. */
struct io_pattern {
    uint32_t runs;     /* of bytes that follow each other in the file */
    uint32_t strides;  /* those that began after the same gap as the one before */
    uint32_t callpath; /* of one of the calls, chosen by time */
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
    struct io_pattern reading, writing;
    uint64_t read_from, read_to; /* the offsets that all reads lie between */
    uint64_t independent_ticks;  /* reading and writing, in MPI-IO calls that are not collective */
    uint32_t seeks, syncs, renames;
    uint32_t other_callpath;
};

/* The calls that use a name and open nothing: stat, mkdir, unlink, an open that fails. */
struct file_names_record {
    uint64_t calls, ticks;
    uint32_t callpath, padding;
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(file, 30, 4096)
RECORDED_TABLE(file_names, KIND_FROM_NAME, 1)
#endif
