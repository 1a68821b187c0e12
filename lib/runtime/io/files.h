/* files.h: counting I/O by file. Only regular files that are the program's own count.
 * Signal-safe, since read and write are, and errno is kept. */
#ifndef RANKWISE_RUNTIME_IO_FILES_H
#define RANKWISE_RUNTIME_IO_FILES_H

#include "common/sigsafe/clock.h"
#include "runtime/core/recorder.h"

#include <sys/types.h>

#pragma GCC visibility push(hidden)

enum { DESCRIPTORS = 1 << 20, FILES = 4096, FILE_UNKNOWN = 0, FILE_IGNORED = UINT16_MAX };

/* recorder_segment, or NULL while files are not recorded. */
extern struct segment *files_segment;
extern uint16_t files_by_descriptor[DESCRIPTORS];
/* By id, the one thread that writes the record, named by its `recorder_inside`; NULL for any. */
extern const int *file_owners[FILES + 1];

/* A struct file_use that has to pass through memory makes putc several times as slow. */
#define FILE_INLINE static inline __attribute__((always_inline))

enum file_work { WORK_READING, WORK_WRITING, WORK_OTHER, FILE_WORKS };

/* Where a file's first thread is in it. Two descriptors of one file count as one. */
struct file_cursor {
    uint64_t position;
    uint64_t ends[2];         /* of the last read and write; NO_END if there was none */
    uint64_t gaps[2];         /* before their runs */
    uint64_t due[FILE_WORKS]; /* the time spent at which to take the next stack */
};
#define NO_END UINT64_MAX
extern struct file_cursor file_cursors[FILES + 1]; /* by id */

/* One call on one file. */
struct file_use {
    struct file_record *record; /* NULL if the call is not counted */
    uint16_t id;
    bool shared;    /* with other threads */
    uint64_t began; /* 0 if it is not timed */
    uint64_t at;    /* 1 + the offset that the call names, or 0 */
};

/* The id of the record for this thread, where that is not simply the descriptor's; or 0. */
uint32_t files_find(int fd);

FILE_INLINE struct file_use file_use(int fd)
{
    uint32_t id = (unsigned)fd < DESCRIPTORS ? files_by_descriptor[fd] : FILE_IGNORED;
    struct segment *segment = files_segment;
    if (id == FILE_IGNORED || !segment || recorder_inside ||
        (UNLIKELY(file_owners[id] != &recorder_inside) && !(id = files_find(fd))))
        return (struct file_use){0};
    return (struct file_use){SEGMENT_RECORDS(segment, file) + id - 1, id, !file_owners[id], 0, 0};
}

static inline void file_add(const struct file_use *use, uint64_t *counter, uint64_t amount)
{
    if (UNLIKELY(use->shared))
        __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
    else
        *counter += amount;
}

FILE_INLINE struct file_use file_timed(struct file_use use)
{
    if (use.record) {
        use.record->entered = use.began = clock_ticks();
        file_add(&use, &use.record->busy, 1);
    }
    return use;
}

/* An OFFSET of -1 stands for the file's position, as in preadv2. */
static inline struct file_use file_at(struct file_use use, int64_t offset)
{
    use.at = (uint64_t)offset + 1;
    return use;
}

/* End a timed use, adding its time to *TICKS. */
void file_stop(struct file_use use, uint64_t *ticks);

enum transfer { READ = 0, WRITE = 1, BUFFERED = 2 };

/* TICKS have been spent on that WORK, which is past *DUE: perhaps put this stack in *CALLPATH. */
void file_note_caller(enum file_work work, uint64_t ticks, uint64_t *due, uint32_t *callpath);
/* A read or write at the offset AT does not go on from the last. */
void file_begin_run(uint16_t id, enum file_work work, uint64_t at);

FILE_INLINE void file_follow(const struct file_use *use, enum file_work work, uint64_t bytes)
{
    struct file_cursor *cursor = &file_cursors[use->id];
    uint64_t at = use->at ? use->at - 1 : cursor->position, end = at + bytes;
    if (UNLIKELY(at != cursor->ends[work]))
        file_begin_run(use->id, work, at);
    cursor->ends[work] = end;
    if (!use->at)
        cursor->position = end;
    if (work == WORK_READING && end > use->record->read_to)
        use->record->read_to = end;
}

/* End a use that moved BYTES, or failed if that is negative. */
FILE_INLINE void file_moved(struct file_use use, enum transfer how, int64_t bytes)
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
    enum file_work work = how & WRITE ? WORK_WRITING : WORK_READING;
    if (bytes && !use.shared)
        file_follow(&use, work, bytes);
    uint64_t *due = &file_cursors[use.id].due[work];
    if (UNLIKELY(totals->ticks >= *due))
        file_note_caller(work, totals->ticks, due,
                         how & WRITE ? &use.record->writing.callpath
                                     : &use.record->reading.callpath);
}

/* End a use that moved nothing, such as a close. */
void file_tended(struct file_use use);

static inline struct file_use file_syncing(struct file_use use)
{
    if (use.record)
        __atomic_fetch_add(&use.record->syncs, 1, __ATOMIC_RELAXED);
    return file_timed(use);
}

/* The program has moved to POSITION, or failed to if that is negative. */
static inline void file_sought(struct file_use use, int64_t position)
{
    if (!use.record || position < 0)
        return;
    __atomic_fetch_add(&use.record->seeks, 1, __ATOMIC_RELAXED);
    if (!use.shared)
        file_cursors[use.id].position = position;
}

/* Files are recorded, and this thread is at work for the program, not for MPI or for us. */
bool files_are_the_programs(void);
/* A call that began at BEGAN has used a name, and opened nothing. */
void files_name_used(uint64_t began);
/* Such a call has renamed something. The names are relative to descriptors, as in renameat. */
void files_renamed(int from_at, const char *from, int to_at, const char *to, uint64_t began);

/* For that: whether the absolute path FROM had records, whose figures now count for TO. */
bool files_move(const char *from, const char *to, uint64_t began);
void file_record_move(struct file_record *to, struct file_record *from);
/* As readlink, of FD. */
ssize_t files_path_of(int fd, char *path, size_t size);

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
