#include "heat/halo.h"

#include "base/memory.h"
#include "heat/pages.h"

#include <mpi.h>
#include <rankwise.h>
#include <stdlib.h>

enum { DIRECTIONS = 27, FLOWS = 3 };

/* A neighbour on this rank: its cells, moved by SHIFT, fill REGION. */
struct copy {
    const struct patch *source;
    struct plotfile_box region;
    int32_t shift[3];
};

struct copies {
    struct copy *items;
    size_t count;
};

struct message {
    const struct patch *patch;
    struct array buffer;
    int peer, tag;
    int receiving_patch;
};

struct messages {
    struct message *items;
    size_t count;
    MPI_Request *requests;
    struct pages memory;
};

struct halo {
    const struct patch *patches;
    int patch_count, threads;
    struct copies *copies; /* for each patch */
    struct messages sends[FLOWS], receives[FLOWS];
};

/* The DEPTH layers just inside or just outside BOX, in DIRECTION. */
static struct plotfile_box border(struct plotfile_box box, const int direction[3], int depth,
                                  bool outside)
{
    for (int axis = 0; axis < 3; axis++) {
        if (direction[axis] == 0)
            continue;
        box.lo[axis] = direction[axis] < 0 ? box.lo[axis] : box.hi[axis] + 1 - depth;
        box.lo[axis] += outside ? direction[axis] * depth : 0;
        box.hi[axis] = box.lo[axis] + depth - 1;
    }
    return box;
}

static void add_message(struct messages *list, struct message message)
{
    *APPEND(list->items, list->count) = message;
}

/* Both ends post messages in this order, so a message's direction is tag enough. */
static int by_receiving_patch(const void *a, const void *b)
{
    return ((const struct message *)a)->receiving_patch -
           ((const struct message *)b)->receiving_patch;
}

static void link_patch(struct halo *halo, const struct partition *partition, struct patch_id id,
                       int tag)
{
    int direction[3] = {tag % 3 - 1, tag / 3 % 3 - 1, tag / 9 - 1};
    struct patch_id neighbour;
    if (tag == DIRECTIONS / 2 || !partition_neighbour(partition, id, direction, &neighbour))
        return;
    const struct patch *patch = &halo->patches[id.index];
    struct plotfile_box outside = border(patch->owned, direction, partition->depth, true);
    if (neighbour.rank != id.rank) {
        struct plotfile_box inside = border(patch->owned, direction, partition->depth, false);
        int flow = direction[patch->outer_axis];
        add_message(&halo->sends[1 + flow], (struct message){patch, array_dense(&inside, NULL),
                                                             neighbour.rank, tag, neighbour.index});
        add_message(&halo->receives[1 - flow],
                    (struct message){patch, array_dense(&outside, NULL), neighbour.rank,
                                     DIRECTIONS - 1 - tag, id.index});
        return;
    }
    struct copy *copy = APPEND(halo->copies[id.index].items, halo->copies[id.index].count);
    *copy = (struct copy){.source = &halo->patches[neighbour.index], .region = outside};
    int back[3] = {-direction[0], -direction[1], -direction[2]};
    struct plotfile_box from = border(copy->source->owned, back, partition->depth, false);
    for (int axis = 0; axis < 3; axis++)
        copy->shift[axis] = outside.lo[axis] - from.lo[axis];
}

static int prepare(struct messages *list, struct error *err)
{
    if (list->count == 0)
        return 0;
    qsort(list->items, list->count, sizeof *list->items, by_receiving_patch);
    size_t cells = 0;
    for (size_t i = 0; i < list->count; i++)
        cells += box_cells(&list->items[i].buffer.box);
    list->requests = xcalloc(list->count, sizeof(MPI_Request));
    for (size_t i = 0; i < list->count; i++)
        list->requests[i] = MPI_REQUEST_NULL;
    if (pages_map(&list->memory, cells, err) < 0)
        return -1;
    double *next = list->memory.cells;
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].buffer.values = next;
        next += box_cells(&list->items[i].buffer.box);
    }
    return 0;
}

