#include "jobs/spec/job.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/spec/launch_options.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/sbatch.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sysexits.h>

enum { MOST_RANKS = 100000000, MOST_THREADS = 65536 };

static int read_words(const struct config *node, struct words *words, struct error *err)
{
    for (size_t i = 0; i < config_length(node); i++) {
        const struct config *item = config_item(node, i);
        const char *text;
        /* A case's list of values stands for as many words. */
        if (item != node && item->kind == CONFIG_LIST) {
            if (read_words(item, words, err) < 0)
                return -1;
        } else if (config_text(item, &text, err) == 0) {
            words_add(words, "%s", text);
        } else {
            return -1;
        }
    }
    return 0;
}

static bool is_variable_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c != '_' && !(c == name ? isalpha : isalnum)((unsigned char)*c))
            return false;
    return *name;
}

static int read_env(struct job *job, struct error *err)
{
    const struct config *env = config_find(job->config, "env");
    for (size_t i = 0; env && i < env->count; i++) {
        const struct config *node = env->children[i];
        const char *value;
        if (!node->key || !is_variable_name(node->key))
            return config_error(node, err, "a variable's name may have only letters, digits and _");
        if (config_text(node, &value, err) < 0)
            return -1;
        if (!node->absent || *value)
            words_add(&job->env, "%s=%s", node->key, value);
    }
    return 0;
}

/* The most that a step asks for, of those that give a number and no placeholder. */
static int64_t most_of_steps(const struct config *steps, const char *key)
{
    struct error ignored;
    int64_t most = 1;
    for (size_t i = 0; steps && i < steps->count; i++) {
        int64_t count = 1;
        config_integer(config_find(steps->children[i], key), 1, MOST_RANKS, &count, &ignored);
        most = MAX(most, count);
    }
    return most;
}

/* Without `ranks`, Slurm's options say how many there are, as they would for srun. */
static int read_ranks(struct job *job, struct error *err)
{
    const struct config *config = job->config, *ranks = config_find(config, "ranks");
    const struct config *steps = config_find(config, "steps");
    int64_t per_node = 1;
    if (config_integer(config_find(config, "slurm.ntasks-per-node"), 1, MOST_THREADS, &per_node,
                       err) < 0)
        return -1;
    job->ranks = most_of_steps(steps, "ranks");
    if (!ranks && job->ranks == 1)
        job->ranks = MAX(sbatch_layout(config).tasks, launch_least_ranks(config));
    if (job->ranks > MOST_RANKS)
        return config_error(config, err, "asks for more than %d ranks", MOST_RANKS);
    return config_integer(ranks || steps ? ranks : config_find(config, "slurm.ntasks"), 1,
                          MOST_RANKS, &job->ranks, err);
}

static void put_number(struct config *map, const char *key, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    config_put(map, key, config_create_scalar(text, map->file, map->line));
}

struct config *job_values(const struct job *job)
{
    const struct config *given = config_find(job->config, "case");
    struct config *values = given && given->kind == CONFIG_MAP
                                ? config_copy(given)
                                : config_create(CONFIG_MAP, job->config->file, job->config->line);
    if (!config_child(values, "ranks"))
        put_number(values, "ranks", job->ranks);
    if (!config_child(values, "threads"))
        put_number(values, "threads", job->threads);
    return values;
}

static int read_layout(struct job *job, struct error *err)
{
    const struct config *threads = config_find(job->config, "threads");
    const struct config *cpus = config_find(job->config, "slurm.cpus-per-task");
    job->threads = most_of_steps(config_find(job->config, "steps"), "threads");
    if (read_ranks(job, err) < 0 ||
        config_integer(threads ? threads : cpus, 1, MOST_THREADS, &job->threads, err) < 0)
        return -1;
    struct config *values = config_create(CONFIG_MAP, job->config->file, job->config->line);
    put_number(values, "ranks", job->ranks);
    put_number(values, "threads", job->threads);
    int result = placeholders_fill(job->config, values, err);
    config_destroy(values);
    job->tasks = job->ranks;
    job->cpus_per_rank = job->threads;
    return result < 0 ? -1 : config_integer(cpus, 1, MOST_THREADS, &job->cpus_per_rank, err);
}

