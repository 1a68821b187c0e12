/* The runtime's group.c in a world too large to start, against a stand-in for MPI's groups that
 * searches as Open MPI does. */
#include "runtime/mpi/group.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { WORLD = 100000, OUTSIDE = -1000 };

struct fake_group {
    int size, ranks[];
};

struct host host;
struct segment *recorder_segment;
static int64_t comparisons;

void *recorder_allocate(size_t size)
{
    return calloc(1, size);
}

static struct fake_group *fake(mpi_handle group)
{
    return (struct fake_group *)group;
}

static int size_of(mpi_handle group, int *size)
{
    *size = fake(group)->size;
    return ABI_SUCCESS;
}

static int release(struct mpi_handles *group)
{
    free(fake(abi_handle_at(group, 0)));
    return ABI_SUCCESS;
}

static mpi_handle make(int size, const int ranks[])
{
    struct fake_group *group = malloc(sizeof *group + size * sizeof *ranks);
    group->size = size;
    memcpy(group->ranks, ranks, size * sizeof *ranks);
    return (mpi_handle)group;
}

static int include(mpi_handle world, int size, const int ranks[], struct mpi_handles *group)
{
    for (int i = 0; i < size; i++)
        assert(ranks[i] >= 0 && ranks[i] < fake(world)->size && (!i || ranks[i] != ranks[0]));
    *(mpi_handle *)group = make(size, ranks);
    return ABI_SUCCESS;
}

static int translate(mpi_handle from, int count, const int own[], mpi_handle to, int found[])
{
    for (int i = 0; i < count; i++) {
        assert(own[i] < fake(from)->size);
        int at = 0;
        while (at < fake(to)->size && fake(to)->ranks[at] != fake(from)->ranks[own[i]])
            at++;
        comparisons += at;
        found[i] = at < fake(to)->size ? at : ABI_UNDEFINED;
    }
    return ABI_SUCCESS;
}

static void check(int size, const int ranks[])
{
    const struct group *group = group_of(make(size, ranks));
    for (int i = 0; i < size; i++)
        assert(group_world_rank(group, i) == (ranks[i] < 0 ? PEER_UNKNOWN : ranks[i]));
    assert(group_world_rank(group, size) == PEER_UNKNOWN);
}

int main(void)
{
    static int ranks[WORLD];
    abi = abi_descriptions[ABI_OPEN_MPI];
    host = (struct host){.Group_size = size_of,
                         .Group_free = release,
                         .Group_incl = include,
                         .Group_translate_ranks = translate};
    recorder_segment = segment_create(NULL);
    for (int i = 0; i < WORLD; i++)
        ranks[i] = i;
    group_of_world(make(WORLD, ranks));

    check(WORLD, ranks);
    for (int i = 0; i < WORLD / 2; i++)
        ranks[i] = WORLD - 1 - 2 * i;
    check(WORLD / 2, ranks);
    for (int i = 0; i < WORLD / 2; i++)
        ranks[i] = i / 500 * 1000 + i % 500;
    check(WORLD / 2, ranks);
    assert(comparisons < (int64_t)WORLD * WORLD / 100);

    srandom(1);
    for (int round = 0; round < 200; round++) {
        int size = 1 + round;
        for (int i = 0; i < size; i++)
            ranks[i] = i;
        for (int swaps = round % 20; swaps; swaps--) {
            int a = random() % size, b = random() % size, kept = ranks[a];
            ranks[a] = ranks[b];
            ranks[b] = swaps == 7 ? OUTSIDE : kept;
        }
        check(size, ranks);
    }
    return 0;
}
