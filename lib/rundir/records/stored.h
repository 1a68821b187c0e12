/* stored.h: a .prof file, which holds one or more ranks of one run. Signal-safe.
 *
 *   file  := stored_header, rank..., stored_trailer
 *   rank  := stored_rank, table...                      empty tables are left out
 *   table := stored_table, its records, zeros up to a multiple of 8 bytes
 *
 * Numbers are little-endian. */
#ifndef RANKWISE_RUNDIR_RECORDS_STORED_H
#define RANKWISE_RUNDIR_RECORDS_STORED_H

#include "rundir/folder/run.h"
#include "rundir/records/view.h"

#define STORED_MAGIC "RANKWISE"
#define STORED_END "COMPLETE"
enum { STORED_VERSION = 1 };

struct stored_header {
    char magic[8];
    uint32_t version, rank_count;
    int64_t start_unix_ns; /* of its first rank */
    char run[RUN_NAME_SIZE];
};

struct stored_rank {
    uint32_t table_count, padding;
    struct rank_record rank;
};

struct stored_table {
    uint32_t kind, record_size, count, dropped;
};

struct stored_trailer {
    char magic[8];
};

/* Write the COUNT segments, as of now, to the open file FD. Returns -1 with errno on failure. */
int stored_write(int fd, const char *run, struct segment *const *segments, uint32_t count);

enum save_mode {
    SAVE_QUICKLY,
    SAVE_DURABLY, /* on the disk before it replaces the last save, in case the node then dies */
};

/* Save as OUT/RUN/PART.prof, replacing the last save in one step, and link it as
 * OUT/RUN.PART.prof. RUN must have been opened. Returns -1 with errno on failure. */
int stored_save(const struct run *run, const char *part, struct segment *const *segments,
                uint32_t count, enum save_mode mode);

/* Reading from memory, which must be aligned to 8 bytes. */
struct stored_reader {
    struct stored_header header;
    const char *next, *end;
    uint32_t ranks_left;
};

/* Each returns NULL, or what is wrong with the file. The first needs no more than the header. */
const char *stored_read_header(struct stored_header *header, const void *bytes, size_t size);
const char *stored_begin(struct stored_reader *reader, const void *bytes, size_t size);
/* Call while ranks_left is above 0. VIEW borrows from the bytes. */
const char *stored_next(struct stored_reader *reader, struct view *view);

#endif
