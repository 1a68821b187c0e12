#include "jobs/spec/load.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "jobs/spec/keys.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/sbatch.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char COMMAND_LINE[] = "command line";

static int add_once(struct config *layer, const char *path, const struct config *value,
                    struct error *err)
{
    char *usual = keys_respell(path);
    const struct config *first = config_find(layer, usual);
    int result = 0;
    if (first)
        result =
            config_error(value, err, "given twice, on lines %d and %d", first->line, value->line);
    else
        config_set(layer, usual, config_copy(value));
    free(usual);
    return result;
}

static bool only_holds_an_anchor(const struct config *node)
{
    static const char *const groups[] = {"slurm",  "profile", "debug",  "env",
                                         "solver", "steps",   "results"};
    return text_starts_with(node->key, "x-") || node->key[0] == '.' ||
           (node->anchored && !keys_include(node->key) &&
            !text_nearest(node->key, groups, COUNT_OF(groups)));
}

/* PREFIX is "" or "steps.NAME.". */
static int add_setting(struct config *layer, const char *prefix, const struct config *node,
                       struct error *err)
{
    char *path = xasprintf("%s%s", prefix, node->key), *below = xasprintf("%s.", path);
    bool is_group = node->kind == CONFIG_MAP && node->count && keys_hold_options(node->key) &&
                    !keys_hold_options(prefix);
    int result = is_group ? 0 : add_once(layer, path, node, err);
    for (size_t i = 0; is_group && i < node->count && result == 0; i++)
        result = add_setting(layer, below, node->children[i], err);
    free(below);
    free(path);
    return result;
}

/* The list becomes a map by name, so that a path such as steps.solve.ranks reaches a step. */
static int add_step(struct config *layer, const struct config *step, size_t position,
                    struct error *err)
{
    char number[24];
    snprintf(number, sizeof number, "%zu", position + 1);
    const char *name = step->key ? step->key : number;
    struct config *steps = config_child(layer, "steps");
    if (step->kind != CONFIG_MAP)
        return config_error(step, err, "a step is a mapping, with a `name` and a `command`");
    if (config_text(config_find(step, "name"), &name, err) < 0)
        return -1;
    if (strchr(name, '.'))
        return config_error(step, err,
                            "a step's name may not contain a dot, so it cannot be '%.100s'", name);
    if (config_child(steps, name))
        return config_error(step, err, "the step on line %d is called '%.100s' too",
                            config_child(steps, name)->line, name);
    config_put(steps, name, config_create(CONFIG_MAP, step->file, step->line));
    char *prefix = xasprintf("steps.%s.", name);
    int result = 0;
    for (size_t i = 0; i < step->count && result == 0; i++)
        if (strcmp(step->children[i]->key, "name") != 0)
            result = add_setting(layer, prefix, step->children[i], err);
    free(prefix);
    return result;
}

static int add_to_layer(struct config *layer, const struct config *node, struct error *err)
{
    if (only_holds_an_anchor(node))
        return 0;
    if (strcmp(node->key, "steps") != 0 || !node->count)
        return add_setting(layer, "", node, err);
    config_put(layer, "steps", config_create(CONFIG_MAP, node->file, node->line));
    for (size_t i = 0; i < node->count; i++)
        if (add_step(layer, node->children[i], i, err) < 0)
            return -1;
    return 0;
}

static int merge_file(struct config *config, const char *path, struct error *err)
{
    struct config *file = config_read_yaml(path, err);
    if (!file)
        return -1;
    struct config *layer = config_create(CONFIG_MAP, path, file->line);
    int result = 0;
    for (size_t i = 0; i < file->count && result == 0; i++)
        result = add_to_layer(layer, file->children[i], err);
    if (sbatch_memory_option(config_child(layer, "slurm")))
        keys_drop_memory_options(config);
    config_merge(config, layer);
    config_destroy(layer);
    config_destroy(file);
    return result;
}

static int merge_if_there(struct config *config, char *path, struct error *err)
{
    int result = path && access(path, F_OK) == 0 ? merge_file(config, path, err) : 0;
    free(path);
    return result;
}

