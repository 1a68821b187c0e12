#include "solver/partition.h"

#include <math.h>
#include <sys/param.h>

enum {
    /* A tile holds whole rows for all the steps of a pass, and must stay in cache. */
    LONGEST_ROW_2D = 2048,
    LONGEST_ROW_3D = 640,
    LARGEST_WHOLE_PLANE = 9000,
    MOST_DEPTH_2D = 16,
    MOST_DEPTH_3D = 8,
    /* A core's share of the last cache holds about this many. */
    CACHED_CELLS = 500000,
    /* Starting a pass, and waiting for other ranks or threads, take as long as so many cells. */
    START_CELLS = 256,
    WAIT_CELLS = 8192,
};

/* What a pass costs beside its steps, in steps. */
static const double memory_pass_cost = 3, cached_pass_cost = 0.04;

/* What a pair of halos costs, as so many more cells along the axis. Those along x are copied in
 * short runs, and those along the outer axis travel during the pass. */
static const double halo_cost[3] = {32, 16, 14};

static bool has_halos(const struct partition *partition, int axis, int64_t pieces)
{
    bool wraps_itself = axis == 0 || (axis == 1 && partition->thin);
    return pieces > 1 || (partition->periodic[axis] && !wraps_itself);
}

static int pieces_along(const struct partition *partition, int axis)
{
    return partition->ranks[axis] * partition->patches[axis];
}

/* Cut LENGTH into at most MOST pieces, so that the largest with its halos is as small as can be. */
static void choose_cuts(const struct partition *partition, const int64_t length[3], int most,
                        int best[3])
{
    double least = INFINITY;
    int cuts[3];
    for (cuts[0] = 1; cuts[0] <= MIN(length[0], most); cuts[0]++)
        for (cuts[1] = 1; cuts[1] <= MIN(length[1], most / cuts[0]); cuts[1]++) {
            cuts[2] = (int)MIN(length[2], most / cuts[0] / cuts[1]);
            double cost = 1;
            for (int axis = 0; axis < 3; axis++) {
                int64_t longest = howmany(length[axis], cuts[axis]);
                cost *= (double)longest +
                        (has_halos(partition, axis, cuts[axis]) ? halo_cost[axis] : 0);
            }
            if (cost < least) {
                least = cost;
                memcpy(best, cuts, sizeof cuts);
            }
        }
}

/* The time of a step with halos of DEPTH, where that of the owned cells in cache is 1. Deep halos
 * save passes over memory and messages, at the price of cells that are computed twice. */
static double step_cost(const struct partition *partition, int depth)
{
    double computed = 1, stored = 1;
    for (int axis = 0; axis < 3; axis++) {
        double length = (double)partition_shortest(partition, axis);
        if (has_halos(partition, axis, pieces_along(partition, axis))) {
            computed *= 1 + (depth - 1) / length;
            stored *= 1 + 2 * depth / length;
        }
    }
    double workers = (double)partition_rank_count(partition) * partition->threads;
    double cells = box_size(&partition->domain) / workers;
    double pass = cells > CACHED_CELLS ? memory_pass_cost * stored : cached_pass_cost;
    return computed + (pass + (workers > 1 ? WAIT_CELLS : START_CELLS) / cells) / depth;
}

static int choose_depth(const struct partition *partition, int outer_axis)
{
    /* Halos add at most half to any axis. */
    int64_t most = outer_axis == 2 ? MOST_DEPTH_3D : MOST_DEPTH_2D;
    for (int axis = pieces_along(partition, 0) > 1 ? 0 : 1; axis <= outer_axis; axis++)
        if (axis != 1 || !partition_has_whole_planes(partition))
            most = MIN(most, partition_shortest(partition, axis) / 4);
    int depth = 1;
    while (depth < most && step_cost(partition, depth + 1) < step_cost(partition, depth))
        depth++;
    return depth;
}

static struct partition cut_among_ranks(const struct problem *problem, int ranks)
{
    struct partition partition = {
        .domain = problem->domain, .ranks = {1, 1, 1}, .patches = {1, 1, 1}, .threads = 1};
    int64_t length[3];
    for (int axis = 0; axis < 3; axis++) {
        partition.periodic[axis] = problem->face[LOW][axis] == FACE_PERIODIC;
        length[axis] = box_length(&problem->domain, axis);
    }
    partition.thin = problem->dim == 3 && length[1] <= KERNEL_MOST_ROWS;
    choose_cuts(&partition, length, ranks, partition.ranks);
    return partition;
}

