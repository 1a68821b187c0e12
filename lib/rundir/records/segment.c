/* A shared segment is a file in memory: a label, which nobody maps, the head, and then each table
 * on pages of its own. The rank cannot keep its descriptor, since the program would see that and
 * may close it. So a process keeps one page of the file mapped, its anchor, and reaches a table by
 * extending that with mremap and dropping what lies between. */
#include "rundir/records/segment.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/folder.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/rank_list.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/records/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    TABLE_HEAD = 128, /* a canary, and room to keep the records on cache lines of their own */
    DOUBLINGS = 24,   /* from one span to more than the largest table */
    BLOCK_BYTES = 5 * SEGMENT_SPAN, /* guard, own part, guard, head, guard */
    ANCHOR_IN_FILE = 2 * SEGMENT_SPAN,
    HEAD_IN_BLOCK = 3 * SEGMENT_SPAN,
};

static const uint64_t CANARY = 0x7ff4a5c3e1d2b697; /* as a double, not a number */

enum role { ROLE_PRIVATE, ROLE_MAKER, ROLE_READER };

struct label {
    uint64_t layout; /* tells a runtime from another release */
    uint64_t timeline_bytes, most_table_bytes;
    struct rank_record rank;
};

struct own_part {
    struct segment_places places;
    enum role role;
    uint32_t mapping; /* a lock */
    bool damaged;
    size_t page;
    struct label label;
    struct rank_record sound_rank;
    char *anchor;
    uint64_t offsets[TABLE_COUNT]; /* from the anchor */
    char *latest[TABLE_COUNT];     /* the largest mapping of each table */
    /* A reader maps a table again as it grows, and views may still point into the earlier ones. */
    char *prefixes[TABLE_COUNT][DOUBLINGS];
};

_Static_assert(sizeof(struct own_part) <= SEGMENT_SPAN && sizeof(struct segment) <= SEGMENT_SPAN,
               "too many tables for SEGMENT_SPAN");

static struct own_part *own_part(const struct segment *segment)
{
    return (struct own_part *)segment_places(segment);
}

static uint64_t layout_signature(void)
{
    uint64_t signature = hash_number(sizeof(struct segment), SEGMENT_SPAN);
    for (int i = 0; i < TABLE_COUNT; i++)
        signature =
            hash_number(hash_number(signature, table_kind(i)),
                        (uint64_t)table_shapes[i].capacity << 32 | table_shapes[i].record_size);
    return signature;
}

static uint64_t bytes_for(const struct own_part *own, enum table table, uint32_t count)
{
    return roundup(TABLE_HEAD + (uint64_t)count * table_shapes[table].record_size, own->page);
}

static uint64_t table_bytes(const struct own_part *own, enum table table)
{
    uint32_t capacity = own->places.capacities[table];
    return capacity ? bytes_for(own, table, capacity) : 0;
}

/* Set the capacities by the label. Returns the size of the file. The tables that every rank uses
 * lie nearest to the anchor, with two pages to spare for it and for a guard. */
static uint64_t lay_out(struct own_part *own)
{
    uint64_t size = 2 * own->page;
    for (int i = TABLE_COUNT - 1; i >= 0; i--) {
        uint32_t record = table_shapes[i].record_size;
        uint64_t wanted =
            i == TABLE_timeline ? own->label.timeline_bytes / record : table_shapes[i].capacity;
        own->places.capacities[i] =
            (uint32_t)MIN(wanted, (own->label.most_table_bytes - TABLE_HEAD) / record);
        own->offsets[i] = size;
        size += table_bytes(own, i);
    }
    return ANCHOR_IN_FILE + size;
}

static struct segment *reserve(enum role role)
{
    char *block = pages_map(NULL, BLOCK_BYTES, PROT_NONE, -1, 0);
    if (!block || !pages_allow_writing(block + SEGMENT_SPAN, SEGMENT_SPAN)) {
        pages_unmap(block, BLOCK_BYTES);
        return NULL;
    }
    struct segment *segment = (struct segment *)(block + HEAD_IN_BLOCK);
    own_part(segment)->role = role;
    own_part(segment)->page = (size_t)getpagesize();
    return segment;
}

