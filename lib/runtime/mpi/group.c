#include "runtime/mpi/group.h"

#include "format/hash.h"

#include <stdlib.h>

enum { GROUPS = 4096, PROBES = 64 };

struct group group_unknown;

static struct group groups[GROUPS]; /* open-addressed, by hash */
static MPI_Group world;
static int32_t *run_starts; /* by `members` record: the group rank of its first member */

/* The longest run with one stride at the start of RANKS. */
static struct members_record next_run(const int *ranks, int count)
{
    struct members_record run = {ranks[0], count > 1 ? ranks[1] - ranks[0] : 1, 1};
    while (run.count < count && ranks[run.count] - ranks[run.count - 1] == run.stride)
        run.count++;
    return run;
}

static void store_members(struct group *group, const int *ranks)
{
    uint32_t count = 0;
    for (int rank = 0; rank < group->size; count++)
        rank += next_run(ranks + rank, group->size - rank).count;
    if (count == 1) {
        group->regular = group->size;
        group->first = ranks[0];
        group->stride = next_run(ranks, group->size).stride;
    }

    struct members_record *run = segment_add(recorder_segment, TABLE_members, count);
    if (!run || !run_starts)
        return;
    group->list = (struct member_list){SEGMENT_ID(recorder_segment, members, run), count};
    int32_t *start = run_starts + group->list.first - 1;
    for (int rank = 0; rank < group->size; rank += run++->count) {
        *run = next_run(ranks + rank, group->size - rank);
        *start++ = rank;
    }
}

static struct group *intern(const int *ranks, int size)
{
    uint64_t hash = 0;
    for (int rank = 0; rank < size; rank++)
        hash = hash_number(hash, (uint32_t)ranks[rank]);
    for (int probe = 0; probe < PROBES; probe++) {
        struct group *group = &groups[(hash + probe) % GROUPS];
        if (!group->size) {
            *group = (struct group){.size = size, .hash = hash};
            store_members(group, ranks);
        }
        if (group->hash == hash)
            return group;
    }
    return &group_unknown;
}

/* Open MPI takes quadratic time to translate, so the world's own group is not put through that. */
static struct group *translate(MPI_Group handle, bool is_world)
{
    int size = 0;
    host.Group_size(handle, &size);
    int *own = size > 0 ? calloc(size, 2 * sizeof *own) : NULL;
    if (!own)
        return &group_unknown;
    int *ranks = own + size;
    for (int rank = 0; rank < size; rank++)
        own[rank] = ranks[rank] = rank;
    if (!is_world)
        host.Group_translate_ranks(handle, size, own, world, ranks);
    for (int rank = 0; rank < size; rank++)
        if (ranks[rank] == MPI_UNDEFINED)
            ranks[rank] = PEER_UNKNOWN;
    struct group *group = intern(ranks, size);
    free(own);
    return group;
}

struct group *group_of_world(MPI_Group handle)
{
    run_starts = recorder_allocate(table_shapes[TABLE_members].capacity * sizeof *run_starts);
    world = handle;
    return translate(handle, true);
}

struct group *group_of(MPI_Group handle)
{
    struct group *group = translate(handle, false);
    host.Group_free(&handle);
    return group;
}

int32_t group_search(const struct group *group, int rank)
{
    if (rank < 0 || rank >= group->size || !group->list.count)
        return PEER_UNKNOWN;
    uint32_t low = group->list.first - 1, high = low + group->list.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (run_starts[middle] <= rank)
            low = middle;
        else
            high = middle;
    }
    const struct members_record *run = SEGMENT_RECORDS(recorder_segment, members) + low;
    return run->first + (rank - run_starts[low]) * run->stride;
}
