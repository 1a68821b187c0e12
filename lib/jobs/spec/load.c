#include "jobs/spec/load.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "jobs/spec/launch_options.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/slurm_options.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char COMMAND_LINE[] = "command line";

static const struct words *known_keys(void)
{
    static struct words keys;
    if (!keys.count) {
        words_split(&keys,
                    "name command ranks threads modules env.* setup stage directory launcher out "
                    "after signal signal_before requeue unfinished_status sweep pack at_once "
                    "array_limit scaling keep_finished solver.* case.* submitted_from",
                    " ");
        slurm_add_keys(&keys);
        launch_add_keys(&keys);
    }
    return &keys;
}

/* Keys that stand for a command's options are spelt as those are, with dashes. */
static bool holds_options(const char *path)
{
    static const char *const groups[] = {"slurm", "profile", "debug"};
    size_t length = strcspn(path, ".");
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (strlen(groups[i]) == length && strncmp(path, groups[i], length) == 0)
            return true;
    return false;
}

static char *respelt(const char *path)
{
    char *usual = xstrdup(path);
    bool dashes = holds_options(path);
    for (char *c = usual; *c && (dashes || *c != '.'); c++)
        if (*c == '_' || *c == '-')
            *c = dashes ? '-' : '_';
    return usual;
}

bool job_is_key(const char *path)
{
    const struct words *keys = known_keys();
    char *usual = respelt(path);
    bool known = false;
    for (size_t i = 0; i < keys->count && !known; i++) {
        const char *key = keys->items[i];
        known = text_ends_with(key, ".*") ? strncmp(usual, key, strlen(key) - 1) == 0
                                          : strcmp(usual, key) == 0;
    }
    free(usual);
    return known;
}

/* A job that asks for memory one way is not in conflict with a site that asks another way. */
static void drop_memory_options(struct config *config)
{
    for (const char *const *option = SLURM_MEMORY_OPTIONS; *option; option++)
        config_remove(config_child(config, "slurm"), *option);
}

void job_set(struct config *config, const char *path, struct config *value)
{
    char *usual = respelt(path);
    for (const char *const *option = SLURM_MEMORY_OPTIONS; *option; option++)
        if (text_starts_with(usual, "slurm.") && strcmp(usual + strlen("slurm."), *option) == 0)
            drop_memory_options(config);
    /* The setting takes the place of a bare `profile: true`. */
    char *group = xstrndup(usual, strcspn(usual, "."));
    const struct config *old = config_child(config, group);
    if (old && old->kind == CONFIG_SCALAR)
        config_remove(config, group);
    config_set(config, usual, value);
    free(group);
    free(usual);
}

static int add_once(struct config *layer, const char *path, const struct config *value,
                    struct error *err)
{
    char *usual = respelt(path);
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
    static const char *const groups[] = {"slurm", "profile", "debug", "env", "solver"};
    return text_starts_with(node->key, "x-") || node->key[0] == '.' ||
           (node->anchored && !job_is_key(node->key) &&
            !text_nearest(node->key, groups, COUNT_OF(groups)));
}

static int add_to_layer(struct config *layer, const struct config *node, struct error *err)
{
    if (only_holds_an_anchor(node))
        return 0;
    if (node->kind != CONFIG_MAP || !holds_options(node->key) || !node->count)
        return add_once(layer, node->key, node, err);
    int result = 0;
    for (size_t i = 0; i < node->count && result == 0; i++) {
        char *path = xasprintf("%s.%s", node->key, node->children[i]->key);
        result = add_once(layer, path, node->children[i], err);
        free(path);
    }
    return result;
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
    if (slurm_memory_option(config_child(layer, "slurm")))
        drop_memory_options(config);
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
    bool as_yaml = *text == '[' && text_ends_with(text, "]") && !text_starts_with(argument, "env.");
    struct config *value = as_yaml ? config_parse_yaml(text, COMMAND_LINE, err)
                                   : config_create_scalar(text, COMMAND_LINE, 0);
    if (!value)
        return -1;
    forget_lines(value);
    value->absent = !*text;
    char *path = xstrndup(argument, text - 1 - argument);
    job_set(config, path, value);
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

static int check_keys(const struct config *config, struct error *err)
{
    /* `profile: false` and the like are values, where a mapping may also stand. */
    struct words keys = {0};
    words_add_all(&keys, known_keys());
    for (size_t i = 0; i < config->count; i++) {
        const struct config *node = config->children[i];
        if (node->kind == CONFIG_SCALAR && strcmp(node->key, "profile") == 0)
            words_add(&keys, "%s", node->key);
    }
    int result = config_check_keys(config, (const char *const *)keys.items, keys.count, err);
    words_clear(&keys);
    return result;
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
                            "no shell reads it, so write it as a list: [PROGRAM, 'AN ARGUMENT'], "
                            "or [bash, -c, './app <input']");
    struct words words = {0};
    words_split(&words, command->text, " \t\n");
    struct config *list = config_create(CONFIG_LIST, command->file, command->line);
    for (size_t i = 0; i < words.count; i++)
        config_append(list, config_create_scalar(words.items[i], command->file, command->line));
    config_replace(command, list);
    words_clear(&words);
    return 0;
}

static int resolve_command(struct config *config, const char *path, struct error *err)
{
    if (config_find(config, "solver"))
        set_default(config, "command", "solver {config}");
    struct config *command = config_find(config, "command");
    if (command && command->kind == CONFIG_SCALAR && split_command(command, err) < 0)
        return -1;
    /* A program that reads this very file must see its overrides, and its case's values. */
    for (size_t i = 1; command && config_find(config, "solver") && i < command->count; i++) {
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
    static const char *const keys[] = {"out", "stage", "directory", "debug.control"};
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
    if (check_keys(config, err) < 0 || resolve_command(config, path, err) < 0)
        return -1;
    expand_homes(config);
    return resolve_paths(config, path, err);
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
