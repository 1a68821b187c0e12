/* settings_values.c: paths, and values that are given per axis. */
#include "solver/settings_parts.h"

/* Leaves room for a step number and a suffix. */
enum { LONGEST_PATH = PATH_MAX - 64 };

static int find_per_axis(const struct config *keys, const char *key, int dim,
                         const struct config *items[3], struct error *err)
{
    const struct config *node = config_find(keys, key);
    size_t count = config_length(node);
    /* As in AMReX, a 2D run takes the first two of three values. */
    if (node && count != 1 && (count < (size_t)dim || count > 3))
        return config_error(node, err, "has %zu values; give one, or one for each of the %d axes",
                            count, dim);
    for (int axis = 0; node && axis < dim; axis++)
        items[axis] = config_item(node, count == 1 ? 0 : axis);
    return 0;
}

int settings_integers(const struct config *keys, const char *key, int dim, int64_t values[3],
                      struct error *err)
{
    const struct config *items[3] = {0};
    int status = find_per_axis(keys, key, dim, items, err);
    for (int axis = 0; axis < 3 && status == 0; axis++)
        status = config_integer(items[axis], 1, BOX_INDEX_LIMIT, &values[axis], err);
    return status;
}

int settings_numbers(const struct config *keys, const char *key, int dim, double values[3],
                     struct error *err)
{
    const struct config *items[3] = {0};
    int status = find_per_axis(keys, key, dim, items, err);
    for (int axis = 0; axis < 3 && status == 0; axis++)
        status = config_number(items[axis], &values[axis], err);
    return status;
}

int settings_choices(const struct config *keys, const char *key, int dim,
                     const char *const *choices, int values[3], struct error *err)
{
    const struct config *items[3] = {0};
    int status = find_per_axis(keys, key, dim, items, err);
    for (int axis = 0; axis < 3 && status == 0; axis++)
        status = config_choice(items[axis], choices, &values[axis], err);
    return status;
}

int settings_path(const struct config *keys, const char *key, char path[PATH_MAX],
                  struct error *err)
{
    const struct config *node = config_find(keys, key);
    const char *text = NULL;
    if (config_text(node, &text, err) < 0)
        return -1;
    if (text && strlen(text) > LONGEST_PATH)
        return config_error(node, err, "is longer than %d bytes", LONGEST_PATH);
    if (text)
        snprintf(path, PATH_MAX, "%s", text);
    return 0;
}
