#include "jobs/spec/sbatch.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"
#include "launch/slurm/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Options that run-job sets itself, and what to write in their place. */
static const char *const TAKEN[][2] = {
    {"output", "the log is job.log in the run's folder, under `out`"},
    {"error", "the log is job.log in the run's folder, under `out`"},
    {"open-mode", "logs are always appended to"},
    {"array", "use `sweep`"},
    {"chdir", "use `directory`"},
    {"wrap", "use `command`"},
    {"wait", "use run-job --wait"},
};

const char *sbatch_replacement(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(TAKEN); i++)
        if (strcmp(name, TAKEN[i][0]) == 0)
            return TAKEN[i][1];
    return NULL;
}

static bool is_of_kind(const struct config *node, enum slurm_option_kind kind)
{
    const struct slurm_option *option = node->key ? slurm_option_find(node->key) : NULL;
    return option && option->kind == kind;
}

const struct config *sbatch_memory_option(const struct config *slurm)
{
    for (size_t i = 0; slurm && i < slurm->count; i++)
        if (!slurm->children[i]->absent && is_of_kind(slurm->children[i], SLURM_TAKES_MEMORY))
            return slurm->children[i];
    return NULL;
}

/* A count may be arithmetic, but `nodes: 4-8` is a range. */
static void add_valued(const struct config *node, struct words *options)
{
    struct error ignored;
    int64_t count;
    if (is_of_kind(node, SLURM_TAKES_COUNT) && node->text && !strchr(node->text, '-') &&
        config_integer(node, 0, INT32_MAX, &count, &ignored) == 0) {
        words_add(options, "--%s=%" PRId64, node->key, count);
        return;
    }
    char *value = placeholder_text(node, ",");
    words_add(options, "--%s=%s", node->key, value);
    free(value);
}

struct slurm_layout sbatch_layout(const struct config *config)
{
    const struct config *slurm = config_find(config, "slurm"), *extra = config_find(slurm, "extra");
    struct words options = {0};
    for (size_t i = 0; slurm && slurm->kind == CONFIG_MAP && i < slurm->count; i++)
        if (!slurm->children[i]->absent && slurm_layout_reads(slurm->children[i]->key))
            add_valued(slurm->children[i], &options);
    for (size_t i = 0; i < config_length(extra); i++)
        if (config_item(extra, i)->text)
            words_add(&options, "%s", config_item(extra, i)->text);
    struct slurm_layout layout = slurm_layout_of(&options);
    words_clear(&options);
    return layout;
}

static int refuse_pair(const struct config *node, const struct config *other, const char *why,
                       struct error *err)
{
    char *place = config_place(other);
    config_error(node, err, "%s `%s: %s` at %s", why, other->key, other->text ? other->text : "",
                 place);
    free(place);
    return -1;
}

static int check_memory(const struct config *slurm, struct error *err)
{
    const struct config *first = sbatch_memory_option(slurm);
    for (size_t i = 0; first && i < slurm->count; i++) {
        const struct config *other = slurm->children[i];
        if (other != first && !other->absent && is_of_kind(other, SLURM_TAKES_MEMORY))
            return refuse_pair(other, first,
                               "Slurm takes only one memory option, and this job also has", err);
    }
    if (first && (!first->text || !slurm_is_memory_size(first->text)))
        return config_error(first, err, "expected a whole number and a unit, such as 1500M or 4G");
    return 0;
}

static int check_time(const struct job *job, const struct config *time, struct error *err)
{
    const char *text = "0";
    if (config_text(time, &text, err) < 0)
        return -1;
    int64_t limit_s = slurm_parse_time(text);
    if (limit_s < 0)
        return config_error(time, err,
                            "expected MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or "
                            "DAYS-HOURS[:MINUTES[:SECONDS]], not '%.100s'",
                            text);
    if (job->signal && limit_s && limit_s < job->signal_before_s)
        return config_error(time, err, "is shorter than `signal_before`, %" PRId64 " seconds",
                            job->signal_before_s);
    return 0;
}

static int read_node_range(const struct config *nodes, int64_t range[2], struct error *err)
{
    const char *text = "";
    if (config_text(nodes, &text, err) < 0)
        return -1;
    char *end;
    range[0] = strtoll(text, &end, 10);
    if (*end == '-' && text_to_integer(end + 1, &range[1]) && 0 < range[0] &&
        range[0] <= range[1] && range[1] <= INT32_MAX)
        return 0;
    int result = config_integer(nodes, 1, INT32_MAX, &range[0], err);
    range[1] = range[0];
    return result;
}

static int add_nodes(const struct config *slurm, struct allocation allocation,
                     struct words *options, struct error *err)
{
    const struct config *nodes = config_find(slurm, "nodes");
    int64_t range[2], per_node = INT32_MAX, tasks = allocation.tasks;
    if (!nodes)
        return 0;
    if (read_node_range(nodes, range, err) < 0 ||
        config_integer(config_find(slurm, "ntasks-per-node"), 1, INT32_MAX, &per_node, err) < 0)
        return -1;
    if (range[0] > tasks && !allocation.fewer_nodes)
        return config_error(
            nodes, err, "%" PRId64 " nodes are too many, as the number of ranks is only %" PRId64,
            range[0], tasks);
    if (range[1] * per_node < tasks)
        return config_error(nodes, err,
                            "%" PRId64 " ranks do not fit on %" PRId64
                            " node(s) with `ntasks-per-node: %" PRId64 "`",
                            tasks, range[1], per_node);
    if (range[0] >= tasks || range[0] == range[1])
        words_add(options, "--nodes=%" PRId64, range[0] < tasks ? range[0] : tasks);
    else
        words_add(options, "--nodes=%" PRId64 "-%" PRId64, range[0],
                  range[1] < tasks ? range[1] : tasks);
    return 0;
}

