#include "solver/plot.h"

#include "common/error.h"
#include "common/memory.h"
#include "solver/boxes.h"
#include "solver/world.h"

#include <math.h>
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static struct plotfile_draft *open_draft(const char *path, const struct plotfile_mesh *mesh,
                                         struct plotfile_storage storage, struct error *err)
{
    char folder[PATH_MAX] = "";
    struct plotfile_draft *draft = NULL;
    if (world_rank() == 0 && (draft = plotfile_draft_create(path, mesh, storage, err)))
        snprintf(folder, sizeof folder, "%s", plotfile_draft_folder(draft));
    world_share(folder, sizeof folder);
    if (world_rank() > 0 && *folder)
        draft = plotfile_draft_join(folder, mesh, storage, err);
    if (world_agree(draft ? 0 : -1, err) == 0)
        return draft;
    plotfile_draft_close(draft);
    return NULL;
}

/* Pieces are gathered from the patches first, so that writes are long however those are cut. */
static int write_box(struct plotfile_writer *writer, const struct field *field, size_t box,
                     const struct plotfile_box *part, double *buffer, struct plotfile_range *range,
                     struct error *err)
{
    for (int64_t number = 0; number < box_piece_count(part); number++) {
        struct plotfile_box piece = box_piece(part, number);
        struct array values = array_dense(&piece, buffer);
        field_get(field, &values);
        if (plotfile_write(writer, 0, box, 0, &piece, buffer, values.stride[1], values.stride[2],
                           range, err) < 0)
            return -1;
    }
    return 0;
}

static int write_share(const struct plotfile_draft *draft, const struct plotfile_level *level,
                       const struct field *field, struct plotfile_range *ranges, struct error *err)
{
    struct plotfile_writer *writer = plotfile_writer_open(draft);
    double *buffer = xreallocarray(NULL, PIECE_CELLS, sizeof *buffer);
    int status = 0;
    for (size_t box = 0; box < level->box_count && status == 0; box++) {
        struct plotfile_box part;
        ranges[box] = (struct plotfile_range){INFINITY, -INFINITY};
        if (field->patch_count && box_intersect(&level->boxes[box], &field->owned, &part))
            status = write_box(writer, field, box, &part, buffer, &ranges[box], err);
    }
    free(buffer);
    struct error later;
    return plotfile_writer_close(writer, status < 0 ? &later : err) < 0 ? -1 : status;
}

static void negate_maxima(struct plotfile_range *ranges, size_t count)
{
    for (size_t box = 0; box < count; box++)
        ranges[box].max = -ranges[box].max;
}

static int commit(struct plotfile_draft *draft, struct plotfile_range *ranges, size_t count,
                  struct error *err)
{
    bool first = world_rank() == 0;
    negate_maxima(ranges, count);
    MPI_Reduce(first ? MPI_IN_PLACE : ranges, ranges, 2 * (int)count, MPI_DOUBLE, MPI_MIN, 0,
               MPI_COMM_WORLD);
    negate_maxima(ranges, count);
    return world_agree(first ? plotfile_draft_commit(draft, ranges, err) : 0, err);
}

int plot_write(const struct field *field, const struct settings *settings, struct moment moment,
               const char *path, struct error *err)
{
    RANKWISE_ZONE("write plotfile");
    const struct problem *problem = &field->problem;
    struct plotfile_level level = {
        .domain = problem->domain,
        .step = moment.step,
        .box_count = boxes_count(&problem->domain, settings->max_grid_size),
        .boxes = boxes_cut(&problem->domain, settings->max_grid_size),
    };
    struct plotfile_mesh mesh = {
        .dim = problem->dim,
        .time = moment.time,
        .variable_count = 1,
        .variables = (char *[]){"phi"},
        .level_count = 1,
        .levels = &level,
    };
    for (int axis = 0; axis < problem->dim; axis++) {
        mesh.prob_lo[axis] = problem->corner[LOW][axis];
        mesh.prob_hi[axis] = problem->corner[HIGH][axis];
        level.dx[axis] = problem_dx(problem, axis);
    }
    struct plotfile_storage storage = {
        .file_count = (int)MIN(settings->plot_file_count, partition_rank_count(&field->partition))};

    struct plotfile_draft *draft = open_draft(path, &mesh, storage, err);
    struct plotfile_range *ranges = xcalloc(level.box_count, sizeof *ranges);
    int status = draft ? world_agree(write_share(draft, &level, field, ranges, err), err) : -1;
    if (status == 0)
        status = commit(draft, ranges, level.box_count, err);
    plotfile_draft_close(draft);
    free(ranges);
    free(level.boxes);
    return status;
}
