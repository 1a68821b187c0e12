/* settings_problem.c: the keys that decide the answer. What a file to start from has said stands
 * as the default. */
#include "solver/settings_parts.h"

#include <inttypes.h>
#include <math.h>

/* Below the limit, so that the shortest waves die away too. */
static const double default_dt_share = 0.9;

static const char *const face_names[] = {"periodic", "fixed", "insulated", NULL};
static const char *const shape_names[] = {"gaussian", "mode", "box", "uniform", "random", NULL};
static const char axis_names[] = "xyz";

static const struct {
    const char *corner, *face, *value;
} side_keys[2] = {{"prob_lo", "bc_lo", "bc_lo_value"}, {"prob_hi", "bc_hi", "bc_hi_value"}};

/* The node to blame: that of KEY, or else that of OTHER, or else the whole file. */
static const struct config *blame(const struct config *keys, const char *key, const char *other)
{
    const struct config *node = config_find(keys, key);
    node = node ? node : config_find(keys, other);
    return node ? node : keys;
}

static int read_new_grid(struct problem *problem, const struct config *keys, struct error *err)
{
    int64_t dim = config_length(config_find(keys, "n_cell")) == 2 ? 2 : 3;
    int64_t cells[3] = {32, 32, 32};
    if (config_integer(config_find(keys, "dim"), 1, 3, &dim, err) < 0 ||
        settings_integers(keys, "n_cell", (int)dim, cells, err) < 0)
        return -1;
    problem->dim = (int)dim;
    for (int axis = 0; axis < dim; axis++) {
        problem->domain.hi[axis] = (int32_t)cells[axis] - 1;
        problem->corner[HIGH][axis] = 1;
    }
    if (box_size(&problem->domain) > MOST_CELLS)
        return config_error(config_find(keys, "n_cell"), err, "makes more than %g cells",
                            MOST_CELLS);
    return 0;
}

static int check_same_grid(const struct problem *problem, const char *path,
                           const struct config *keys, struct error *err)
{
    int64_t dim = problem->dim, cells[3] = {0};
    if (config_integer(config_find(keys, "dim"), 1, 3, &dim, err) < 0)
        return -1;
    if (dim != problem->dim)
        return config_error(config_find(keys, "dim"), err, "%s is %dD; leave dim out", path,
                            problem->dim);
    if (settings_integers(keys, "n_cell", problem->dim, cells, err) < 0)
        return -1;
    for (int axis = 0; axis < problem->dim; axis++)
        if (cells[axis] && cells[axis] != box_length(&problem->domain, axis))
            return config_error(config_find(keys, "n_cell"), err,
                                "%s has %" PRId64 " cells along %c, not %" PRId64
                                "; leave n_cell out, or make it match",
                                path, box_length(&problem->domain, axis), axis_names[axis],
                                cells[axis]);
    return 0;
}

static int check_axis(const struct problem *problem, int axis, const struct config *keys,
                      struct error *err)
{
    double dx = problem_dx(problem, axis);
    if (!(dx >= 1e-100 && dx <= 1e100))
        return config_error(blame(keys, "prob_hi", "prob_lo"), err,
                            "cells would be %g wide along %c; prob_hi must lie above prob_lo, with "
                            "cells from 1e-100 to 1e100 wide",
                            dx, axis_names[axis]);
    if ((problem->face[LOW][axis] == FACE_PERIODIC) != (problem->face[HIGH][axis] == FACE_PERIODIC))
        return config_error(blame(keys, "bc_hi", "bc_lo"), err,
                            "only one face along %c is periodic; bc_lo and bc_hi must both be, or "
                            "neither",
                            axis_names[axis]);
    return 0;
}

