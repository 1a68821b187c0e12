#include "jobs/spec/launch_options.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/rankset.h"
#include "common/text.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"
#include "launch/debugger/debugger.h"
#include "launch/driver/launch.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const GROUPS[] = {"debug", "profile"};

/* The others have keys of their own, or start no job. */
static bool is_offered(const struct argp_option *option)
{
    static const char *const others[] = {"np", "out", "run", "launcher", "check", "connect"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(option->name, others[i]) == 0)
            return false;
    return !(option->flags & OPTION_HIDDEN);
}

static void add_keys(struct words *keys, const char *group, const struct argp *argp)
{
    for (const struct argp_option *option = argp->options; option->name || option->doc; option++)
        if (option->name && is_offered(option))
            words_add(keys, "%s.%s", group, option->name);
}

void launch_add_keys(struct words *keys)
{
    add_keys(keys, "profile", &launch_argp);
    add_keys(keys, "debug", &debugger_argp);
    add_keys(keys, "debug", &launch_argp);
}

const struct argp_option *launch_find_option(const char *name)
{
    const struct argp *tables[] = {&launch_argp, &debugger_argp};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct argp_option *option = tables[i]->options; option->name || option->doc;
             option++)
            if (option->name && is_offered(option) &&
                (strcmp(option->name, name) == 0 || (*name && !name[1] && *name == option->key)))
                return option;
    return NULL;
}

const char *launch_group_of(const char *program)
{
    const char *name = basename(program);
    return strcmp(name, "profile-ranks") == 0 ? "profile"
           : strcmp(name, "debug-ranks") == 0 ? "debug"
                                              : NULL;
}

int64_t launch_least_ranks(const struct config *config)
{
    const struct config *node = config_find(config, "debug.ranks");
    char *text = node ? placeholder_text(node, ",") : NULL;
    struct rankset ranks = {0};
    struct error ignored;
    int64_t least = 1;
    if (text && rankset_parse(&ranks, text, &ignored) == 0 && ranks.range_count) {
        struct rank_range last = ranks.ranges[ranks.range_count - 1];
        least += last.last == RANK_OPEN_END ? last.first : last.last;
    }
    rankset_clear(&ranks);
    free(text);
    return least;
}

static int add_values(struct job *job, const struct config *node, struct error *err)
{
    if (node->kind == CONFIG_MAP)
        return config_error(node, err, "expected a value, not a mapping");
    bool repeats = text_ends_with(node->key, "-arg");
    for (size_t i = 0; i < (repeats ? config_length(node) : 1); i++) {
        char *text = placeholder_text(repeats ? config_item(node, i) : node,
                                      strcmp(node->key, "launcher") == 0 ? " " : ",");
        char *path = job_path(job, text);
        /* The ranks may start in another folder. */
        bool is_file = strcmp(node->key, "control") == 0 && access(path, F_OK) == 0;
        words_add(&job->launch, "--%s=%s", node->key, is_file ? path : text);
        free(path);
        free(text);
    }
    return 0;
}

static int add_option(struct job *job, const struct config *node, struct error *err)
{
    const struct argp_option *option = node->key ? launch_find_option(node->key) : NULL;
    bool on = false;
    if (!option || node->absent)
        return 0;
    if (option->arg && !(option->flags & OPTION_ARG_OPTIONAL))
        return add_values(job, node, err);
    /* `trace: 1` is a size. */
    bool is_size =
        option->arg && node->text && strcmp(option->arg, "MB") == 0 && isdigit(*node->text);
    if (is_size || config_boolean(node, &on, err) < 0)
        return option->arg ? add_values(job, node, err) : -1;
    if (on)
        words_add(&job->launch, "--%s", node->key);
    return 0;
}

int launch_read_options(struct job *job, struct error *err)
{
    const struct config *profile = config_find(job->config, "profile");
    const struct config *launcher = config_find(job->config, "launcher");
    bool profiled = true;
    if (profile && profile->kind != CONFIG_MAP && config_boolean(profile, &profiled, err) < 0)
        return -1;
    words_add(&job->launch, config_find(job->config, "debug") ? "debug-ranks" : "profile-ranks");
    if (!profiled)
        words_add(&job->launch, "--no-profile");
    if (launcher && add_values(job, launcher, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        const struct config *group = config_find(job->config, GROUPS[i]);
        for (size_t j = 0; group && j < group->count; j++)
            if (add_option(job, group->children[j], err) < 0)
                return -1;
    }
    return 0;
}

const struct config *launch_find_cause(const struct config *config, const char *message)
{
    const struct config *nearest = config;
    for (size_t i = COUNT_OF(GROUPS); i-- > 0;) {
        const struct config *group = config_find(config, GROUPS[i]);
        nearest = group ? group : nearest;
        for (size_t j = 0; group && j < group->count; j++) {
            const struct config *node = group->children[j];
            const char *name = strstr(message, "--");
            if (name && node->key && text_starts_with(name + 2, node->key))
                return node;
        }
    }
    return nearest;
}