static int read_requeue(struct job *job, struct error *err)
{
    static const char *const names[] = {"USR1", "USR2", "SIGUSR1", "SIGUSR2", NULL};
    enum { LONGEST_WARNING_S = 65535 }; /* Slurm's limit */
    const struct config *config = job->config, *statuses = config_find(config, "unfinished_status");
    const struct config *before = config_find(config, "signal_before");
    int choice = -1;
    job->signal_before_s = 60;
    if (config_choice(config_find(config, "signal"), names, &choice, err) < 0 ||
        config_integer(before, 0, LONGEST_WARNING_S, &job->signal_before_s, err) < 0 ||
        config_integer(config_find(config, "requeue"), 0, 10000, &job->requeue, err) < 0)
        return -1;
    if (before && choice < 0)
        return config_error(before, err, "needs `signal: USR1` or `signal: USR2` too");
    job->signal = choice < 0 ? 0 : choice % 2 ? SIGUSR2 : SIGUSR1;
    job->unfinished_status[EX_TEMPFAIL] = !statuses;
    for (size_t i = 0; i < config_length(statuses); i++) {
        int64_t status = 0;
        if (config_integer(config_item(statuses, i), 0, 255, &status, err) < 0)
            return -1;
        job->unfinished_status[status] = true;
    }
    return 0;
}

static bool stays_in_folder(const char *path)
{
    return *path && *path != '/' && !text_ends_with(path, "/") && !text_starts_with(path, "../") &&
           !strstr(path, "/../");
}

/* FILE, {TARGET: FILE}, or a list of either. */
static int read_templates(struct job *job, const struct config *node, struct error *err)
{
    const char *source;
    for (size_t i = 0; node && i < node->count; i++)
        if (read_templates(job, node->children[i], err) < 0)
            return -1;
    if (!node || node->kind != CONFIG_SCALAR || config_text(node, &source, err) < 0)
        return 0;
    const char *target = node->key && node->parent != job->config ? node->key : basename(source);
    if (!*source || !stays_in_folder(target))
        return config_error(node, err,
                            "expected FILE, or TARGET: FILE with a target inside the work folder");
    words_add(&job->templates, "%s", source);
    words_add(&job->filled, "%s", target);
    return 0;
}

static void read_result_files(struct job *job)
{
    const struct config *results = config_find(job->config, "results");
    for (size_t i = 0; results && i < results->count; i++) {
        const struct config *file = config_find(results->children[i], "file");
        if (file && file->text)
            words_append(&job->result_files,
                         file->text + (text_starts_with(file->text, "./") ? 2 : 0), NULL);
    }
}

static int read_job(struct job *job, struct error *err)
{
    const struct config *config = job->config;
    job->name = "job";
    job->out = "out";
    job->submitted_from = ".";
    job->is_case = config_find(config, "case");
    if (read_layout(job, err) < 0 || read_env(job, err) < 0 || read_requeue(job, err) < 0 ||
        config_text(config_find(config, "name"), &job->name, err) < 0 ||
        config_text(config_find(config, "out"), &job->out, err) < 0 ||
        config_text(config_find(config, "submitted_from"), &job->submitted_from, err) < 0 ||
        config_text(config_find(config, "directory"), &job->directory, err) < 0 ||
        config_boolean(config_find(config, "keep_finished"), &job->keep_finished, err) < 0 ||
        config_boolean(config_find(config, "share"), &job->share, err) < 0 ||
        config_text(config_find(config, "step"), &job->step, err) < 0 ||
        config_text(config_find(config, "stdin"), &job->input, err) < 0 ||
        read_templates(job, config_find(config, "template"), err) < 0 ||
        read_words(config_find(config, "command"), &job->command, err) < 0 ||
        read_words(config_find(config, "modules"), &job->modules, err) < 0 ||
        read_words(config_find(config, "setup"), &job->setup, err) < 0 ||
        read_words(config_find(config, "stage"), &job->stage, err) < 0 ||
        read_words(config_find(config, "after"), &job->after, err) < 0)
        return -1;
    if (!config_find(config, "steps") && (!job->command.count || !*job->command.items[0]))
        return config_error(config, err, "nothing to run; add `command: [PROGRAM, ARGUMENT...]`");
    if (job->directory && (job->stage.count || job->templates.count))
        return config_error(config_find(config, "directory"), err,
                            "cannot be used with `%s`, which runs the program among its copies",
                            job->stage.count ? "stage" : "template");
    read_result_files(job);
    return launch_read_options(job, err);
}

struct job *job_create_single(struct config *config, struct error *err)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->config = config;
    if (config && read_job(job, err) == 0)
        return job;
    job_destroy(job);
    return NULL;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    struct words *lists[] = {&job->command, &job->env,         &job->modules, &job->setup,
                             &job->stage,   &job->after,       &job->launch,  &job->templates,
                             &job->filled,  &job->result_files};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        words_clear(lists[i]);
    for (size_t i = 0; i < job->step_count; i++)
        job_destroy(job->steps[i]);
    free(job->steps);
    config_destroy(job->config);
    free(job);
}

bool job_has_work_folder(const struct job *job)
{
    return job->stage.count || job->templates.count || (job->is_case && !job->directory);
}

bool job_can_continue(const struct job *job)
{
    return job->signal || job->requeue;
}
