/* stored.h: a .prof file, which holds one or more ranks of one run. Writing is signal-safe.
 *
 *   file  := stored_opening twice, rank..., stored_trailer
 *   rank  := stored_rank, body, the body's checksum
 *   body  := rank_record, table...                      empty tables are left out
 *   table := stored_table, its records
 *
 * Zeros fill each record or run of records up to a multiple of 8 bytes. Damage costs only the rank
 * that it lies in: the next one is found by its mark, and the opening has a spare.
 *
 * Version 1, of 0.1.0 and 0.2.0, has no checksums:
 *
 *   file  := stored_header, rank..., stored_trailer
 *   rank  := 32 bits that count its tables, 32 zero bits, 240 bytes of rank_record, table...
 *
 * Numbers are little-endian. */
#ifndef RANKWISE_RUNDIR_RECORDS_STORED_H
#define RANKWISE_RUNDIR_RECORDS_STORED_H

#include "rundir/folder/run.h"
#include "rundir/records/view.h"

#define STORED_MAGIC "RANKWISE"
#define STORED_END "COMPLETE"
#define STORED_RANK_MARK "RANKDATA"
enum { STORED_VERSION = 2 };

struct stored_header {
    char magic[8];
    uint32_t version, rank_count;
    int64_t start_unix_ns; /* of its first rank */
    char run[RUN_NAME_SIZE];
};

struct stored_opening {
    struct stored_header header;
    int32_t first_rank, padding;
    uint64_t checksum; /* of the above */
};

struct stored_rank {
    char mark[8];
    uint64_t body_size;
    int32_t rank, ranks;
    uint32_t rank_record_size, table_count;
    uint64_t checksum; /* of the above */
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
 * OUT/RUN.PART.prof. RUN must have been opened; see run_follow for ENOENT and ENOTDIR. Returns -1
 * with errno on failure. */
int stored_save(const struct run *run, const char *part, struct segment *const *segments,
                uint32_t count, enum save_mode mode);

/* Reading from memory, which must be aligned to 8 bytes. */
struct stored_reader {
    struct stored_header header;
    const char *next, *end;
    uint32_t ranks_left;
    int32_t rank, ranks; /* what the last stored_next came to, or -1 and 0 if that is not known */
    uint32_t kinds[TABLE_COUNT];
    void *resized[TABLE_COUNT]; /* copies of records that another release stored in another size */
};

/* Each returns NULL, or what is wrong with the file. */

/* It needs only the first STORED_OPENING_BYTES of the file. */
enum { STORED_OPENING_BYTES = 2 * sizeof(struct stored_opening) };
const char *stored_read_opening(struct stored_opening *opening, const void *bytes, size_t size);

/* Call stored_end afterwards, whatever the result. */
const char *stored_begin(struct stored_reader *reader, const void *bytes, size_t size);
/* Call while ranks_left is above 0. VIEW borrows from the bytes, and lasts until the next call.
 * After STORED_RANK_DAMAGED the other ranks can still be read; any other problem is final. */
const char *stored_next(struct stored_reader *reader, struct view *view);
extern const char STORED_RANK_DAMAGED[];
void stored_end(struct stored_reader *reader);

#endif
