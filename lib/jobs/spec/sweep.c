#include "jobs/spec/sweep.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/spec/hash.h"
#include "jobs/spec/job.h"
#include "jobs/spec/keys.h"
#include "jobs/spec/launch_options.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/template.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These belong to the sweep as a whole. */
static const char *const SWEEP_KEYS[] = {"sweep",   "pack",         "at_once", "array_limit",
                                         "scaling", "submitted_as", NULL};
/* A value may have one of these names without meaning the setting. */
static const char *const FREE_NAMES[] = {"repeat", "share", "step", NULL};
static const char *const FIXED_KEYS[] = {"name",           "out",           "after",
                                         "submitted_from", "keep_finished", NULL};

static bool is_setting(const char *name)
{
    return keys_include(name) && !text_is_among(name, FREE_NAMES);
}

/* Of the axes that have values so far; it stops counting past the limit. */
static int64_t combinations(const struct config *grid)
{
    int64_t count = 1;
    for (size_t i = 0; i < grid->count && count <= SWEEP_MOST_CASES; i++)
        count *= grid->children[i]->count ? grid->children[i]->count : 1;
    return count;
}

static int refuse_size(const struct config *node, struct error *err)
{
    return config_error(node, err, "more than the limit of %d cases", SWEEP_MOST_CASES);
}

/* {from: 1, to: 9, step: 2} */
static int expand_range(const struct config *range, struct config *values, struct error *err)
{
    static const char *const keys[] = {"from", "to", "step"};
    int64_t from = 1, to = 0, step = 1;
    if (config_check_keys(range, keys, COUNT_OF(keys), err) < 0 ||
        config_integer(config_find(range, "from"), INT32_MIN, INT32_MAX, &from, err) < 0 ||
        config_integer(config_find(range, "to"), from, INT32_MAX, &to, err) < 0 ||
        config_integer(config_find(range, "step"), 1, INT32_MAX, &step, err) < 0)
        return -1;
    if (!config_find(range, "to"))
        return config_error(range, err, "a range needs `to`");
    if ((to - from) / step >= SWEEP_MOST_CASES / combinations(values->parent))
        return refuse_size(range, err);
    for (int64_t value = from; value <= to; value += step) {
        char text[24];
        snprintf(text, sizeof text, "%" PRId64, value);
        config_append(values, config_create_scalar(text, range->file, range->line));
    }
    return 0;
}

static int add_axis(struct config *grid, const char *name, const struct config *axis,
                    struct error *err);

/* `solver: {n_cell: [8, 16]}` is the axis solver.n_cell. */
static int add_group(struct config *grid, const char *name, const struct config *group,
                     struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < group->count && result == 0; i++) {
        char *path = xasprintf("%s.%s", name, group->children[i]->key);
        result = add_axis(grid, path, group->children[i], err);
        free(path);
    }
    return result;
}

static int add_axis(struct config *grid, const char *name, const struct config *axis,
                    struct error *err)
{
    static const char *const groups[] = {"solver", "slurm", "env", "profile", "debug", NULL};
    if (axis->absent && !axis->line)
        return 0; /* taken away on the command line */
    bool is_range = config_child(axis, "to");
    if (axis->kind == CONFIG_MAP &&
        (text_is_among(name, groups) ||
         (!is_range && (strcmp(name, "steps") == 0 || text_starts_with(name, "steps.")))))
        return add_group(grid, name, axis, err);
    if (text_is_among(name, SWEEP_KEYS) || text_is_among(name, FIXED_KEYS))
        return config_error(axis, err,
                            "this key must be the same for all cases, so it cannot be swept; give "
                            "the value another name");
    config_put(grid, name, config_create(CONFIG_LIST, axis->file, axis->line));
    struct config *values = config_child(grid, name);
    if (axis->kind == CONFIG_MAP)
        return expand_range(axis, values, err);
    for (size_t i = 0; i < config_length(axis); i++) {
        const struct config *value = config_item(axis, i);
        if (value->kind == CONFIG_MAP)
            return config_error(value, err, "a value must be text or a list, not a mapping");
        config_append(values, config_copy(value));
    }
    return values->count ? 0 : config_error(axis, err, "has no values");
}

static int add_repeats(const struct sweep *sweep, struct config *grid, struct error *err)
{
    const struct config *repeat = config_find(sweep->config, "repeat");
    if (config_child(grid, "repeat"))
        return config_error(repeat, err, "`sweep` has a value of that name too; keep one of them");
    struct config *range = config_create(CONFIG_MAP, repeat->file, repeat->line);
    char *last = xasprintf("%" PRId64, sweep->repeat);
    config_put(range, "to", config_create_scalar(last, repeat->file, repeat->line));
    int result = add_axis(grid, "repeat", range, err);
    config_destroy(range);
    free(last);
    return result;
}

