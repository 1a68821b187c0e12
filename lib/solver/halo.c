#include "solver/halo.h"

#include "common/memory.h"
#include "solver/assert.h"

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
    bool direct; /* whole planes, with no buffer */
};

struct messages {
    struct message *items;
    size_t count;
    MPI_Request *requests;
    MPI_Status *statuses; /* gcc takes MPICH's MPI_STATUSES_IGNORE for an overflow */
    bool under_way;
    struct pages memory;
};

struct halo {
    const struct patch *patches;
    int patch_count, threads, depth;
    bool overlap;
    const struct halo_memory *memory;
    struct copies *copies; /* for each patch */
    struct messages sends[FLOWS], receives[FLOWS];
};

const struct halo_memory halo_on_cpu = {pages_map, pages_unmap, array_copy, NULL};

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

static void link_remote(struct halo *halo, int index, struct patch_id neighbour,
                        const int direction[3], int tag)
{
    const struct patch *patch = &halo->patches[index];
    int flow = direction[patch->outer_axis];
    struct message message = {
        .patch = patch,
        .peer = neighbour.rank,
        .direct = !halo->overlap && flow &&
                  abs(direction[0]) + abs(direction[1]) + abs(direction[2]) == 1,
    };
    struct plotfile_box inside = border(patch->owned, direction, halo->depth, false);
    message.buffer = array_dense(&inside, NULL);
    message.tag = tag;
    message.receiving_patch = neighbour.index;
    add_message(&halo->sends[1 + flow], message);

    struct plotfile_box outside = border(patch->owned, direction, halo->depth, true);
    message.buffer = array_dense(&outside, NULL);
    message.tag = DIRECTIONS - 1 - tag;
    message.receiving_patch = index;
    add_message(&halo->receives[1 - flow], message);
}

static void link_local(struct halo *halo, int index, int source, const int direction[3])
{
    struct copy *copy = APPEND(halo->copies[index].items, halo->copies[index].count);
    copy->source = &halo->patches[source];
    copy->region = border(halo->patches[index].owned, direction, halo->depth, true);
    int back[3] = {-direction[0], -direction[1], -direction[2]};
    struct plotfile_box from = border(copy->source->owned, back, halo->depth, false);
    for (int axis = 0; axis < 3; axis++)
        copy->shift[axis] = copy->region.lo[axis] - from.lo[axis];
}

static void link_patch(struct halo *halo, const struct partition *partition, struct patch_id id)
{
    for (int tag = 0; tag < DIRECTIONS; tag++) {
        int direction[3] = {tag % 3 - 1, tag / 3 % 3 - 1, tag / 9 - 1};
        struct patch_id neighbour;
        if (tag == DIRECTIONS / 2 || !partition_neighbour(partition, id, direction, &neighbour))
            continue;
        if (neighbour.rank == id.rank)
            link_local(halo, id.index, neighbour.index, direction);
        else
            link_remote(halo, id.index, neighbour, direction, tag);
    }
}

static int64_t buffered_cells(const struct message *message)
{
    return message->direct ? 0 : box_cells(&message->buffer.box);
}

static int prepare(const struct halo *halo, struct messages *list, struct error *err)
{
    if (list->count == 0)
        return 0;
    qsort(list->items, list->count, sizeof *list->items, by_receiving_patch);
    size_t cells = 0;
    for (size_t i = 0; i < list->count; i++)
        cells += buffered_cells(&list->items[i]);
    list->requests = xcalloc(list->count, sizeof(MPI_Request));
    list->statuses = xcalloc(list->count, sizeof(MPI_Status));
    if (halo->memory->allocate(&list->memory, cells, err) < 0)
        return -1;
    double *next = list->memory.cells;
    for (size_t i = 0; i < list->count; i++) {
        list->items[i].buffer.values = next;
        next += buffered_cells(&list->items[i]);
    }
    return 0;
}

struct halo *halo_create(const struct partition *partition, const struct patch *patches, int rank,
                         bool overlap, const struct halo_memory *memory, struct error *err)
{
    struct halo *halo = xcalloc(1, sizeof *halo);
    halo->patches = patches;
    halo->patch_count = partition_patch_count(partition, rank);
    halo->threads = partition->threads;
    halo->depth = partition->depth;
    halo->overlap = overlap;
    halo->memory = memory;
    halo->copies = xcalloc(halo->patch_count + 1, sizeof *halo->copies);
    for (int index = 0; index < halo->patch_count; index++)
        link_patch(halo, partition, (struct patch_id){rank, index});
    for (int flow = 0; flow < FLOWS; flow++)
        if (prepare(halo, &halo->sends[flow], err) < 0 ||
            prepare(halo, &halo->receives[flow], err) < 0) {
            halo_destroy(halo);
            return NULL;
        }
    return halo;
}