static bool attach(struct segment *segment, int fd)
{
    struct own_part *own = own_part(segment);
    if (!pages_map((char *)segment, roundup(sizeof *segment, own->page), PROT_READ | PROT_WRITE, fd,
                   SEGMENT_SPAN))
        return false;
    return fd < 0 || (own->anchor = pages_map(NULL, own->page, PROT_NONE, fd, ANCHOR_IN_FILE));
}

static struct segment *give_up(struct segment *segment, int cause)
{
    segment_close(segment);
    errno = cause;
    return NULL;
}

/* `ulimit -f` holds for this file too. The largest tables give way, and a profile that they could
 * have filled could not have been saved. */
static int make_file(struct own_part *own)
{
    uint64_t size;
    while (check_size_limit(size = lay_out(own)) < 0)
        if ((own->label.most_table_bytes /= 2) < own->page)
            return -1;
    int fd = (int)syscall(SYS_memfd_create, "rankwise", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || (fchmod(fd, 0600) == 0 && ftruncate(fd, (off_t)size) == 0 &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0))
        return fd;
    close(fd);
    return -1;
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

static void set_canaries(struct segment *segment)
{
    segment->first_canary = segment->middle_canary = segment->last_canary = CANARY;
    for (int i = 0; i < TABLE_COUNT; i++)
        segment->tables[i].capacity = segment_capacity(segment, i);
}

static void begin_rank(struct rank_record *rank)
{
    struct utsname system;
    struct safe_text host = safe_text_on(rank->host, sizeof rank->host);
    safe_put(&host, uname(&system) == 0 ? system.nodename : "unknown");
    rank->ranks = 1;
    rank->pid = getpid();
    rank->start = instant_now();
    rank->start_unix_ns = clock_ns(CLOCK_REALTIME);
}

struct segment *segment_create(int *fd)
{
    return segment_create_traced(fd, 0);
}

struct segment *segment_create_traced(int *fd, uint64_t timeline_bytes)
{
    struct segment *segment = reserve(fd ? ROLE_MAKER : ROLE_PRIVATE);
    if (!segment)
        return NULL;
    struct own_part *own = own_part(segment);
    own->label = (struct label){.layout = layout_signature(),
                                .timeline_bytes = timeline_bytes,
                                .most_table_bytes = (uint64_t)SEGMENT_SPAN << (DOUBLINGS - 1)};
    lay_out(own);
    if (fd && (*fd = make_file(own)) < 0)
        return give_up(segment, errno);
    if (!attach(segment, fd ? *fd : -1) || !segment_add(segment, TABLE_text, 1)) {
        if (fd)
            close(*fd);
        return give_up(segment, ENOMEM);
    }
    set_canaries(segment);
    begin_rank(&segment->rank);
    segment_label(segment, fd ? *fd : -1);
    return segment;
}

void segment_label(struct segment *segment, int fd)
{
    struct own_part *own = own_part(segment);
    own->label.rank = own->sound_rank = segment->rank;
    if (fd >= 0)
        syscall(SYS_pwrite64, fd, &own->label, sizeof own->label, 0L);
}

struct segment *segment_open(int fd)
{
    struct stat info;
    struct segment *segment = fstat(fd, &info) < 0 ? NULL : reserve(ROLE_READER);
    if (!segment)
        return NULL;
    struct own_part *own = own_part(segment);
    if (pread(fd, &own->label, sizeof own->label, 0) != sizeof own->label ||
        own->label.layout != layout_signature() || lay_out(own) != (uint64_t)info.st_size)
        return give_up(segment, EPROTO);
    if (!attach(segment, fd))
        return give_up(segment, errno);
    own->sound_rank = own->label.rank;
    segment_check(segment);
    return segment;
}

static size_t prefix_bytes(const struct own_part *own, enum table table, int doublings)
{
    return MIN((uint64_t)SEGMENT_SPAN << doublings, table_bytes(own, table));
}

static void unmap_guarded(const struct own_part *own, char *start, size_t size)
{
    if (start)
        pages_unmap(start - own->page, size + 2 * own->page);
}

void segment_close(struct segment *segment)
{
    if (!segment)
        return;
    const struct own_part *own = own_part(segment);
    pages_unmap(own->anchor, own->page);
    for (int i = 0; i < TABLE_COUNT; i++) {
        if (own->role != ROLE_READER)
            unmap_guarded(own, own->latest[i], table_bytes(own, i));
        for (int k = 0; own->role == ROLE_READER && k < DOUBLINGS; k++)
            unmap_guarded(own, own->prefixes[i][k], prefix_bytes(own, i, k));
    }
    pages_unmap((char *)segment - HEAD_IN_BLOCK, BLOCK_BYTES);
}

void segment_disown(struct segment *segment)
{
    struct own_part *own = own_part(segment);
    own->mapping = 0;
    if (own->role == ROLE_PRIVATE)
        return;
    own->role = ROLE_PRIVATE;
    pages_map((char *)segment, roundup(sizeof *segment, own->page), PROT_READ | PROT_WRITE, -1, 0);
    for (int i = 0; i < TABLE_COUNT; i++)
        if (own->latest[i])
            pages_map(own->latest[i], table_bytes(own, i), PROT_READ | PROT_WRITE, -1, 0);
}

/* The table's first SIZE bytes with a page on each side, none of which can be touched yet. */
static char *map_from_anchor(struct own_part *own, enum table table, size_t size)
{
    size_t offset = own->offsets[table];
    char *anchor = pages_extend(own->anchor, own->page, offset + size + own->page);
    if (!anchor)
        return NULL;
    own->anchor = anchor;
    if (offset > 2 * own->page)
        pages_unmap(anchor + own->page, offset - 2 * own->page);
    return anchor + offset - own->page;
}

static char *map_table(struct own_part *own, enum table table, size_t size)
{
    char *guard = own->role == ROLE_PRIVATE
                      ? pages_map(NULL, size + 2 * own->page, PROT_NONE, -1, 0)
                      : map_from_anchor(own, table, size);
    char *start = guard ? guard + own->page : NULL;
    if (!start || !pages_allow_writing(start, size)) {
        unmap_guarded(own, start, size);
        return NULL;
    }
    /* Zeros, so that text which loses its end while it is being read still has one. */
    if (table == TABLE_text && own->role == ROLE_READER)
        pages_map(start + size, own->page, PROT_READ, -1, 0);
    if (size >= 1 << 20) /* One huge page a table would be most of our memory. */
        syscall(SYS_madvise, start, size, MADV_NOHUGEPAGE);
    return start;
}

static char *reach_locked(const struct segment *segment, enum table table, int doublings)
{
    struct own_part *own = own_part(segment);
    bool is_reader = own->role == ROLE_READER;
    char **slot = is_reader ? &own->prefixes[table][doublings] : &own->latest[table];
    size_t size = is_reader ? prefix_bytes(own, table, doublings) : table_bytes(own, table);
    char *start = *slot ? *slot : map_table(own, table, size);
    if (!start) {
        /* Those who were told NULL must never be given a record. */
        if (!is_reader)
            own->places.capacities[table] = 0;
        return NULL;
    }
    if (!__atomic_load_n(&segment->tables[table].count, __ATOMIC_ACQUIRE))
        memcpy(start, &CANARY, sizeof CANARY);
    __atomic_store_n(slot, start, __ATOMIC_RELEASE);
    __atomic_store_n(&own->latest[table], start, __ATOMIC_RELEASE);
    if (size == table_bytes(own, table))
        __atomic_store_n(&own->places.records[table], start + TABLE_HEAD, __ATOMIC_RELEASE);
    return start;
}

void *segment_reach(const struct segment *segment, enum table table, uint32_t count)
{
    struct own_part *own = own_part(segment);
    void *whole = __atomic_load_n(&own->places.records[table], __ATOMIC_ACQUIRE);
    if (whole || !table_bytes(own, table) || count > segment_capacity(segment, table))
        return whole;
    int doublings = 0;
    while (prefix_bytes(own, table, doublings) < bytes_for(own, table, count))
        doublings++;
    char *start = own->role == ROLE_READER
                      ? __atomic_load_n(&own->prefixes[table][doublings], __ATOMIC_ACQUIRE)
                      : NULL;
    if (start)
        return start + TABLE_HEAD;

    /* With signals held, the lock's holder is always another thread, and on its way out. */
    int saved = errno;
    uint64_t all = UINT64_MAX, before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    while (__atomic_exchange_n(&own->mapping, 1, __ATOMIC_ACQUIRE))
        syscall(SYS_sched_yield);
    start = table_bytes(own, table) ? reach_locked(segment, table, doublings) : NULL;
    __atomic_store_n(&own->mapping, 0, __ATOMIC_RELEASE);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    errno = saved;
    return start ? start + TABLE_HEAD : NULL;
}

void *segment_add(struct segment *segment, enum table table, uint32_t count)
{
    struct segment_table *slot = &segment->tables[table];
    uint32_t first = __atomic_load_n(&slot->count, __ATOMIC_ACQUIRE);
    char *records;
    do {
        bool fits = (uint64_t)first + count <= segment_capacity(segment, table);
        if (!fits || !(records = segment_reach(segment, table, first + count))) {
            if (slot->dropped < INT32_MAX)
                __atomic_fetch_add(&slot->dropped, 1, __ATOMIC_RELAXED);
            return NULL;
        }
    } while (!__atomic_compare_exchange_n(&slot->count, &first, first + count, true,
                                          __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
    return records + (size_t)first * table_shapes[table].record_size;
}

uint32_t segment_add_text(struct segment *segment, const char *text)
{
    size_t length = strnlen(text, segment_capacity(segment, TABLE_text));
    char *copy = segment_add(segment, TABLE_text, (uint32_t)length + 1);
    if (!copy)
        return 0;
    memcpy(copy, text, length);
    return (uint32_t)(copy - (char *)segment_records(segment, TABLE_text));
}

bool segment_table_is_sound(const struct segment *segment, enum table table)
{
    const char *start = __atomic_load_n(&own_part(segment)->latest[table], __ATOMIC_ACQUIRE);
    return !start || memcmp(start, &CANARY, sizeof CANARY) == 0;
}

static bool rank_is_sound(const struct rank_record *rank, const struct rank_record *labelled)
{
    /* A supervisor's own segment takes the pid of a program that records nothing. */
    return (rank->pid == labelled->pid || (!(labelled->flags & RANK_RECORDED) && rank->pid > 0)) &&
           rank->rank >= 0 && rank->rank < RANK_LIMIT && rank->ranks > 0 &&
           rank->ranks <= RANK_LIMIT && rank->flags <= UINT16_MAX &&
           rank->state <= RANK_SIGNALLED && rank->start_unix_ns == labelled->start_unix_ns &&
           memcmp(&rank->start, &labelled->start, sizeof rank->start) == 0 &&
           memcmp(rank->host, labelled->host, sizeof rank->host) == 0;
}

bool segment_check(struct segment *segment)
{
    struct own_part *own = own_part(segment);
    struct rank_record rank = segment->rank;
    bool head_is_sound = segment->first_canary == CANARY && segment->middle_canary == CANARY &&
                         segment->last_canary == CANARY &&
                         (own->role == ROLE_PRIVATE || rank_is_sound(&rank, &own->label.rank));
    if (head_is_sound) {
        own->sound_rank = rank;
    } else {
        segment->rank = own->sound_rank;
        set_canaries(segment);
    }
    bool sound = head_is_sound && !own->damaged && !(rank.flags & RANK_DAMAGED);
    for (int i = 0; sound && i < TABLE_COUNT; i++)
        sound = !segment_capacity(segment, i) ||
                (segment->tables[i].count <= segment_capacity(segment, i) &&
                 segment_table_is_sound(segment, i));
    if (!sound) {
        own->damaged = true;
        __atomic_fetch_or(&segment->rank.flags, RANK_DAMAGED, __ATOMIC_RELAXED);
    }
    return sound;
}
