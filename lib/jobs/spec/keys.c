#include "jobs/spec/keys.h"

#include "common/config/config.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "jobs/spec/launch_options.h"
#include "launch/slurm/options.h"

#include <stdlib.h>

static void add_keys_of_both(struct words *keys)
{
    words_split(keys,
                "command ranks threads modules env.* setup stage stdin template launcher solver.* "
                "unfinished_status",
                " ");
    launch_add_keys(keys);
}

static const struct words *job_keys(void)
{
    static struct words keys;
    if (!keys.count) {
        add_keys_of_both(&keys);
        words_split(&keys,
                    "name directory out share after signal signal_before requeue steps.* results.* "
                    "sweep repeat pack at_once array_limit scaling keep_finished slurm.extra",
                    " ");
        /* run-job adds these. */
        words_split(&keys, "case.* step submitted_from submitted_as", " ");
        for (size_t i = 0; i < slurm_option_count; i++)
            words_add(&keys, "slurm.%s", slurm_options[i].name);
    }
    return &keys;
}

/* What follows "steps.NAME.", or all of PATH. */
static const char *within_step(const char *path)
{
    const char *dot =
        text_starts_with(path, "steps.") ? strchr(path + strlen("steps."), '.') : NULL;
    return dot ? dot + 1 : path;
}

bool keys_hold_options(const char *path)
{
    static const char *const groups[] = {"slurm", "profile", "debug"};
    path = within_step(path);
    size_t length = strcspn(path, ".");
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (strlen(groups[i]) == length && strncmp(path, groups[i], length) == 0)
            return true;
    return false;
}

static const struct slurm_option *sbatch_option_at(const char *path)
{
    if (!text_starts_with(path, "slurm."))
        return NULL;
    path += strlen("slurm.");
    return slurm_option_find(path + strspn(path, "-"));
}

char *keys_respell(const char *path)
{
    char *usual = xstrdup(path);
    bool dashes = keys_hold_options(path);
    for (char *c = usual + (within_step(path) - path); *c && (dashes || *c != '.'); c++)
        if (*c == '_' || *c == '-')
            *c = dashes ? '-' : '_';
    const struct slurm_option *option = sbatch_option_at(usual);
    if (!option)
        return usual;
    free(usual);
    return xasprintf("slurm.%s", option->name);
}

bool keys_include(const char *path)
{
    const struct words *keys = job_keys();
    char *usual = keys_respell(path);
    bool known = false;
    for (size_t i = 0; i < keys->count && !known; i++) {
        const char *key = keys->items[i];
        known = text_ends_with(key, ".*") ? strncmp(usual, key, strlen(key) - 1) == 0
                                          : strcmp(usual, key) == 0;
    }
    free(usual);
    return known;
}

void keys_drop_memory_options(struct config *config)
{
    for (size_t i = 0; i < slurm_option_count; i++)
        if (slurm_options[i].kind == SLURM_TAKES_MEMORY)
            config_remove(config_child(config, "slurm"), slurm_options[i].name);
}

void keys_set(struct config *config, const char *path, struct config *value)
{
    char *usual = keys_respell(path);
    const struct slurm_option *option = sbatch_option_at(usual);
    if (option && option->kind == SLURM_TAKES_MEMORY)
        keys_drop_memory_options(config);
    /* The setting takes the place of a bare `profile: true`. */
    const char *key = within_step(usual);
    char *group = xstrndup(usual, (size_t)(key - usual) + strcspn(key, "."));
    const struct config *old = config_find(config, group);
    if (old && old->kind == CONFIG_SCALAR)
        config_remove(old->parent, old->key);
    config_set(config, usual, value);
    free(group);
    free(usual);
}

/* Clears KEYS. */
static int check_against(const struct config *map, struct words *keys, struct error *err)
{
    /* `profile: false` is a value, where a mapping may also stand. */
    const struct config *profile = config_child(map, "profile");
    if (profile && profile->kind == CONFIG_SCALAR)
        words_add(keys, "profile");
    int result = config_check_keys(map, (const char *const *)keys->items, keys->count, err);
    words_clear(keys);
    return result;
}

int keys_check(const struct config *config, struct error *err)
{
    static const char *const groups[][2] = {
        {"steps", "expected a list, each with a `name` and a `command`"},
        {"results", "expected NAME: PATTERN, or NAME: {file: FILE, ...}, for each"}};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const struct config *node = config_find(config, groups[i][0]);
        if (node && (node->kind != CONFIG_MAP || !node->count))
            return config_error(node, err, "%s", groups[i][1]);
    }
    struct words keys = {0};
    words_add_all(&keys, job_keys());
    return check_against(config, &keys, err);
}

int keys_check_step(const struct config *step, struct error *err)
{
    struct words keys = {0};
    if (step->kind != CONFIG_MAP)
        return config_error(step, err, "expected a mapping, with a `command`");
    for (size_t i = 0; i < step->count; i++)
        if (text_is_among(step->children[i]->key,
                          (const char *const[]){"slurm", "results", "sweep", "directory", NULL}))
            return config_error(step->children[i], err,
                                "belongs to the whole job; write it at the top, not in a step");
    add_keys_of_both(&keys);
    words_add(&keys, "shared");
    return check_against(step, &keys, err);
}
