#include "plotfile/io/walk.h"

#include "common/memory.h"
#include "common/sort.h"

#include <math.h>
#include <stdlib.h>

/* Costs are in values read. */
enum { VISIT_COST = 256, SMALLEST_TASK = 16384, TASKS_WANTED = 256, LARGEST_TASK = 1 << 20 };

/* Where a task starts. It ends where the next one starts. */
struct start {
    size_t turn;
    int64_t piece;
};

struct tour {
    const struct walk *walk;
    uint32_t *boxes; /* that are to be visited, in turn */
    size_t box_count;
    struct start *starts;
    size_t start_count;
    struct cursor *cursors[PARALLEL_MOST];
};

static bool clip(const struct walk *walk, size_t box, struct plotfile_box *part)
{
    const struct plotfile_box *whole = &walk->file->mesh.levels[walk->level].boxes[box];
    return box_intersect(whole, walk->region ? walk->region : whole, part);
}

static int compare_places(const void *a, const void *b, void *places)
{
    const struct place *left = (struct place *)places + *(const uint32_t *)a;
    const struct place *right = (struct place *)places + *(const uint32_t *)b;
    if (left->file != right->file)
        return left->file < right->file ? -1 : 1;
    return SMALLER_FIRST(left->offset, right->offset);
}

static double cost_of(const struct walk *walk, const struct plotfile_box *part)
{
    return box_size(part) * walk->variables_read + VISIT_COST;
}

/* Returns what visiting them costs. */
static double choose_boxes(struct tour *tour)
{
    const struct walk *walk = tour->walk;
    struct place *places = walk->file->stores[walk->level].places;
    size_t count =
        walk->box_count ? walk->box_count : walk->file->mesh.levels[walk->level].box_count;
    double cost = 0;
    bool sorted = true;
    tour->boxes = xcalloc(count, sizeof *tour->boxes);
    for (uint32_t box = walk->first_box; box < walk->first_box + count; box++) {
        struct plotfile_box part;
        if (!clip(walk, box, &part))
            continue;
        if (tour->box_count)
            sorted &= compare_places(&tour->boxes[tour->box_count - 1], &box, places) <= 0;
        tour->boxes[tour->box_count++] = box;
        cost += cost_of(walk, &part);
    }
    if (!sorted && !walk->in_box_order)
        qsort_r(tour->boxes, tour->box_count, sizeof *tour->boxes, compare_places, places);
    return cost;
}

static void plan_tasks(struct tour *tour, double total_cost)
{
    double budget = fmax(SMALLEST_TASK, fmin(total_cost / TASKS_WANTED, LARGEST_TASK)), left = 0;
    for (size_t turn = 0; turn < tour->box_count; turn++) {
        struct plotfile_box part;
        clip(tour->walk, tour->boxes[turn], &part);
        int64_t pieces = box_piece_count(&part);
        double cost = cost_of(tour->walk, &part) / (double)pieces;
        for (int64_t piece = 0; piece < pieces; piece++) {
            if (left <= 0) {
                *APPEND(tour->starts, tour->start_count) = (struct start){turn, piece};
                left = budget;
            }
            left -= cost;
        }
    }
    *APPEND(tour->starts, tour->start_count) = (struct start){tour->box_count, 0};
}

static int run_task(void *context, int worker, int64_t task, struct error *err)
{
    struct tour *tour = context;
    const struct walk *walk = tour->walk;
    if (!tour->cursors[worker])
        tour->cursors[worker] = cursor_open(walk->file);
    struct piece piece = {.level = walk->level, .worker = worker, .cursor = tour->cursors[worker]};
    struct start at = tour->starts[task], end = tour->starts[task + 1];
    while (at.turn != end.turn || at.piece != end.piece) {
        struct plotfile_box part;
        piece.box = tour->boxes[at.turn];
        clip(walk, piece.box, &part);
        piece.part = box_piece(&part, at.piece);
        if (walk->visit(walk->context, &piece, err) < 0)
            return -1;
        if (++at.piece == box_piece_count(&part))
            at = (struct start){at.turn + 1, 0};
    }
    return 0;
}

int walk_level(const struct walk *walk, struct error *err)
{
    /* With no variables, nothing on disk bounds the size of a box. */
    if (!walk->variables_read)
        return 0;
    struct tour tour = {.walk = walk};
    plan_tasks(&tour, choose_boxes(&tour));
    int status = parallel_for((int64_t)tour.start_count - 1, PARALLEL_MOST, run_task, &tour, err);
    for (int worker = 0; worker < PARALLEL_MOST; worker++)
        cursor_close(tour.cursors[worker]);
    free(tour.starts);
    free(tour.boxes);
    return status;
}
