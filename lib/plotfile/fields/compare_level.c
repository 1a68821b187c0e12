/* compare_level.c: the values of one level, however each side is cut into boxes. */
#include "common/memory.h"
#include "plotfile/fields/compare.h"
#include "plotfile/io/index.h"
#include "plotfile/io/walk.h"

#include <inttypes.h>
#include <stdlib.h>

/* Small boxes keep their variables together, so several are compared before moving on. */
enum { GROUP = 8 };

/* Cells that a box of each side holds. */
struct overlap {
    size_t boxes[2];
    struct plotfile_box cells;
};

/* The worst cell is looked for at the end, in the one overlap that is known to hold it. */
struct finding {
    struct difference difference;
    double worst;
    struct overlap where;
};

struct comparer {
    struct finding *findings;
    struct cursor *other;
    double *group, *packed;
};

struct pass {
    const struct plotfile *files[2];
    int walked; /* which of the two; the other is searched */
    bool same_boxes;
    const struct match *variables;
    int variable_count;
    struct comparer workers[PARALLEL_MOST];
};

static void offer_worst(struct finding *finding, double worst, const struct overlap *where)
{
    int axis = 2;
    if (worst == 0 || worst < finding->worst)
        return;
    while (axis > 0 && where->cells.lo[axis] == finding->where.cells.lo[axis])
        axis--;
    if (worst > finding->worst || where->cells.lo[axis] < finding->where.cells.lo[axis]) {
        finding->worst = worst;
        finding->where = *where;
    }
}

static int compare_overlap(const struct pass *pass, const struct piece *piece,
                           const struct overlap *overlap, int variable, const plotfile_value *own,
                           struct error *err)
{
    const struct comparer *worker = &pass->workers[piece->worker];
    int side = !pass->walked;
    const plotfile_value *other =
        cursor_read(worker->other, piece->level, overlap->boxes[side],
                    pass->variables[variable].in[side], &overlap->cells, err);
    if (!other)
        return -1;
    int64_t count = box_cells(&overlap->cells);
    struct gap gap = side ? kernel_gap(own, other, count) : kernel_gap(other, own, count);
    difference_add(&worker->findings[variable].difference, gap, count);
    offer_worst(&worker->findings[variable], gap.mismatches ? INFINITY : gap.max, overlap);
    return 0;
}

static int compare_twins(const struct pass *pass, const struct piece *piece, struct error *err)
{
    struct overlap overlap = {{piece->box, piece->box}, piece->part};
    for (int variable = 0; variable < pass->variable_count; variable++) {
        const plotfile_value *own =
            piece_read(piece, pass->variables[variable].in[pass->walked], err);
        if (!own || compare_overlap(pass, piece, &overlap, variable, own, err) < 0)
            return -1;
    }
    return 0;
}

static const double *pack(double *packed, const double *values, const struct plotfile_box *whole,
                          const struct plotfile_box *part)
{
    int64_t length = box_length(part, 0);
    double *out = packed;
    for (int64_t k = part->lo[2]; k <= part->hi[2]; k++)
        for (int64_t j = part->lo[1]; j <= part->hi[1]; j++, out += length)
            memcpy(out, values + box_offset(whole, part->lo[0], j, k), length * sizeof *out);
    return packed;
}

/* In cells, so that nodes on shared faces are not counted twice. */
static int64_t volume_of(struct plotfile_box box, const int32_t nodal[3])
{
    for (int axis = 0; axis < 3; axis++)
        box.hi[axis] -= nodal[axis];
    return box_cells(&box);
}