struct halo *halo_create(const struct partition *partition, const struct patch *patches, int rank,
                         struct error *err)
{
    struct halo *halo = xcalloc(1, sizeof *halo);
    halo->patches = patches;
    halo->patch_count = partition_patch_count(partition, rank);
    halo->threads = partition->threads;
    halo->copies = xcalloc(halo->patch_count + 1, sizeof *halo->copies);
    for (int index = 0; index < halo->patch_count; index++)
        for (int tag = 0; tag < DIRECTIONS; tag++)
            link_patch(halo, partition, (struct patch_id){rank, index}, tag);
    for (int flow = 0; flow < FLOWS; flow++)
        if (prepare(&halo->sends[flow], err) < 0 || prepare(&halo->receives[flow], err) < 0) {
            halo_destroy(halo);
            return NULL;
        }
    return halo;
}

static void wait_for(struct messages *list)
{
    RANKWISE_ZONE("halo wait");
    MPI_Waitall((int)list->count, list->requests, MPI_STATUSES_IGNORE);
}

static void release(struct messages *list)
{
    if (list->requests)
        wait_for(list);
    pages_unmap(&list->memory);
    free(list->requests);
    free(list->items);
}

void halo_destroy(struct halo *halo)
{
    if (!halo)
        return;
    for (int flow = 0; flow < FLOWS; flow++) {
        release(&halo->sends[flow]);
        release(&halo->receives[flow]);
    }
    for (int index = 0; index < halo->patch_count; index++)
        free(halo->copies[index].items);
    free(halo->copies);
    free(halo);
}

void halo_copy(const struct halo *halo, int index)
{
    const struct copies *copies = &halo->copies[index];
    for (const struct copy *copy = copies->items; copy < copies->items + copies->count; copy++) {
        struct array source = copy->source->cells;
        for (int axis = 0; axis < 3; axis++) {
            source.box.lo[axis] += copy->shift[axis];
            source.box.hi[axis] += copy->shift[axis];
        }
        array_copy(&halo->patches[index].cells, &source, &copy->region);
    }
}

static int cell_count(const struct message *message)
{
    return (int)box_cells(&message->buffer.box);
}

void halo_begin(struct halo *halo, int flow, int steps)
{
    struct messages *sends = &halo->sends[1 + flow], *receives = &halo->receives[1 + flow];
    for (size_t i = 0; i < receives->count; i++) {
        const struct message *message = &receives->items[i];
        MPI_Irecv(message->buffer.values, cell_count(message), MPI_DOUBLE, message->peer,
                  message->tag, MPI_COMM_WORLD, &receives->requests[i]);
    }
    if (sends->count == 0)
        return;
    wait_for(sends);

    RANKWISE_ZONE("halo send");
#pragma omp parallel for num_threads(halo->threads)
    for (size_t i = 0; i < sends->count; i++) {
        const struct message *message = &sends->items[i];
        struct array cells = patch_cells_after(message->patch, steps);
        array_copy(&message->buffer, &cells, &message->buffer.box);
    }
    for (size_t i = 0; i < sends->count; i++) {
        const struct message *message = &sends->items[i];
        MPI_Isend(message->buffer.values, cell_count(message), MPI_DOUBLE, message->peer,
                  message->tag, MPI_COMM_WORLD, &sends->requests[i]);
    }
}

void halo_end(struct halo *halo, int flow)
{
    struct messages *receives = &halo->receives[1 + flow];
    if (receives->count == 0)
        return;
    wait_for(receives);

    RANKWISE_ZONE("halo unpack");
#pragma omp parallel for num_threads(halo->threads)
    for (size_t i = 0; i < receives->count; i++) {
        const struct message *message = &receives->items[i];
        array_copy(&message->patch->cells, &message->buffer, &message->buffer.box);
    }
}

void halo_progress(struct halo *halo)
{
    for (int flow = 0, done; flow < FLOWS; flow++) {
        struct messages *receives = &halo->receives[flow];
        if (receives->count)
            MPI_Testall((int)receives->count, receives->requests, &done, MPI_STATUSES_IGNORE);
    }
}