static int check_task_count(const struct job *job, struct allocation allocation, struct error *err)
{
    const struct config *slurm = config_find(job->config, "slurm");
    const struct config *tasks = config_find(slurm, "ntasks");
    struct slurm_layout layout =
        job->step_count ? sbatch_layout(job->config) : (struct slurm_layout){0};
    int64_t count = job->tasks;
    if (config_integer(tasks, 1, INT32_MAX, &count, err) < 0)
        return -1;
    if (job->step_count && job->ranks == 1 && !allocation.packed && !allocation.fewer_nodes &&
        layout.counts_tasks && layout.tasks > job->tasks)
        return config_error(slurm, err,
                            "asks for %" PRId64 " tasks, but every step is serial; give the "
                            "parallel step its `ranks`",
                            layout.tasks);
    if (allocation.packed ? count < job->tasks : count != job->tasks)
        return config_error(tasks, err, "is %" PRId64 ", but %s %" PRId64, count,
                            job->step_count ? "the steps need" : "`ranks` is", job->tasks);
    return 0;
}

static int add_layout(const struct job *job, struct allocation allocation, struct words *options,
                      struct error *err)
{
    const struct config *slurm = config_find(job->config, "slurm");
    const struct config *cpus = config_find(slurm, "cpus-per-task");
    const struct config *threads = config_find(job->config, "threads");
    if (check_task_count(job, allocation, err) < 0 ||
        add_nodes(slurm, allocation, options, err) < 0)
        return -1;
    if (cpus && threads && !job->step_count && job->cpus_per_rank < job->threads)
        return refuse_pair(cpus, threads, "is too few for", err);
    words_add(options, "--ntasks=%" PRId64, allocation.tasks);
    /* Slurm takes only one of the two. */
    if (cpus || !config_find(slurm, "cpus-per-gpu"))
        words_add(options, "--cpus-per-task=%" PRId64, job->cpus_per_rank);
    if (!allocation.packed)
        return 0;
    /* Left to itself, Slurm fills the first nodes, and the GPUs of the last would have no CPUs. */
    struct slurm_layout layout = sbatch_layout(job->config);
    const struct config *nodes = config_find(slurm, "nodes");
    if (layout.has_gpus_per_node && nodes && !strchr(nodes->text, '-') &&
        allocation.tasks % layout.nodes == 0 && !config_find(slurm, "ntasks-per-node") &&
        !config_find(slurm, "ntasks-per-gpu"))
        words_add(options, "--ntasks-per-node=%" PRId64, allocation.tasks / layout.nodes);
    return 0;
}

static int refuse_taken(const struct config *node, const char *start, size_t length,
                        struct error *err)
{
    char *name = xstrndup(start, length);
    const char *instead = sbatch_replacement(name);
    if (instead)
        config_error(node, err, "run-job sets --%s itself; %s", name, instead);
    free(name);
    return instead ? -1 : 0;
}

static int add_extras(const struct config *extra, struct words *options, struct error *err)
{
    for (size_t i = 0; i < config_length(extra); i++) {
        const struct config *item = config_item(extra, i);
        const char *text = "";
        if (config_text(item, &text, err) < 0)
            return -1;
        size_t length = strcspn(text, "= \t\n");
        if (!text_starts_with(text, "--") || length == 2 || isspace((unsigned char)text[length]))
            return config_error(item, err, "expected --NAME or --NAME=VALUE, not '%.100s'", text);
        if (refuse_taken(item, text + 2, length - 2, err) < 0)
            return -1;
        words_add(options, "%s", text);
    }
    return 0;
}

static int add_option(const struct config *node, struct words *options, struct error *err)
{
    static const char *const set_apart[] = {"nodes", "ntasks", "cpus-per-task", "extra", NULL};
    bool on = false;
    if (node->absent || text_is_among(node->key, set_apart))
        return 0;
    if (refuse_taken(node, node->key, strlen(node->key), err) < 0)
        return -1;
    /* Some flags take a value too: `exclusive: user`, `nice: 100`. */
    bool numbered = strcmp(node->key, "nice") == 0 && node->text && isdigit(*node->text);
    if (is_of_kind(node, SLURM_IS_FLAG) && !numbered && config_boolean(node, &on, err) == 0) {
        if (on)
            words_add(options, "--%s", node->key);
        return 0;
    }
    if (node->kind == CONFIG_MAP)
        return config_error(node, err, "expected a value, not a mapping");
    add_valued(node, options);
    return 0;
}

int sbatch_add_options(const struct job *job, struct allocation allocation, struct words *options,
                       struct error *err)
{
    const struct config *slurm = config_find(job->config, "slurm");
    if (!config_find(slurm, "job-name"))
        words_add(options, "--job-name=%s", job->name);
    if (check_memory(slurm, err) < 0 || check_time(job, config_find(slurm, "time"), err) < 0 ||
        add_layout(job, allocation, options, err) < 0)
        return -1;
    for (size_t i = 0; slurm && i < slurm->count; i++)
        if (add_option(slurm->children[i], options, err) < 0)
            return -1;
    /* B: is the batch script alone, which passes the signal on through whichever launcher. */
    if (job->signal && config_find(slurm, "signal"))
        return config_error(config_find(slurm, "signal"), err,
                            "the top-level key `signal` already sets this; remove one of them");
    if (job->signal)
        words_add(options, "--signal=B:%s@%" PRId64, job->signal == SIGUSR1 ? "USR1" : "USR2",
                  job->signal_before_s);
    if (job->requeue)
        words_add(options, "--requeue");
    words_add(options, "--open-mode=append");
    return add_extras(config_find(slurm, "extra"), options, err);
}