static int merge_site(struct config *config, const char *site, struct error *err)
{
    site = site ? site : getenv("RANKWISE_SITE");
    if (site)
        return *site ? merge_file(config, site, err) : 0;
    if (merge_if_there(config, layout_find("share/rankwise/site.yaml", err), err) < 0)
        return -1;
    const char *settings = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (settings && *settings)
        return merge_if_there(config, xasprintf("%s/rankwise/site.yaml", settings), err);
    return home ? merge_if_there(config, xasprintf("%s/.config/rankwise/site.yaml", home), err) : 0;
}

static void forget_lines(struct config *node)
{
    node->line = 0;
    for (size_t i = 0; i < node->count; i++)
        forget_lines(node->children[i]);
}

static int apply_override(struct config *config, const char *argument, struct error *err)
{
    const char *text = strchrnul(argument, '=');
    if (!*text++)
        return error_set(err, "%s: expected key=value, not '%s'", COMMAND_LINE, argument);
    bool as_yaml = *text == '[' && text_ends_with(text, "]") &&
                   !text_starts_with(argument, "env.") && !text_starts_with(argument, "results.");
    struct config *value = as_yaml ? config_parse_yaml(text, COMMAND_LINE, err)
                                   : config_create_scalar(text, COMMAND_LINE, 0);
    if (!value)
        return -1;
    forget_lines(value);
    value->absent = !*text;
    char *path = xstrndup(argument, text - 1 - argument);
    keys_set(config, path, value);
    free(path);
    return 0;
}

static void add_dependencies(struct config *config, const struct words *more)
{
    if (!more->count)
        return;
    const struct config *given = config_find(config, "after");
    struct config *all = config_create(CONFIG_LIST, COMMAND_LINE, 0);
    for (size_t i = 0; i < config_length(given); i++)
        config_append(all, config_copy(config_item(given, i)));
    for (size_t i = 0; i < more->count; i++)
        config_append(all, config_create_scalar(more->items[i], COMMAND_LINE, 0));
    config_put(config, "after", all);
}

