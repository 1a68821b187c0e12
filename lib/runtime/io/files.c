/* Which file a descriptor is. One that we did not see opened is looked up on its first use. */
#include "runtime/io/files.h"

#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/core/in_call.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Paths get half of the text table; zones and modules need the rest. */
enum { SLOTS = 2 * FILES, PATH_BYTES = 1 << 19 };

struct segment *files_segment;
uint16_t files_by_descriptor[DESCRIPTORS];
const int *file_owners[FILES + 1];
struct file_cursor file_cursors[FILES + 1];

/* Two threads may add one path at once. Readers add up records by path, so that needs no lock. */
static uint16_t slots[SLOTS];     /* ids, by path */
static uint16_t twins[FILES + 1]; /* by id, the record that the other threads share */
static uint16_t rest;             /* the record of all files that there was no room for */
static uint32_t path_bytes;

static struct file_record *record_of(uint32_t id)
{
    return SEGMENT_RECORDS(recorder_segment, file) + id - 1;
}

static void rewind_cursor(uint16_t id)
{
    struct file_cursor *cursor = &file_cursors[id];
    cursor->position = 0;
    cursor->ends[WORK_READING] = cursor->ends[WORK_WRITING] = NO_END;
}

static uint16_t add_record(uint32_t path, const int *owner)
{
    struct file_record *record = SEGMENT_ADD(recorder_segment, file);
    if (!record)
        return 0;
    uint16_t id = SEGMENT_ID(recorder_segment, file, record);
    record->path = path;
    file_owners[id] = owner;
    rewind_cursor(id);
    return id;
}

static uint16_t rest_id(void)
{
    return rest ? rest : (rest = add_record(0, NULL));
}

/* The last few records are kept for twins, and for `rest`. */
static bool has_room(uint32_t kept)
{
    return segment_count(recorder_segment, TABLE_file) + kept < FILES;
}

static uint16_t find_path(const char *path, bool may_add)
{
    enum { KEPT_FOR_TWINS = 256 };
    uint64_t at = hash_text(0, path);
    for (uint16_t id; (id = __atomic_load_n(&slots[at % SLOTS], __ATOMIC_ACQUIRE)); at++)
        if (strcmp(recorder_text(record_of(id)->path), path) == 0)
            return id;
    if (!may_add)
        return 0;
    if (!has_room(KEPT_FOR_TWINS) || path_bytes > PATH_BYTES)
        return rest_id();
    __atomic_fetch_add(&path_bytes, strlen(path) + 1, __ATOMIC_RELAXED);
    uint16_t id = add_record(segment_add_text(recorder_segment, path), &recorder_inside);
    if (id)
        __atomic_store_n(&slots[at % SLOTS], id, __ATOMIC_RELEASE);
    return id;
}

static bool is_on_a_disk(const char *path)
{
    static const char *const elsewhere[] = {"/proc/", "/sys/", "/memfd:"};
    for (size_t i = 0; i < sizeof elsewhere / sizeof *elsewhere; i++)
        if (strncmp(path, elsewhere[i], strlen(elsewhere[i])) == 0)
            return false;
    return *path == '/';
}

struct lookup {
    int fd;
    bool may_add;
    uint16_t id;
};

ssize_t files_path_of(int fd, char *path, size_t size)
{
    char link_bytes[32];
    struct safe_text link = safe_text_on(link_bytes, sizeof link_bytes);
    safe_put(&link, "/proc/self/fd/");
    safe_put_integer(&link, fd);
    return readlink(link.bytes, path, size);
}

/* Returns false if the path does not fit in SIZE bytes. */
static bool look_up(struct lookup *lookup, char *path, size_t size)
{
    ssize_t length = files_path_of(lookup->fd, path, size);
    if (length == (ssize_t)size)
        return false;
    path[length > 0 ? length : 0] = '\0';
    lookup->id = is_on_a_disk(path) ? find_path(path, lookup->may_add) : 0;
    return true;
}

static void look_up_long(void *lookup)
{
    char path[PATH_MAX];
    look_up(lookup, path, sizeof path);
}

/* The caller may be on a coroutine's small stack. */
static uint16_t find_regular(int fd, bool may_add)
{
    char path[256];
    struct lookup lookup = {fd, may_add, 0};
    if (!look_up(&lookup, path, sizeof path))
        recorder_on_own_stack(look_up_long, &lookup);
    return lookup.id;
}

static void identify(int fd, bool may_add)
{
    int saved = errno;
    struct stat info;
    /* A child of vfork shares our memory, but not our descriptors. */
    if (recorder_is_this_process() && fstat(fd, &info) == 0) {
        uint16_t id = S_ISREG(info.st_mode) ? find_regular(fd, may_add) : 0;
        files_by_descriptor[fd] = id ? id : FILE_IGNORED;
    }
    errno = saved;
}

static uint16_t twin_of(uint16_t id)
{
    enum { KEPT_FOR_REST = 16 };
    if (!twins[id])
        twins[id] = has_room(KEPT_FOR_REST) ? add_record(record_of(id)->path, NULL) : rest_id();
    return twins[id];
}

uint32_t files_find(int fd)
{
    if (files_by_descriptor[fd] == FILE_UNKNOWN && fd > STDERR_FILENO && !mpi_in_call() &&
        !recorder_in_helper)
        identify(fd, true);
    uint16_t id = files_by_descriptor[fd];
    if (id == FILE_UNKNOWN || id == FILE_IGNORED)
        return 0;
    return !file_owners[id] || file_owners[id] == &recorder_inside ? id : twin_of(id);
}