static int compare_group(struct pass *pass, const struct piece *piece, int first, int count,
                         struct error *err)
{
    struct comparer *worker = &pass->workers[piece->worker];
    const struct plotfile_box *part = &piece->part;
    int64_t cells = box_cells(part);
    for (int i = 0; i < count; i++) {
        const plotfile_value *own =
            piece_read(piece, pass->variables[first + i].in[pass->walked], err);
        if (!own)
            return -1;
        memcpy(worker->group + i * cells, (const void *)own, cells * sizeof(double));
    }
    const struct box_index *index = source_index(pass->files[!pass->walked], piece->level);
    for (struct box_search search = box_search(index, part); box_search_next(&search);) {
        struct overlap overlap = {{search.box, search.box}, search.shared};
        overlap.boxes[pass->walked] = piece->box;
        for (int i = 0; i < count; i++) {
            const double *own =
                pack(worker->packed, worker->group + i * cells, part, &search.shared);
            if (compare_overlap(pass, piece, &overlap, first + i, own, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int visit(void *context, const struct piece *piece, struct error *err)
{
    struct pass *pass = context;
    struct comparer *worker = &pass->workers[piece->worker];
    if (!worker->findings) {
        worker->findings = xcalloc(pass->variable_count, sizeof *worker->findings);
        worker->other = cursor_open(pass->files[!pass->walked]);
        worker->group = xreallocarray(NULL, PIECE_CELLS, GROUP * sizeof(double));
        worker->packed = xreallocarray(NULL, PIECE_CELLS, sizeof(double));
    }
    if (pass->same_boxes)
        return compare_twins(pass, piece, err);
    int at_once = (int)(GROUP * PIECE_CELLS / box_cells(&piece->part));
    for (int first = 0; first < pass->variable_count; first += at_once) {
        int left = pass->variable_count - first;
        if (compare_group(pass, piece, first, left < at_once ? left : at_once, err) < 0)
            return -1;
    }
    return 0;
}

static struct finding gather(const struct pass *pass, int variable)
{
    struct finding all = {0};
    for (int i = 0; i < PARALLEL_MOST; i++) {
        if (!pass->workers[i].findings)
            continue;
        const struct finding *own = &pass->workers[i].findings[variable];
        const struct difference *part = &own->difference;
        struct gap gap = {part->max, 0, 0, part->largest, part->mismatches, part->shared_nans};
        difference_add(&all.difference, gap, part->count);
        total_merge(&all.difference.sum, part->sum);
        total_merge(&all.difference.sum_of_squares, part->sum_of_squares);
        offer_worst(&all, own->worst, &own->where);
    }
    return all;
}

static int find_worst_cell(const struct pass *pass, int level, int variable,
                           struct finding *finding, struct error *err)
{
    const struct overlap *where = &finding->where;
    struct cursor *cursors[] = {cursor_open(pass->files[0]), cursor_open(pass->files[1])};
    const plotfile_value *values[2];
    for (int side = 0; side < 2; side++)
        values[side] = cursor_read(cursors[side], level, where->boxes[side],
                                   pass->variables[variable].in[side], &where->cells, err);
    bool read = values[0] && values[1];
    for (int64_t i = 0; read && i < box_cells(&where->cells); i++)
        if (pair_distance(values[0][i], values[1][i]) == finding->worst) {
            box_cell_at(&where->cells, i, finding->difference.cell);
            finding->difference.a = values[0][i];
            finding->difference.b = values[1][i];
            break;
        }
    cursor_close(cursors[0]);
    cursor_close(cursors[1]);
    return read ? 0 : -1;
}

static void compare_coverage(struct comparison *comparison, const struct pass *pass, int level)
{
    const struct plotfile_level *walked = &pass->files[pass->walked]->mesh.levels[level];
    const struct box_index *index = source_index(pass->files[!pass->walked], level);
    int64_t shared = 0;
    for (size_t box = 0; box < walked->box_count; box++)
        for (struct box_search search = box_search(index, &walked->boxes[box]);
             box_search_next(&search);)
            shared += volume_of(search.shared, walked->nodal);
    for (int side = 0; side < 2; side++) {
        const struct plotfile_level *grid = &pass->files[side]->mesh.levels[level];
        int64_t alone = -shared;
        for (size_t box = 0; box < grid->box_count; box++)
            alone += volume_of(grid->boxes[box], grid->nodal);
        if (alone > 0)
            comparison_fault(comparison, "only %c has %" PRId64 " of the cells of level %d",
                             side ? 'B' : 'A', alone, level);
    }
}

int compare_level(struct comparison *comparison, int level, const struct match *variables,
                  int variable_count, struct error *err)
{
    const struct plotfile_level *a = &comparison->a->mesh.levels[level];
    const struct plotfile_level *b = &comparison->b->mesh.levels[level];
    struct pass pass = {
        .files = {comparison->a, comparison->b},
        /* Cutting small parts out of large boxes would read most of each many times over. */
        .walked = b->box_count < a->box_count,
        .same_boxes = a->box_count == b->box_count &&
                      memcmp(a->boxes, b->boxes, a->box_count * sizeof *a->boxes) == 0,
        .variables = variables,
        .variable_count = variable_count,
    };
    if (!pass.same_boxes)
        compare_coverage(comparison, &pass, level);
    struct walk walk = {.file = pass.files[pass.walked],
                        .level = level,
                        .variables_read = variable_count,
                        .visit = visit,
                        .context = &pass};
    int status = walk_level(&walk, err);

    for (int variable = 0; variable < variable_count && status == 0; variable++) {
        struct finding finding = gather(&pass, variable);
        if (finding.worst > 0)
            status = find_worst_cell(&pass, level, variable, &finding, err);
        finding.difference.name = comparison->a->mesh.variables[variables[variable].in[0]];
        finding.difference.level = level;
        *APPEND(comparison->differences, comparison->difference_count) = finding.difference;
    }
    for (int i = 0; i < PARALLEL_MOST; i++) {
        cursor_close(pass.workers[i].other);
        free(pass.workers[i].findings);
        free(pass.workers[i].group);
        free(pass.workers[i].packed);
    }
    return status;
}