static void wait_for(struct messages *list)
{
    if (!list->under_way)
        return;
    RANKWISE_ZONE("halo wait");
    list->under_way = false;
    MPI_Waitall((int)list->count, list->requests, list->statuses);
}

static void release(const struct halo *halo, struct messages *list)
{
    wait_for(list);
    halo->memory->release(&list->memory);
    free(list->requests);
    free(list->statuses);
    free(list->items);
}

void halo_destroy(struct halo *halo)
{
    if (!halo)
        return;
    for (int flow = 0; flow < FLOWS; flow++) {
        release(halo, &halo->sends[flow]);
        release(halo, &halo->receives[flow]);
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
        halo->memory->copy(&halo->patches[index].cells, &source, &copy->region);
    }
}

/* Where MPI finds or puts a message, and how many cells that is. */
static double *contents(const struct message *message, int *count)
{
    const struct array *cells = &message->patch->cells;
    const struct plotfile_box *region = &message->buffer.box;
    if (!message->direct) {
        *count = (int)box_cells(region);
        return message->buffer.values;
    }
    int outer = message->patch->outer_axis;
    *count = (int)(box_length(region, outer) * cells->stride[outer]);
    return cells->values + (region->lo[outer] - cells->box.lo[outer]) * cells->stride[outer];
}

static void post(struct messages *list, bool send)
{
    list->under_way = list->count > 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct message *message = &list->items[i];
        int count;
        double *cells = contents(message, &count);
        if (send)
            MPI_Isend(cells, count, MPI_DOUBLE, message->peer, message->tag, MPI_COMM_WORLD,
                      &list->requests[i]);
        else
            MPI_Irecv(cells, count, MPI_DOUBLE, message->peer, message->tag, MPI_COMM_WORLD,
                      &list->requests[i]);
    }
}

static void pack(const struct halo *halo, const struct messages *sends, int steps)
{
    RANKWISE_ZONE("halo pack");
#pragma omp parallel for num_threads(halo->threads)
    for (size_t i = 0; i < sends->count; i++) {
        const struct message *message = &sends->items[i];
        struct array cells = patch_cells_after(message->patch, steps);
        if (!message->direct)
            halo->memory->copy(&message->buffer, &cells, &message->buffer.box);
    }
}

static void unpack(const struct halo *halo, const struct messages *receives)
{
    RANKWISE_ZONE("halo unpack");
#pragma omp parallel for num_threads(halo->threads)
    for (size_t i = 0; i < receives->count; i++) {
        const struct message *message = &receives->items[i];
        if (!message->direct)
            halo->memory->copy(&message->patch->cells, &message->buffer, &message->buffer.box);
    }
}

static void finish_copies(const struct halo *halo, const struct messages *list)
{
    if (!halo->memory->wait || !list->count)
        return;
    RANKWISE_ZONE("gpu wait");
    halo->memory->wait();
}

void halo_begin(struct halo *halo, int flow, int steps)
{
    struct messages *sends = &halo->sends[1 + flow];
    HEAT_ASSERT(!halo->receives[1 + flow].under_way);
    finish_copies(halo, &halo->receives[1 + flow]); /* the last messages may not be unpacked yet */
    post(&halo->receives[1 + flow], false);
    wait_for(sends);
    if (sends->memory.cells)
        pack(halo, sends, steps);
    finish_copies(halo, sends);
    post(sends, true);
}

void halo_end(struct halo *halo, int flow)
{
    struct messages *receives = &halo->receives[1 + flow];
    wait_for(receives);
    if (receives->memory.cells)
        unpack(halo, receives);
}

void halo_exchange(struct halo *halo)
{
    for (int flow = -1; flow <= 1; flow++)
        halo_begin(halo, flow, 0);
    /* Whole planes must have left before their halos are filled. */
    wait_for(&halo->sends[0]);
    wait_for(&halo->sends[2]);
    for (int flow = -1; flow <= 1; flow++)
        halo_end(halo, flow);
}

void halo_progress(struct halo *halo)
{
    for (int flow = 0, done; flow < FLOWS; flow++) {
        struct messages *receives = &halo->receives[flow];
        if (receives->under_way)
            MPI_Testall((int)receives->count, receives->requests, &done, receives->statuses);
    }
}