struct partition partition_one_patch_each(const struct problem *problem, int ranks, int most_depth)
{
    struct partition partition = cut_among_ranks(problem, ranks);
    partition.depth = most_depth;
    /* A halo comes from the nearest neighbour alone. */
    for (int axis = 0; axis < 3; axis++)
        if (has_halos(&partition, axis, partition.ranks[axis]))
            partition.depth = (int)MIN(partition.depth, partition_shortest(&partition, axis));
    return partition;
}

struct partition partition_choose(const struct problem *problem, int ranks, int threads)
{
    struct partition partition = cut_among_ranks(problem, ranks);
    int64_t length[3];
    for (int axis = 0; axis < 3; axis++)
        length[axis] = partition_shortest(&partition, axis);
    int64_t worthwhile = MAX(1, length[0] * length[1] * length[2] / WAIT_CELLS);
    choose_cuts(&partition, length, (int)MIN(threads, worthwhile), partition.patches);
    partition.threads = partition_patch_count(&partition, 0);

    int64_t longest_row = problem->dim == 3 ? LONGEST_ROW_3D : LONGEST_ROW_2D;
    if (partition_has_whole_planes(&partition))
        longest_row = MIN(LONGEST_ROW_2D, LARGEST_WHOLE_PLANE / (length[1] + 2));
    int64_t row = length[0] / partition.patches[0];
    partition.patches[0] *= (int)howmany(row, longest_row);
    partition.depth = choose_depth(&partition, problem_outer_axis(problem));
    return partition;
}

int partition_rank_count(const struct partition *partition)
{
    return partition->ranks[0] * partition->ranks[1] * partition->ranks[2];
}

int partition_patch_count(const struct partition *partition, int rank)
{
    const int *patches = partition->patches;
    return rank < partition_rank_count(partition) ? patches[0] * patches[1] * patches[2] : 0;
}

/* Piece NUMBER of BOX, when it is cut evenly. */
static struct plotfile_box piece_of(const struct plotfile_box *box, const int cuts[3], int number)
{
    struct plotfile_box piece;
    for (int axis = 0; axis < 3; number /= cuts[axis++]) {
        int64_t place = number % cuts[axis], length = box_length(box, axis);
        piece.lo[axis] = box->lo[axis] + (int32_t)(length * place / cuts[axis]);
        piece.hi[axis] = box->lo[axis] + (int32_t)(length * (place + 1) / cuts[axis]) - 1;
    }
    return piece;
}

struct plotfile_box partition_rank_box(const struct partition *partition, int rank)
{
    return piece_of(&partition->domain, partition->ranks, rank);
}

struct plotfile_box partition_patch_box(const struct partition *partition, struct patch_id id)
{
    struct plotfile_box share = partition_rank_box(partition, id.rank);
    return piece_of(&share, partition->patches, id.index);
}

int64_t partition_longest_share(const struct partition *partition, int axis)
{
    return howmany(box_length(&partition->domain, axis), partition->ranks[axis]);
}

int64_t partition_shortest(const struct partition *partition, int axis)
{
    return box_length(&partition->domain, axis) / pieces_along(partition, axis);
}

bool partition_has_whole_planes(const struct partition *partition)
{
    return partition->thin && pieces_along(partition, 1) == 1;
}

bool partition_neighbour(const struct partition *partition, struct patch_id id,
                         const int direction[3], struct patch_id *neighbour)
{
    struct patch_id unit = {1, 1};
    *neighbour = (struct patch_id){0};
    for (int axis = 0; axis < 3; axis++) {
        int ranks = partition->ranks[axis], patches = partition->patches[axis];
        int count = ranks * patches;
        int place = id.rank / unit.rank % ranks * patches + id.index / unit.index % patches +
                    direction[axis];
        bool wraps = partition->periodic[axis] && has_halos(partition, axis, count);
        if ((place < 0 || place == count) && !wraps)
            return false;
        place = (place + count) % count;
        neighbour->rank += place / patches * unit.rank;
        neighbour->index += place % patches * unit.index;
        unit = (struct patch_id){unit.rank * ranks, unit.index * patches};
    }
    return true;
}