static int check_value_is_used(const struct problem *problem, int side, const struct config *keys,
                               struct error *err)
{
    bool given = false, used = false;
    for (int axis = 0; axis < problem->dim; axis++) {
        given |= problem->face_value[side][axis] != 0;
        used |= problem->face[side][axis] == FACE_FIXED;
    }
    const struct config *node = config_find(keys, side_keys[side].value);
    if (node && given && !used)
        return config_error(node, err,
                            "this value is not used, because no such face is fixed; add %s=fixed",
                            side_keys[side].face);
    return 0;
}

static int read_faces(struct problem *problem, const struct config *keys, struct error *err)
{
    int dim = problem->dim;
    for (int side = LOW; side <= HIGH; side++) {
        if (settings_numbers(keys, side_keys[side].corner, dim, problem->corner[side], err) < 0 ||
            settings_numbers(keys, side_keys[side].value, dim, problem->face_value[side], err) <
                0 ||
            settings_choices(keys, side_keys[side].face, dim, face_names, problem->face[side],
                             err) < 0 ||
            check_value_is_used(problem, side, keys, err) < 0)
            return -1;
        for (int axis = dim; axis < 3; axis++)
            problem->face[side][axis] = FACE_INSULATED;
    }
    for (int axis = 0; axis < dim; axis++)
        if (check_axis(problem, axis, keys, err) < 0)
            return -1;
    return 0;
}

static int read_positive(const struct config *keys, const char *key, double *value,
                         struct error *err)
{
    const struct config *node = config_find(keys, key);
    if (config_number(node, value, err) < 0)
        return -1;
    if (node && !(*value >= 1e-100 && *value <= 1e100))
        return config_error(node, err, "must be positive, from 1e-100 to 1e100");
    return 0;
}

static int read_time_step(struct problem *problem, const struct config *keys, struct error *err)
{
    bool allow_unstable = false;
    if (read_positive(keys, "diffusivity", &problem->diffusivity, err) < 0 ||
        read_positive(keys, "dt", &problem->dt, err) < 0 ||
        config_boolean(config_find(keys, "allow_unstable_dt"), &allow_unstable, err) < 0)
        return -1;
    double limit = problem_stable_dt(problem);
    if (problem->dt == 0)
        problem->dt = default_dt_share * limit;
    /* The limit as it is printed must pass, however it was rounded. */
    if (problem->dt > limit * (1 + 1e-9) && !allow_unstable)
        return config_error(blame(keys, "dt", "diffusivity"), err,
                            "a dt of %g is unstable on this grid, where the limit is %.10g; leave "
                            "dt out for a stable one, or set allow_unstable_dt=1",
                            problem->dt, limit);
    return 0;
}

static int read_shape(struct initial *initial, const struct problem *problem,
                      const struct config *keys, struct error *err)
{
    if (config_choice(config_find(keys, "init"), shape_names, &initial->shape, err) < 0)
        return -1;
    initial->base = initial->shape == SHAPE_GAUSSIAN ? 1 : 0;
    initial->amplitude = 1;
    initial->width = INFINITY;
    for (int axis = 0; axis < problem->dim; axis++) {
        double low = problem->corner[LOW][axis], high = problem->corner[HIGH][axis];
        initial->centre[axis] = (low + high) / 2;
        initial->width = fmin(initial->width, (high - low) / 10);
    }
    if (config_number(config_find(keys, "init_base"), &initial->base, err) < 0 ||
        config_number(config_find(keys, "init_amplitude"), &initial->amplitude, err) < 0 ||
        read_positive(keys, "init_width", &initial->width, err) < 0)
        return -1;
    return settings_numbers(keys, "init_center", problem->dim, initial->centre, err);
}

int settings_read_problem(struct settings *settings, const struct config *keys, struct error *err)
{
    struct problem *problem = &settings->problem;
    struct initial *initial = &settings->initial;
    int status = initial->source == FROM_SHAPE ? read_new_grid(problem, keys, err)
                                               : check_same_grid(problem, initial->path, keys, err);
    if (status < 0 || read_faces(problem, keys, err) < 0 || read_time_step(problem, keys, err) < 0)
        return -1;
    return read_shape(initial, problem, keys, err);
}
