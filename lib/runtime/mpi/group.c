#include "runtime/mpi/group.h"

#include "common/sigsafe/hash.h"
#include "runtime/mpi/thread.h"

#include <stdlib.h>

enum { GROUPS = 4096, PROBES = 64, LONGEST_GUESS = 256 };

struct group group_unknown;

static struct group groups[GROUPS]; /* open-addressed, by hash */
static mpi_handle world;
static int world_size;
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
    table_overflowed(TABLE_members);
    return &group_unknown;
}

/* How many of the COUNT ranks from FROM are the world ranks that RANKS guesses for them. */
static int confirm(mpi_handle handle, int from, int count, const int *ranks)
{
    int own[LONGEST_GUESS], places[LONGEST_GUESS], right = 0;
    mpi_handle guess = 0;
    for (int i = 0; i < count; i++)
        own[i] = from + i;
    host.Group_incl(world, count, ranks + from, abi_handles(&guess));
    host.Group_translate_ranks(handle, count, own, guess, places);
    host.Group_free(abi_handles(&guess));
    while (right < count && places[right] == right)
        right++;
    return right;
}

/* Go on with the stride of the two ranks before DONE, while that is right. Returns how far. */
static int follow_stride(mpi_handle handle, int *ranks, int size, int done)
{
    int stride = ranks[done - 1] - ranks[done - 2];
    for (int wanted = 4;; wanted = wanted < LONGEST_GUESS ? 2 * wanted : wanted) {
        int count = 0;
        for (; count < wanted && done + count < size; count++) {
            int guess = ranks[done + count] = ranks[done + count - 1] + stride;
            if (guess < 0 || guess >= world_size)
                break;
        }
        int right = count ? confirm(handle, done, count, ranks) : 0;
        done += right;
        if (right < wanted)
            return done;
    }
}

/* Open MPI searches the whole world for each rank that it translates, which would take seconds in a
 * large job. So it is asked for two, and only has to confirm those that follow on from them. */
static void translate(mpi_handle handle, int *ranks, int size)
{
    for (int done = 0; done < size;) {
        int count = size - done > 1 ? 2 : 1;
        host.Group_translate_ranks(handle, count, (int[]){done, done + 1}, world, ranks + done);
        bool inside = true;
        for (int end = done + count; done < end; done++) {
            inside &= ranks[done] != ABI_UNDEFINED;
            ranks[done] = ranks[done] == ABI_UNDEFINED ? PEER_UNKNOWN : ranks[done];
        }
        if (inside && done < size)
            done = follow_stride(handle, ranks, size, done);
    }
}

static struct group *describe(mpi_handle handle)
{
    int size = 0;
    host.Group_size(handle, &size);
    int *ranks = size > 0 ? calloc(size, sizeof *ranks) : NULL;
    if (!ranks)
        return &group_unknown;
    for (int rank = 0; rank < size; rank++)
        ranks[rank] = rank;
    if (handle != world)
        translate(handle, ranks, size);
    struct group *group = intern(ranks, size);
    free(ranks);
    return group;
}

struct group *group_of_world(mpi_handle handle)
{
    run_starts = recorder_allocate(table_shapes[TABLE_members].capacity * sizeof *run_starts);
    world = handle;
    host.Group_size(world, &world_size);
    return describe(handle);
}

struct group *group_of(mpi_handle handle)
{
    struct group *group = describe(handle);
    host.Group_free(abi_handles(&handle));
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
