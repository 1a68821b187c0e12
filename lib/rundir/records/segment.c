#include "rundir/records/segment.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { TABLE_ALIGNMENT = 128 };

static uint64_t layout_signature(void)
{
    uint64_t signature = sizeof(struct segment);
    for (int i = 0; i < TABLE_COUNT; i++)
        signature = (signature * 1021 + table_shapes[i].kind) * 1021 + table_shapes[i].record_size;
    return signature;
}

static uint64_t lay_out(struct segment_table tables[TABLE_COUNT], uint64_t timeline_bytes)
{
    uint64_t size = sizeof(struct segment);
    for (int i = 0; i < TABLE_COUNT; i++) {
        size += -size % TABLE_ALIGNMENT;
        tables[i] = (struct segment_table){.offset = size, .capacity = table_shapes[i].capacity};
        if (i == TABLE_timeline)
            tables[i].capacity = (uint32_t)(timeline_bytes / sizeof(struct timeline_record));
        size += (uint64_t)tables[i].capacity * table_shapes[i].record_size;
    }
    return size;
}

static struct segment *map(int fd, uint64_t size)
{
    int sharing = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE, fd, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE); /* One huge page a table would be most of our memory. */
    return memory;
}

static struct segment *map_shareable(int *fd, uint64_t size)
{
    if (check_size_limit(size) < 0 || (*fd = memfd_create("rankwise", MFD_CLOEXEC)) < 0)
        return NULL;
    bool sized = fchmod(*fd, 0600) == 0 && ftruncate(*fd, (off_t)size) == 0;
    struct segment *segment = sized ? map(*fd, size) : NULL;
    if (!segment)
        close(*fd);
    return segment;
}

struct instant instant_now(void)
{
    /* An interrupt between the two clocks would skew every time in the profile. */
    struct instant best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = clock_ticks();
        int64_t ns = clock_ns(CLOCK_MONOTONIC);
        uint64_t after = clock_ticks();
        if (after - before < narrowest) {
            narrowest = after - before;
            best = (struct instant){after, ns};
        }
    }
    return best;
}

struct segment *segment_create(int *fd)
{
    return segment_create_traced(fd, 0);
}

struct segment *segment_create_traced(int *fd, uint64_t timeline_bytes)
{
    struct segment_table tables[TABLE_COUNT];
    uint64_t size = lay_out(tables, timeline_bytes);
    struct segment *segment = fd ? map_shareable(fd, size) : map(-1, size);
    if (!segment)
        return NULL;
    segment->layout = layout_signature();
    segment->size = size;
    memcpy(segment->tables, tables, sizeof tables);
    segment_add(segment, TABLE_text, 1);

    struct rank_record *rank = &segment->rank;
    struct utsname system;
    struct safe_text host = safe_text_on(rank->host, sizeof rank->host);
    safe_put(&host, uname(&system) == 0 ? system.nodename : "unknown");
    rank->ranks = 1;
    rank->pid = getpid();
    rank->start = instant_now();
    rank->start_unix_ns = clock_ns(CLOCK_REALTIME);
    return segment;
}

struct segment *segment_open(int fd)
{
    struct stat info;
    struct segment header;
    if (fstat(fd, &info) < 0)
        return NULL;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        header.layout != layout_signature() || header.size != (uint64_t)info.st_size) {
        errno = EPROTO;
        return NULL;
    }
    return map(fd, header.size);
}

void segment_close(struct segment *segment)
{
    if (segment)
        munmap(segment, segment->size);
}

void *segment_add(struct segment *segment, enum table table, uint32_t count)
{
    struct segment_table *slot = &segment->tables[table];
    uint32_t first = segment_count(segment, table);
    do {
        if (count > slot->capacity - first) {
            if (slot->dropped < INT32_MAX)
                __atomic_fetch_add(&slot->dropped, 1, __ATOMIC_RELAXED);
            return NULL;
        }
    } while (!__atomic_compare_exchange_n(&slot->count, &first, first + count, true,
                                          __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return (char *)segment_records(segment, table) +
           (size_t)first * table_shapes[table].record_size;
}

uint32_t segment_add_text(struct segment *segment, const char *text)
{
    size_t length = strnlen(text, segment->tables[TABLE_text].capacity);
    char *copy = segment_add(segment, TABLE_text, (uint32_t)length + 1);
    if (!copy)
        return 0;
    memcpy(copy, text, length);
    return (uint32_t)(copy - (char *)segment_records(segment, TABLE_text));
}

static const char *after_label(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    return found ? found + strlen(label) : NULL;
}

static void measure_memory_and_cores(struct rank_record *rank)
{
    char status[4096];
    safe_read_proc(rank->pid, "status", status, sizeof status);
    int64_t now_kib = safe_number(after_label(status, "\nVmRSS:"));
    int64_t peak_kib = safe_number(after_label(status, "\nVmHWM:"));
    if (now_kib >= 0)
        rank->memory_bytes = now_kib * 1024;
    if (peak_kib * 1024 > (int64_t)rank->peak_memory_bytes)
        rank->peak_memory_bytes = peak_kib * 1024;

    const char *cores = after_label(status, "\nCpus_allowed_list:\t");
    size_t length = cores ? strcspn(cores, "\n") : 0;
    if (length >= sizeof rank->cores)
        for (length = sizeof rank->cores - 1; length && cores[length] != ',';)
            length--;
    if (length) {
        memcpy(rank->cores, cores, length);
        rank->cores[length] = '\0';
    }
}

static void measure_cpu_time(struct rank_record *rank)
{
    enum { FIELDS_AFTER_NAME = 12, NS_PER_JIFFY = 10000000 };
    char stat[1024];
    safe_read_proc(rank->pid, "stat", stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    if (field && strchr(field + 1, ' ')) {
        rank->user_ns = safe_number(field) * NS_PER_JIFFY;
        rank->system_ns = safe_number(strchr(field + 1, ' ')) * NS_PER_JIFFY;
    }
}

static void measure_queueing(struct rank_record *rank)
{
    char figures[128];
    safe_read_proc(rank->pid, "schedstat", figures, sizeof figures);
    int64_t queued_ns = safe_number(strchr(figures, ' '));
    if (queued_ns >= 0)
        rank->queued_ns = queued_ns;
}

void segment_measure(struct segment *segment)
{
    measure_memory_and_cores(&segment->rank);
    measure_cpu_time(&segment->rank);
    measure_queueing(&segment->rank);
}

void segment_end(struct segment *segment, enum rank_state state, int status)
{
    struct rank_record *rank = &segment->rank;
    if (rank->state == RANK_RUNNING)
        rank->end = instant_now();
    rank->status = status;
    __atomic_store_n(&rank->state, state, __ATOMIC_RELEASE);
}
