/* files.h: counting I/O by file. Only regular files that are the program's own count.
 * Signal-safe, since read and write are, and errno is kept. */
#ifndef RANKWISE_RUNTIME_IO_FILES_H
#define RANKWISE_RUNTIME_IO_FILES_H

#include "common/sigsafe/clock.h"
#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

enum { DESCRIPTORS = 1 << 20, FILES = 4096, FILE_UNKNOWN = 0, FILE_IGNORED = UINT16_MAX };

/* recorder_segment, or NULL while files are not recorded. */
extern struct segment *files_segment;
extern uint16_t files_by_descriptor[DESCRIPTORS];
/* By id, the one thread that writes the record, named by its `recorder_inside`; NULL for any. */
extern const int *file_owners[FILES + 1];

/* One call on one file. */
struct file_use {
    struct file_record *record; /* NULL if the call is not counted */
    bool shared;                /* with other threads */
    uint64_t began;             /* 0 if it is not timed */
};

/* The id of the record for this thread, where that is not simply the descriptor's; or 0. */
uint32_t files_find(int fd);

static inline struct file_use file_use(int fd)
{
    uint32_t id = (unsigned)fd < DESCRIPTORS ? files_by_descriptor[fd] : FILE_IGNORED;
    struct segment *segment = files_segment;
    if (id == FILE_IGNORED || !segment || recorder_inside ||
        (UNLIKELY(file_owners[id] != &recorder_inside) && !(id = files_find(fd))))
        return (struct file_use){0};
    return (struct file_use){SEGMENT_RECORDS(segment, file) + id - 1, !file_owners[id], 0};
}

static inline void file_add(const struct file_use *use, uint64_t *counter, uint64_t amount)
{
    if (UNLIKELY(use->shared))
        __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
    else
        *counter += amount;
}

static inline struct file_use file_timed(struct file_use use)
{
    if (use.record) {
        use.record->entered = use.began = clock_ticks();
        file_add(&use, &use.record->busy, 1);
    }
    return use;
}

/* End a timed use, adding its time to *TICKS. */
void file_stop(struct file_use use, uint64_t *ticks);

enum transfer { READ = 0, WRITE = 1, BUFFERED = 2 };

/* End a use that moved BYTES, or failed if that is negative. */
static inline void file_moved(struct file_use use, enum transfer how, int64_t bytes)
{
    if (!use.record)
        return;
    struct io_totals *totals = how & WRITE ? &use.record->written : &use.record->read;
    if (use.began)
        file_stop(use, &totals->ticks);
    if (bytes < 0)
        return;
    unsigned octal_digits = (size_class(bytes) + 2) / 3;
    unsigned class = octal_digits > 2 ? octal_digits - 2 : 0;
    file_add(&use, &totals->calls, 1);
    file_add(&use, &totals->bytes, bytes);
    file_add(&use, &totals->sizes[class < IO_SIZE_CLASSES ? class : IO_SIZE_CLASSES - 1], 1);
    if (how & BUFFERED)
        file_add(&use, &totals->buffered, 1);
}

/* End a use that moved nothing, such as a sync. */
static inline void file_tended(struct file_use use)
{
    if (use.record)
        file_stop(use, &use.record->other_ticks);
}

/* A call that began at BEGAN has opened NAME as FD, or failed with -1. NAME may be NULL. */
void files_opened(int fd, const char *name, uint64_t began);
/* FD is about to be closed. Pass the result to file_tended. */
struct file_use files_closing(int fd);

/* FD is no longer what it was. */
static inline void files_forget(int fd)
{
    if ((unsigned)fd < DESCRIPTORS && files_by_descriptor[fd] != FILE_UNKNOWN)
        files_by_descriptor[fd] = FILE_UNKNOWN;
}

#pragma GCC visibility pop

#endif