/* With no AXES, it has one case. */
static int add_grid(struct sweep *sweep, const struct config *axes, struct error *err)
{
    const struct config *place = axes ? axes : sweep->config;
    if (axes && (axes->kind != CONFIG_MAP || !axes->count))
        return config_error(axes, err, "expected NAME: [VALUE, ...], or a list of such mappings");
    struct config *grid = config_create(CONFIG_MAP, place->file, place->line);
    sweep->grid_starts[sweep->grids->count] = sweep->count;
    config_append(sweep->grids, grid);
    for (size_t i = 0; axes && i < axes->count; i++)
        if (add_axis(grid, axes->children[i]->key, axes->children[i], err) < 0)
            return -1;
    if (axes && !grid->count)
        return config_error(axes, err, "has no values");
    if (sweep->repeat > 1 && add_repeats(sweep, grid, err) < 0)
        return -1;
    if ((sweep->count += combinations(grid)) > SWEEP_MOST_CASES)
        return refuse_size(place, err);
    for (size_t i = 0; i < grid->count; i++)
        sweep->ranks_vary |= text_ends_with(grid->children[i]->key, "ranks");
    return 0;
}

static bool may_vary(const struct config *ranks)
{
    return ranks && (!ranks->text || strchr(ranks->text, '{'));
}

static int read_sweep(struct sweep *sweep, struct error *err)
{
    const struct config *config = sweep->config, *grids = config_find(config, "sweep");
    const struct config *ranks = config_find(config, "ranks"),
                        *steps = config_find(config, "steps");
    static const char *const scalings[] = {"strong", "weak", NULL};
    const char *out = "out";
    int weak = false;
    sweep->name = "sweep";
    sweep->repeat = 1;
    if (config_text(config_find(config, "name"), &sweep->name, err) < 0 ||
        config_text(config_find(config, "out"), &out, err) < 0 ||
        config_choice(config_find(config, "scaling"), scalings, &weak, err) < 0 ||
        config_integer(config_find(config, "repeat"), 1, SWEEP_MOST_CASES, &sweep->repeat, err) <
            0 ||
        config_boolean(config_find(config, "pack"), &sweep->pack, err) < 0 ||
        config_integer(config_find(config, "at_once"), 1, INT32_MAX, &sweep->at_once, err) < 0 ||
        config_integer(config_find(config, "array_limit"), 1, INT32_MAX, &sweep->array_limit, err) <
            0)
        return -1;
    char *name = job_folder_name(sweep->name);
    sweep->folder = xasprintf("%s/%s", out, name);
    free(name);
    sweep->weak = weak;
    sweep->ranks_vary = may_vary(ranks);
    for (size_t i = 0; grids && steps && i < steps->count; i++)
        sweep->ranks_vary |= may_vary(config_find(steps->children[i], "ranks"));
    for (size_t i = 0; i < config->count; i++)
        if (!text_is_among(config->children[i]->key, SWEEP_KEYS) &&
            strcmp(config->children[i]->key, "repeat") != 0)
            config_put(sweep->common, config->children[i]->key, config_copy(config->children[i]));
    /* A packed sweep's `slurm` sizes the allocation, and says nothing of one case's ranks. */
    if (sweep->pack && !ranks && !steps) {
        char *least = xasprintf("%" PRId64, launch_least_ranks(config));
        config_put(sweep->common, "ranks", config_create_scalar(least, config->file, config->line));
        free(least);
    }
    placeholders_collect(sweep->common, sweep->placeholders);
    sweep->grid_starts = xcalloc(config_length(grids) + 1, sizeof *sweep->grid_starts);
    if (!grids)
        return add_grid(sweep, NULL, err);
    for (size_t i = 0; i < config_length(grids); i++)
        if (add_grid(sweep, config_item(grids, i), err) < 0)
            return -1;
    return sweep->count ? 0 : config_error(grids, err, "there are no cases");
}

struct sweep *sweep_create(struct config *config, struct error *err)
{
    if (!config)
        return NULL;
    struct sweep *sweep = xcalloc(1, sizeof *sweep);
    sweep->config = config;
    sweep->common = config_create(CONFIG_MAP, config->file, config->line);
    sweep->placeholders = config_create(CONFIG_MAP, config->file, config->line);
    sweep->grids = config_create(CONFIG_LIST, config->file, config->line);
    if (read_sweep(sweep, err) == 0)
        return sweep;
    sweep_destroy(sweep);
    return NULL;
}

void sweep_destroy(struct sweep *sweep)
{
    if (!sweep)
        return;
    config_destroy(sweep->config);
    config_destroy(sweep->common);
    config_destroy(sweep->placeholders);
    config_destroy(sweep->grids);
    free(sweep->grid_starts);
    free(sweep->folder);
    free(sweep);
}

static int check_axis(const struct sweep *sweep, const struct config *axis,
                      const struct config *axes, const struct config *used, struct error *err)
{
    if (config_child(used, axis->key)) {
        for (size_t i = 0; i < sweep->grids->count; i++)
            if (!config_child(sweep->grids->children[i], axis->key) && !is_setting(axis->key))
                return config_error(sweep->grids->children[i], err,
                                    "these cases give no value for {%s}", axis->key);
        return 0;
    }
    if (is_setting(axis->key) || (sweep->repeat > 1 && strcmp(axis->key, "repeat") == 0))
        return 0;
    for (size_t i = 0; i < used->count; i++) {
        const char *name = used->children[i]->key, *wanted = axis->key;
        if (!config_child(axes, name) && text_nearest(name, &wanted, 1))
            return config_error(used->children[i], err, "is not in the sweep; did you mean {%s}?",
                                wanted);
    }
    char *place = config_place(axis);
    warnx("%s: nothing uses {%s}, so each of its values gives the same run", place, axis->key);
    free(place);
    return 0;
}