static void add_time(const struct file_use *use, uint64_t *counter)
{
    uint64_t now = clock_ticks(), ticks = now > use->began ? now - use->began : 0;
    file_add(use, counter, ticks);
    const struct mpi_in_call *in = mpi_in_call();
    if (!in)
        return;
    file_add(use, &use->record->in_mpi_ticks, ticks);
    const struct mpi_call_info *call = mpi_call_info(in->activity->current.call);
    if (counter != &use->record->other_ticks && call->kind == KIND_FILE &&
        !(call->traits & IS_COLLECTIVE))
        file_add(use, &use->record->independent_ticks, ticks);
}

static void note_other_caller(const struct file_use *use)
{
    uint64_t *due = &file_cursors[use->id].due[WORK_OTHER];
    if (use->record->other_ticks >= *due)
        file_note_caller(WORK_OTHER, use->record->other_ticks, due, &use->record->other_callpath);
}

void file_stop(struct file_use use, uint64_t *ticks)
{
    add_time(&use, ticks);
    file_add(&use, &use.record->busy, -1);
}

void file_tended(struct file_use use)
{
    if (!use.record)
        return;
    file_stop(use, &use.record->other_ticks);
    note_other_caller(&use);
}

void file_begin_run(uint16_t id, enum file_work work, uint64_t at)
{
    struct file_record *record = record_of(id);
    struct file_cursor *cursor = &file_cursors[id];
    struct io_pattern *pattern = work == WORK_WRITING ? &record->writing : &record->reading;
    if (work == WORK_READING && (!record->read_to || at < record->read_from))
        record->read_from = at;
    uint64_t gap = cursor->ends[work] == NO_END ? 0 : at - cursor->ends[work];
    if (pattern->runs < UINT32_MAX) {
        pattern->runs++;
        pattern->strides += gap && gap == cursor->gaps[work];
    }
    cursor->gaps[work] = gap;
}

bool files_are_the_programs(void)
{
    return files_segment && !recorder_inside && !recorder_in_helper && !mpi_in_call();
}

void files_name_used(uint64_t began)
{
    static struct file_names_record *names;
    static uint64_t due;
    static bool asked;
    if (!files_are_the_programs())
        return;
    uint64_t now = clock_ticks();
    if (!asked && !__atomic_exchange_n(&asked, true, __ATOMIC_RELAXED)) {
        int saved = errno;
        names = SEGMENT_ADD(files_segment, file_names);
        errno = saved;
    }
    if (!names)
        return;
    __atomic_fetch_add(&names->calls, 1, __ATOMIC_RELAXED);
    uint64_t ticks =
        __atomic_add_fetch(&names->ticks, now > began ? now - began : 0, __ATOMIC_RELAXED);
    if (ticks >= due)
        file_note_caller(WORK_OTHER, ticks, &due, &names->callpath);
}

bool files_move(const char *from, const char *to, uint64_t began)
{
    enum { USUAL_DESCRIPTORS = 1024 };
    uint16_t old = find_path(from, false), new = old ? find_path(to, true) : 0;
    if (!new || new == old)
        return false;
    file_record_move(record_of(new), record_of(old));
    if (twins[old] && twins[old] != rest && twin_of(new))
        file_record_move(record_of(twin_of(new)), record_of(twins[old]));
    file_cursors[new] = file_cursors[old];
    for (int fd = 0; fd < USUAL_DESCRIPTORS; fd++)
        if (files_by_descriptor[fd] == old)
            files_by_descriptor[fd] = new;
    struct file_use use = {record_of(new), new, true, began, 0};
    add_time(&use, &use.record->other_ticks);
    __atomic_fetch_add(&use.record->renames, 1, __ATOMIC_RELAXED);
    return true;
}

/* MPI_File_open makes files of its own too, beside the program's. */
static bool is_the_one_asked_for(const struct mpi_in_call *in, const char *name)
{
    if (in->activity->current.call != CALL_File_open || !in->file_name || !name)
        return false;
    const char *after_driver = strchr(in->file_name, ':');
    return strcmp(basename(in->file_name), basename(name)) == 0 ||
           (after_driver && strcmp(after_driver + 1, name) == 0);
}

void files_opened(int fd, const char *name, uint64_t began)
{
    files_forget(fd);
    if (fd < 0)
        files_name_used(began);
    if ((unsigned)fd >= DESCRIPTORS || !files_segment || recorder_inside)
        return;
    const struct mpi_in_call *in = mpi_in_call();
    if (recorder_in_helper ||
        (in && mpi_call_info(in->activity->current.call)->kind != KIND_FILE)) {
        files_by_descriptor[fd] = FILE_IGNORED;
        return;
    }
    identify(fd, !in || is_the_one_asked_for(in, name));
    struct file_use use = file_use(fd);
    if (use.record) {
        use.began = began;
        add_time(&use, &use.record->other_ticks);
        __atomic_fetch_add(&use.record->opens, 1, __ATOMIC_RELAXED);
        if (!use.shared)
            rewind_cursor(use.id);
        note_other_caller(&use);
    }
}

struct file_use files_closing(int fd)
{
    struct file_use use = {0};
    if ((unsigned)fd < DESCRIPTORS && files_by_descriptor[fd] != FILE_UNKNOWN)
        use = file_timed(file_use(fd));
    /* Now, since another thread may be given the number as soon as it is free. */
    files_forget(fd);
    return use;
}

static void start(void)
{
    files_segment = recorder_segment;
}

static void stop(void)
{
    files_segment = NULL;
}

RECORDER_PART(io) = {.name = "io", .start = start, .forked = stop};
