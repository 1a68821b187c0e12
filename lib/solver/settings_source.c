/* settings_source.c: the checkpoint or plotfile that a run starts from. */
#include "solver/settings_parts.h"

#include "solver/checkpoint.h"
#include "solver/schedule.h"

#include <err.h>
#include <math.h>
#include <strings.h>
#include <sys/stat.h>

/* A plotfile may hold only a part of its domain, as an extracted region does. */
static int take_grid(struct problem *problem, const struct plotfile_mesh *mesh, const char *path,
                     struct error *err)
{
    const struct plotfile_level *level = &mesh->levels[0];
    if (mesh->level_count > 1)
        return error_set(err, "%s has %d levels; keep one with convert-plotfile", path,
                         mesh->level_count);
    if (level_is_nodal(level) || level->box_count == 0)
        return error_set(err, "%s has no values at cell centres", path);
    problem->dim = mesh->dim;
    problem->domain = box_around(level->boxes, level->box_count);
    if ((double)level_cells(level) < box_size(&problem->domain))
        return error_set(err, "the boxes of %s leave holes, where there would be no value", path);
    for (int axis = 0; axis < mesh->dim; axis++) {
        int32_t last = problem->domain.hi[axis];
        problem->corner[LOW][axis] = mesh_face(mesh, 0, axis, problem->domain.lo[axis]);
        problem->corner[HIGH][axis] = last == level->domain.hi[axis]
                                          ? mesh->prob_hi[axis]
                                          : mesh_face(mesh, 0, axis, last + 1);
    }
    if (mesh->coordinates != PLOTFILE_CARTESIAN)
        warnx("%s is not Cartesian; its values are put on a Cartesian grid", path);
    return 0;
}

static int choose_variable(struct initial *initial, const struct plotfile *file, const char *name,
                           struct error *err)
{
    const struct plotfile_mesh *mesh = plotfile_mesh(file);
    initial->variable = plotfile_variable(file, name ? name : "phi", err);
    if (initial->variable >= 0 || name)
        return initial->variable < 0 ? -1 : 0;
    initial->variable = 0;
    if (mesh->variable_count > 1)
        warnx("starting from '%s' of %s; init_variable chooses another", mesh->variables[0],
              initial->path);
    return 0;
}

static int describe_plotfile(struct settings *settings, const struct config *keys, bool continued,
                             struct error *err)
{
    struct initial *initial = &settings->initial;
    const char *name = NULL;
    if (config_text(config_find(keys, "init_variable"), &name, err) < 0)
        return -1;
    struct plotfile *file = plotfile_open(initial->path, err);
    if (!file)
        return -1;
    const struct plotfile_mesh *mesh = plotfile_mesh(file);
    initial->source = FROM_PLOTFILE;
    if (continued && isfinite(mesh->time) && mesh->levels[0].step >= 0)
        initial->moment = (struct moment){mesh->levels[0].step, mesh->time};
    int status = take_grid(&settings->problem, mesh, initial->path, err);
    if (status == 0)
        status = choose_variable(initial, file, name, err);
    plotfile_close(file);
    return status;
}

static int describe_restart(struct settings *settings, const struct config *keys, struct error *err)
{
    struct initial *initial = &settings->initial;
    struct stat info;
    if (stat(initial->path, &info) < 0)
        return error_system(err, "%s", initial->path);
    if (S_ISDIR(info.st_mode))
        return describe_plotfile(settings, keys, true, err);
    initial->source = FROM_CHECKPOINT;
    return checkpoint_describe(initial->path, &settings->problem, &initial->moment, err);
}

int settings_read_source(struct settings *settings, const struct config *keys, struct error *err)
{
    char *path = settings->initial.path;
    if (settings_path(keys, "restart", path, err) < 0)
        return -1;
    if (strcasecmp(path, "latest") == 0)
        schedule_find_latest(&settings->checkpoints, CHECKPOINT_SUFFIX, path);
    if (*path)
        return describe_restart(settings, keys, err);
    if (settings_path(keys, "init_file", path, err) < 0)
        return -1;
    return *path ? describe_plotfile(settings, keys, false, err) : 0;
}
