/* A job's `steps`. Each becomes a job of its own: the job's settings, with the step's over them. */
#include "jobs/spec/job.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/spec/keys.h"
#include "jobs/spec/launch_options.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/sbatch.h"
#include "rundir/folder/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MOST_STEPS = 1000, LONGEST_NAME = 64 };

static bool reads_config(const struct config *step)
{
    struct config *used = config_create(CONFIG_MAP, "", 0);
    placeholders_collect(step, used);
    bool reads = config_child(used, "config");
    config_destroy(used);
    return reads;
}

static bool is_inherited(const char *key, const struct config *step, bool is_first)
{
    static const char *const never[] = {"steps", "results", "slurm", NULL};
    static const char *const first[] = {"stage", "template", NULL};
    /* A step that cannot see these need not run again when they change. */
    if (strcmp(key, "solver") == 0)
        return reads_config(step);
    return !text_is_among(key, never) && (is_first || !text_is_among(key, first));
}

static void append_items(struct config *list, const struct config *node)
{
    for (size_t i = 0; i < config_length(node); i++)
        config_append(list, config_copy(config_item(node, i)));
}

static void add_own(struct config *config, const struct config *own)
{
    static const char *const lists[] = {"modules", "setup", "stage", "template", NULL};
    struct config *inherited = config_find(config, own->key);
    if (inherited && !own->absent && text_is_among(own->key, lists)) {
        struct config *both = config_create(CONFIG_LIST, own->file, own->line);
        append_items(both, inherited);
        append_items(both, own);
        config_replace(inherited, both);
    } else if (inherited && inherited->kind == CONFIG_MAP && own->kind == CONFIG_MAP) {
        config_merge(inherited, own);
    } else {
        config_put(config, own->key, config_copy(own));
    }
}

/* The job's debugger and launcher are meant for its parallel steps. */
static void drop_parallel_settings(struct config *config, const struct config *step)
{
    struct error ignored;
    int64_t ranks = 1;
    config_integer(config_find(config, "ranks"), 1, INT32_MAX, &ranks, &ignored);
    if (!config_find(step, "debug") && ranks < launch_least_ranks(config))
        config_remove(config, "debug");
    if (!config_find(step, "launcher") && ranks == 1)
        config_remove(config, "launcher");
}

static struct config *config_of_step(const struct job *job, const struct config *step)
{
    struct config *config = config_create(CONFIG_MAP, step->file, step->line);
    for (size_t i = 0; i < job->config->count; i++) {
        const struct config *node = job->config->children[i];
        if (is_inherited(node->key, step, !job->step_count))
            config_put(config, node->key, config_copy(node));
    }
    const struct config *cpus = config_find(job->config, "slurm.cpus-per-task");
    if (cpus && !config_find(config, "threads"))
        config_put(config, "threads", config_copy(cpus));
    for (size_t i = 0; i < step->count; i++)
        if (strcmp(step->children[i]->key, "shared") != 0)
            add_own(config, step->children[i]);
    drop_parallel_settings(config, step);
    config_put(config, "case", job_values(job));
    config_put(config, "step", config_create_scalar(step->key, step->file, step->line));
    return config;
}

static int add_step(struct job *job, const struct config *node, struct error *err)
{
    size_t length = strspn(node->key, RUN_NAME_CHARACTERS);
    bool shared = false;
    if (!length || node->key[length] || length > LONGEST_NAME)
        return config_error(
            node, err, "a step's name may have up to %d letters, digits and - _ + =", LONGEST_NAME);
    if (keys_check_step(node, err) < 0 ||
        config_boolean(config_find(node, "shared"), &shared, err) < 0)
        return -1;
    if (shared && job->shared_steps < job->step_count)
        return config_error(config_find(node, "shared"), err,
                            "step '%s' comes before it and is not shared; shared steps come first",
                            job->steps[job->shared_steps]->step);
    struct job *step = job_create_single(config_of_step(job, node), err);
    if (!step)
        return -1;
    if (!config_find(node, "threads") && config_find(job->config, "slurm.cpus-per-task"))
        step->cpus_per_rank = MAX(step->cpus_per_rank, job->cpus_per_rank);
    words_add_all(&step->result_files, &job->result_files);
    *APPEND(job->steps, job->step_count) = step;
    job->shared_steps += shared;
    return 0;
}

static int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* The job's own ranks and threads become those of its largest step. */
static void size_allocation(struct job *job)
{
    struct slurm_layout layout = sbatch_layout(job->config);
    const struct job *largest = job->steps[0];
    int64_t most_cpus = 1;
    for (size_t i = 0; i < job->step_count; i++) {
        const struct job *step = job->steps[i];
        if (step->ranks * step->cpus_per_rank >= largest->ranks * largest->cpus_per_rank)
            largest = step;
        most_cpus = MAX(most_cpus, step->cpus_per_rank);
    }
    job->ranks = largest->ranks;
    job->threads = largest->threads;
    /* Tasks as wide as the widest rank leave room for every step, however Slurm spreads them. Where
     * `slurm` counts the tasks itself, it means those of the largest step. */
    if (!config_find(job->config, "slurm.cpus-per-task"))
        job->cpus_per_rank = layout.counts_tasks ? largest->cpus_per_rank : most_cpus;
    job->tasks = 1;
    for (size_t i = 0; i < job->step_count; i++) {
        int64_t ranks = job->steps[i]->ranks, cpus = job->steps[i]->cpus_per_rank;
        job->tasks = MAX(job->tasks, cpus <= job->cpus_per_rank
                                         ? divide_up(ranks, job->cpus_per_rank / cpus)
                                         : ranks * divide_up(cpus, job->cpus_per_rank));
    }
}

static int add_steps(struct job *job, const struct config *steps, struct error *err)
{
    static const char *const own[] = {"command", "stdin"};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (config_find(job->config, own[i]))
            return config_error(config_find(job->config, own[i]), err,
                                "cannot be used with `steps`; give it to a step");
    if (steps->count > MOST_STEPS)
        return config_error(steps, err, "more than the limit of %d steps", MOST_STEPS);
    for (size_t i = 0; steps->kind == CONFIG_MAP && i < steps->count; i++)
        if (!steps->children[i]->absent && add_step(job, steps->children[i], err) < 0)
            return -1;
    if (!job->step_count)
        return config_error(steps, err, "there are no steps");
    size_allocation(job);
    return 0;
}

struct job *job_create(struct config *config, struct error *err)
{
    struct job *job = job_create_single(config, err);
    const struct config *steps = job ? config_find(config, "steps") : NULL;
    if (!steps || add_steps(job, steps, err) == 0)
        return job;
    job_destroy(job);
    return NULL;
}
