#include "runtime/mpi/misuse.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/crash/crash.h"
#include "runtime/heap/heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct checks_record unrecorded;
struct checks checks = {.record = &unrecorded};

void misuse_start(void)
{
    struct checks_record *record =
        recorder_is_on("checks") ? SEGMENT_ADD(recorder_segment, checks) : NULL;
    if (!record)
        return;
    checks = (struct checks){true, safe_is_on(getenv("RANKWISE_CHECK_MPI")), record};
    misuse_flag(checks.strict ? CHECKS_STRICT : 0);
}

void misuse_flag(enum checks_flag flags)
{
    if ((checks.record->flags & flags) != flags)
        __atomic_fetch_or(&checks.record->flags, flags, __ATOMIC_RELAXED);
}

void misuse_note(struct misuse_record misuse)
{
    if (!checks.on)
        return;
    /* Receives that may be the truncated one can all have one site. */
    uint32_t count =
        misuse.kind == MISUSE_TRUNCATED ? 0 : segment_count(recorder_segment, TABLE_misuse);
    for (uint32_t i = 0; i < count; i++) {
        struct misuse_record *known = SEGMENT_RECORDS(recorder_segment, misuse) + i;
        if (known->site != misuse.site || known->other_site != misuse.other_site)
            continue;
        if (!known->kind) { /* It was withdrawn. */
            misuse.ticks = clock_ticks();
            *known = misuse;
        }
        if (known->kind == misuse.kind)
            return;
    }
    struct misuse_record *record = SEGMENT_ADD(recorder_segment, misuse);
    misuse.ticks = clock_ticks();
    if (record)
        *record = misuse;
}

void misuse_withdraw(enum misuse_kind kind, uint64_t site)
{
    for (uint32_t i = 0; i < segment_count(recorder_segment, TABLE_misuse); i++) {
        struct misuse_record *known = SEGMENT_RECORDS(recorder_segment, misuse) + i;
        if (known->kind == kind && known->site == site)
            known->kind = 0;
    }
}

void misuse_note_sizes(enum misuse_kind kind, const struct operation *operation, uint64_t size,
                       uint64_t other_size)
{
    struct misuse_record misuse = misuse_at(kind, operation);
    misuse.size = size;
    misuse.other_size = other_size;
    misuse_note(misuse);
}

void misuse_note_pair(enum misuse_kind kind, const struct operation *operation,
                      const struct operation *other)
{
    struct misuse_record misuse = misuse_at(kind, operation);
    misuse.other_site = other->site;
    misuse.other_call = other->call;
    misuse_note(misuse);
}

void misuse_unseen(enum mpi_call outer, enum mpi_call call)
{
    enum mpi_kind kind = mpi_call_info(call)->kind;
    /* A Fortran binding, or another tool, passes MPI_Finalize on under its other name. */
    if (kind == KIND_LIFECYCLE)
        return;
    /* ROMIO is written in MPI, and finishes whatever it starts. */
    if (mpi_call_info(outer)->kind == KIND_FILE)
        return;
    if (kind == KIND_WAIT || kind == KIND_TEST || kind == KIND_REQUEST)
        misuse_flag(CHECKS_REQUESTS_UNSURE | CHECKS_MESSAGES_UNSURE | CHECKS_EVENTS_CUT);
    else if (kind == KIND_SEND || kind == KIND_RECEIVE || kind == KIND_SENDRECV)
        misuse_flag(CHECKS_MESSAGES_UNSURE | CHECKS_EVENTS_CUT);
    else if (mpi_call_info(call)->traits & IS_COLLECTIVE && call != CALL_Comm_free)
        misuse_flag(CHECKS_COLLECTIVES_UNSURE | CHECKS_EVENTS_CUT);
}

static uint16_t *slot_for(const struct record_index *index, const void *key, size_t key_size)
{
    const struct table_shape *shape = &table_shapes[index->table];
    uint64_t hash = 0, word;
    for (size_t at = 0; at < key_size; at += sizeof word) {
        memcpy(&word, (const char *)key + at, sizeof word);
        hash = hash_number(hash, word);
    }
    for (;; hash++) {
        uint16_t *slot = &index->ids[hash & (2 * shape->capacity - 1)];
        size_t id = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!id || memcmp((char *)segment_records(recorder_segment, index->table) +
                              (id - 1) * shape->record_size,
                          key, key_size) == 0)
            return slot;
    }
}

void *misuse_record_for(struct record_index *index, const void *key, size_t key_size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct table_shape *shape = &table_shapes[index->table];
    size_t id =
        __atomic_load_n(&index->ids, __ATOMIC_ACQUIRE) ? *slot_for(index, key, key_size) : 0;
    if (!id) {
        pthread_mutex_lock(&lock);
        if (!index->ids)
            __atomic_store_n(&index->ids, recorder_allocate(2 * sizeof(uint16_t) * shape->capacity),
                             __ATOMIC_RELEASE);
        uint16_t *slot = index->ids ? slot_for(index, key, key_size) : NULL;
        char *record = slot && !*slot ? segment_add(recorder_segment, index->table, 1) : NULL;
        if (record) {
            memcpy(record, key, key_size);
            size_t offset = record - (char *)segment_records(recorder_segment, index->table);
            __atomic_store_n(slot, offset / shape->record_size + 1, __ATOMIC_RELEASE);
        }
        id = slot ? *slot : 0;
        pthread_mutex_unlock(&lock);
    }
    return id ? (char *)segment_records(recorder_segment, index->table) +
                    (id - 1) * shape->record_size
              : NULL;
}

struct origin_record *misuse_find_origin(struct mpi_thread *c, enum handle_kind kind)
{
    static struct record_index index = {TABLE_origin, NULL};
    static struct origin_record dropped;
    const struct operation *current = &c->in.activity->current;
    struct origin_record key = {.site = current->site, .call = current->call, .kind = kind};
    c->site->origin =
        checks.on ? misuse_record_for(&index, &key, offsetof(struct origin_record, live)) : NULL;
    return c->site->origin ? c->site->origin : &dropped;
}

/* MPI touches a pending buffer in whichever call comes next, so the stack does not show whose it
 * is. */
static void find_faulting_buffer(enum rank_state state, int status)
{
    (void)state, (void)status;
    const struct mpi_in_call *in = mpi_in_call();
    uintptr_t address = crash_fault_address;
    uint32_t count = in && address ? segment_count(recorder_segment, TABLE_request) : 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct request_record *request = SEGMENT_RECORDS(recorder_segment, request) + i;
        if (!request->started.call || address - request->buffer >= request->bytes)
            continue;
        struct misuse_record misuse = misuse_at(MISUSE_FAULT_IN_BUFFER, &request->started);
        misuse.size = request->bytes;
        misuse.other_site = in->activity->current.site;
        misuse.other_call = in->activity->current.call;
        misuse_note(misuse);
    }
}

static void start(void)
{
    if (safe_is_on(getenv("RANKWISE_CHECK_MPI")))
        heap_know_every_block();
}

static void forked(void)
{
    checks = (struct checks){.record = &unrecorded};
}

RECORDER_PART(checks) = {
    .name = "checks", .start = start, .forked = forked, .end = find_faulting_buffer};