/* The examples can be named from any directory, as they are from the root of a checkout. */
static char *find_file(const char *path)
{
    static const char *const trees[] = {"share/rankwise/", "share/rankwise/../"};
    struct error ignored;
    char *found = NULL;
    if (text_starts_with(path, "configs/") && access(path, F_OK) != 0)
        for (size_t i = 0; i < COUNT_OF(trees) && !found; i++) {
            char *part = xasprintf("%s%s", trees[i], path);
            found = layout_find(part, &ignored);
            free(part);
        }
    return found ? found : xstrdup(path);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void set_default(struct config *config, const char *key, const char *text)
{
    if (!config_find(config, key))
        config_put(config, key, config_create_scalar(text, config->file, config->line));
}

/* Quotes are refused rather than guessed at: no shell ever reads the command. */
static int split_command(struct config *command, struct error *err)
{
    if (strpbrk(command->text, "'\"\\$`|&;<>*"))
        return config_error(command, err,
                            "the command is not run by a shell, so write it as a list: [PROGRAM, "
                            "'AN ARGUMENT'], or [bash, -c, './app <input']");
    struct words words = {0};
    words_split(&words, command->text, " \t\n");
    struct config *list = config_create(CONFIG_LIST, command->file, command->line);
    for (size_t i = 0; i < words.count; i++)
        config_append(list, config_create_scalar(words.items[i], command->file, command->line));
    config_replace(command, list);
    words_clear(&words);
    return 0;
}

/* CONFIG is the job, or one of its steps. */
static int resolve_command(struct config *config, bool has_solver, const char *path,
                           struct error *err)
{
    if (has_solver && !config_find(config, "steps"))
        set_default(config, "command", "solver {config}");
    struct config *command = config_find(config, "command");
    if (command && command->kind == CONFIG_SCALAR && split_command(command, err) < 0)
        return -1;
    /* A program that reads this very file must see its overrides, and its case's values. */
    for (size_t i = 1; command && has_solver && i < command->count; i++) {
        struct config *word = command->children[i];
        if (word->text && (is_same_file(word->text, path) || text_ends_with(path, word->text)) &&
            config_is_yaml(word->text))
            config_replace(word, config_create_scalar("{config}", word->file, word->line));
    }
    return 0;
}

/* No shell reads these paths, and a folder called ~ is a trap for whoever removes it. */
static void expand_home(struct config *node)
{
    const char *home = getenv("HOME");
    for (size_t i = 0; node && i < node->count; i++)
        expand_home(node->children[i]);
    if (!home || !node || !node->text || !text_starts_with(node->text, "~/"))
        return;
    char *path = xasprintf("%s%s", home, node->text + 1);
    config_replace(node, config_create_scalar(path, node->file, node->line));
    free(path);
}

static void expand_homes(struct config *config)
{
    static const char *const keys[] = {"out",           "stage", "directory",
                                       "debug.control", "stdin", "template"};
    const struct config *command = config_find(config, "command");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        expand_home(config_find(config, keys[i]));
    if (command && command->count)
        expand_home(command->children[0]);
}

static int resolve_paths(struct config *config, const char *path, struct error *err)
{
    char *here = getcwd(NULL, 0), *real = realpath(path, NULL);
    const char *out = getenv("RANKWISE_OUT");
    int result = here ? 0 : error_system(err, "the working directory");
    struct config *values = config_create(CONFIG_MAP, path, 0);
    config_put(values, "config_dir", config_create_scalar(real ? dirname(real) : ".", path, 0));
    if (result == 0)
        result = placeholders_fill(config, values, err);
    if (result == 0) {
        set_default(config, "submitted_from", here);
        set_default(config, "out", out && *out ? out : "out");
        result = config_text(config_find(config, "out"), &out, err);
    }
    if (result == 0 && *out == '$')
        result = config_error(config_find(config, "out"), err,
                              "variables are not expanded; write the path, or set RANKWISE_OUT");
    if (result == 0 && *out != '/') {
        char *absolute = xasprintf("%s/%s", here, out);
        config_put(config, "out", config_create_scalar(absolute, config->file, config->line));
        free(absolute);
    }
    config_destroy(values);
    free(real);
    free(here);
    return result;
}

static int resolve_commands(struct config *config, const char *path, struct error *err)
{
    const struct config *steps = config_find(config, "steps");
    bool has_solver = config_find(config, "solver");
    if (resolve_command(config, has_solver, path, err) < 0)
        return -1;
    expand_homes(config);
    for (size_t i = 0; steps && i < steps->count; i++) {
        struct config *step = steps->children[i];
        if (step->kind == CONFIG_MAP &&
            resolve_command(step, has_solver || config_find(step, "solver"), path, err) < 0)
            return -1;
        expand_homes(step);
    }
    return 0;
}

static bool has_any(const struct config *config, const char *const *keys)
{
    while (*keys && !config_find(config, *keys))
        keys++;
    return *keys;
}

bool job_is_study(const struct config *config)
{
    return has_any(config, (const char *const[]){"sweep", "steps", "results", "repeat", NULL});
}

static void settle_study(struct config *config, const char *typed)
{
    /* Adding results to a plain job does not move it to a work folder. */
    if (!has_any(config,
                 (const char *const[]){"sweep", "steps", "repeat", "stage", "template", NULL}))
        set_default(config, "directory", ".");
    if (typed)
        config_put(config, "submitted_as", config_create_scalar(typed, COMMAND_LINE, 0));
}

static int load(struct config *config, const char *path, const struct job_sources *sources,
                struct error *err)
{
    char *stem = xstrndup(basename((char *)path), strcspn(basename((char *)path), "."));
    set_default(config, "name", *stem ? stem : "job");
    free(stem);
    if (merge_site(config, sources->site, err) < 0 || merge_file(config, path, err) < 0)
        return -1;
    for (size_t i = 0; i < sources->overrides.count; i++)
        if (apply_override(config, sources->overrides.items[i], err) < 0)
            return -1;
    add_dependencies(config, &sources->after);
    if (keys_check(config, err) < 0 || resolve_commands(config, path, err) < 0 ||
        resolve_paths(config, path, err) < 0)
        return -1;
    if (job_is_study(config))
        settle_study(config, sources->typed);
    return 0;
}

struct config *job_load(const struct job_sources *sources, struct error *err)
{
    char *path = find_file(sources->path);
    struct config *config = config_create(CONFIG_MAP, path, 0);
    if (load(config, path, sources, err) < 0) {
        config_destroy(config);
        config = NULL;
    }
    free(path);
    return config;
}