int sweep_check_names(const struct sweep *sweep, struct error *err)
{
    struct config *axes = config_create(CONFIG_MAP, "", 0);
    for (size_t i = 0; i < sweep->grids->count; i++)
        config_merge(axes, sweep->grids->children[i]);
    struct config *used = config_copy(sweep->placeholders);
    struct job *first = sweep_case(sweep, 0, err);
    int result = first ? 0 : -1;
    for (size_t i = 0; first && i <= first->step_count; i++)
        templates_collect_names(i < first->step_count ? first->steps[i] : first, used);
    for (size_t i = 0; i < axes->count && result == 0; i++)
        result = check_axis(sweep, axes->children[i], axes, used, err);
    job_destroy(first);
    config_destroy(used);
    config_destroy(axes);
    return result;
}

static void add_layout_names(const struct config *config, const char *prefix, struct words *names)
{
    static const char *const keys[] = {"ranks", "threads", "slurm.nodes", "slurm.ntasks"};
    struct config *used = config_create(CONFIG_MAP, "", 0);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct config *node = config_find(config, keys[i]);
        words_add(names, "%s%s", prefix, keys[i]);
        if (node)
            placeholders_collect(node, used);
    }
    for (size_t i = 0; i < used->count; i++)
        words_add(names, "%s", used->children[i]->key);
    config_destroy(used);
}

void sweep_layout_names(const struct sweep *sweep, struct words *names)
{
    const struct config *steps = config_find(sweep->common, "steps");
    add_layout_names(sweep->common, "", names);
    for (size_t i = 0; steps && i < steps->count; i++) {
        char *prefix = xasprintf("steps.%s.", steps->children[i]->key);
        add_layout_names(steps->children[i], prefix, names);
        free(prefix);
    }
}

/* The last axis varies fastest. */
static struct config *values_of(const struct sweep *sweep, size_t index)
{
    size_t first = 0, end = sweep->grids->count;
    while (end - first > 1) {
        size_t middle = (first + end) / 2;
        *(sweep->grid_starts[middle] <= index ? &first : &end) = middle;
    }
    const struct config *grid = sweep->grids->children[first];
    struct config *values = config_create(CONFIG_MAP, grid->file, grid->line);
    size_t stride = (end < sweep->grids->count ? sweep->grid_starts[end] : sweep->count) -
                    sweep->grid_starts[first];
    for (size_t i = 0; i < grid->count; i++) {
        const struct config *axis = grid->children[i];
        stride /= axis->count;
        size_t position = (index - sweep->grid_starts[first]) / stride % axis->count;
        config_put(values, axis->key, config_copy(axis->children[position]));
    }
    return values;
}

/* A value called `signal` or `stage` that has a placeholder is not meant as that setting. */
static bool sets_key(const struct sweep *sweep, const char *name)
{
    bool layout = strcmp(name, "ranks") == 0 || strcmp(name, "threads") == 0;
    if (layout || strchr(name, '.'))
        return is_setting(name);
    return !config_child(sweep->placeholders, name) && is_setting(name);
}

struct job *sweep_case(const struct sweep *sweep, size_t index, struct error *err)
{
    struct config *config = config_copy(sweep->common), *values = values_of(sweep, index);
    int result = placeholders_fill(config, values, err);
    for (size_t i = 0; i < values->count; i++)
        if (sets_key(sweep, values->children[i]->key))
            keys_set(config, values->children[i]->key, config_copy(values->children[i]));
    /* A case's own config.yaml can be run again. */
    if (!values->count && config_find(config, "case"))
        config_destroy(values);
    else
        config_put(config, "case", values);
    if (result == 0)
        return job_create(config, err);
    config_destroy(config);
    return NULL;
}

char *sweep_case_name(const struct job *job)
{
    enum { LONGEST_LABEL = 72 };
    const struct config *values = config_find(job->config, "case");
    struct words pairs = {0};
    for (size_t i = 0; i < values->count && values->kind == CONFIG_MAP; i++) {
        const char *key = values->children[i]->key, *dot = strrchr(key, '.');
        char *text = placeholder_text(values->children[i], " ");
        words_add(&pairs, "%s=%s", dot ? dot + 1 : key, text);
        free(text);
    }
    char *label = words_join(&pairs, "+"),
         *safe = job_safe_text(*label ? label : "case", LONGEST_LABEL);
    uint64_t hash = hash_of_case(job);
    /* Where the label was cut, the hash alone must tell the cases apart. */
    char *name = strlen(label) > LONGEST_LABEL ? xasprintf("%s-%016" PRIx64, safe, hash)
                                               : xasprintf("%s-%08" PRIx32, safe, (uint32_t)hash);
    free(safe);
    free(label);
    words_clear(&pairs);
    return name;
}
