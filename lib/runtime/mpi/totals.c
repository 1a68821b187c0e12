#include "runtime/mpi/totals.h"

#include "common/sigsafe/hash.h"
#include "runtime/mpi/comm.h"

/* Records kept back for when the table is nearly full, so that each call's totals stay exact. */
enum { RESERVE = 8192 };

static bool is_same(const struct mpi_record *a, const struct mpi_record *b)
{
    return a->site == b->site && a->call == b->call && a->size_class == b->size_class &&
           a->zone == b->zone && a->region == b->region;
}

static struct mpi_record *find(struct mpi_thread *c, struct mpi_record wanted, uint32_t reserve)
{
    struct segment *segment = recorder_segment;
    uint64_t hash = hash_number(hash_number(wanted.site, (uint64_t)wanted.zone << 32 | wanted.call),
                                (uint64_t)wanted.region << 32 | wanted.size_class);
    uint16_t *id;
    for (; *(id = &c->record_ids[hash % RECORD_SLOTS]); hash++) {
        struct mpi_record *record = SEGMENT_RECORDS(segment, mpi) + *id - 1;
        if (is_same(record, &wanted))
            return record;
    }
    if (reserve &&
        segment_count(segment, TABLE_mpi) + reserve >= table_shapes[TABLE_mpi].capacity) {
        table_overflowed(TABLE_mpi);
        return NULL;
    }
    struct mpi_record *record = SEGMENT_ADD(segment, mpi);
    if (record) {
        *record = wanted;
        *id = SEGMENT_ID(segment, mpi, record);
    }
    return record;
}

struct mpi_record *totals_find(struct mpi_thread *c, uint64_t site, uint64_t key)
{
    static struct mpi_record dropped;
    struct mpi_record coarse = {.call = key >> KEY_CALL_SHIFT,
                                .region = (uint16_t)(key >> KEY_REGION_SHIFT),
                                .thread = c->thread->id};
    struct mpi_record fine = coarse;
    fine.site = site;
    fine.size_class = (uint8_t)key;
    fine.zone = (uint32_t)key >> KEY_ZONE_SHIFT;

    struct mpi_record *record = find(c, fine, RESERVE);
    return record || (record = find(c, coarse, 0)) ? record : &dropped;
}

struct peer_record *totals_add_peer(struct mpi_thread *c, int32_t rank)
{
    size_t size = comm_world.local->size * sizeof(struct peer_record *);
    if (!c->peers && !(c->peers = recorder_allocate(size)))
        return NULL;
    struct peer_record *peer = SEGMENT_ADD(recorder_segment, peer);
    if (peer) {
        peer->rank = rank;
        peer->thread = c->thread->id;
        c->peers[rank] = peer;
    }
    return peer;
}
