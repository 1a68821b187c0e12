#include "analysis/usage/job_list.h"

#include "common/memory.h"
#include "common/sort.h"

#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

static const char *user_name(struct job_list *list, uid_t user)
{
    void **name = map_slot(&list->users, user, 0);
    if (!*name) {
        const struct passwd *entry = getpwuid(user);
        *name = entry ? xstrdup(entry->pw_name) : xasprintf("%u", user);
    }
    return *name;
}

bool job_went_wrong(const char *outcome)
{
    return strcmp(outcome, "ok") != 0 && strcmp(outcome, "running") != 0 &&
           strcmp(outcome, "unknown") != 0;
}

static const char *keep(struct job_list *list, const char *text)
{
    return text && *text ? name_index_keep(&list->texts, text) : NULL;
}

/* Job numbers come round again, and differ between clusters, so a job is one user's. */
static struct job_row *row_of(struct job_list *list, const struct usage *run)
{
    char key[64];
    if (*run->job)
        snprintf(key, sizeof key, "%u %s", run->owner, run->job);
    else
        snprintf(key, sizeof key, "#%zu", list->count);
    uint32_t index = name_index_add(&list->keys, key);
    if (index == list->count)
        *APPEND(list->rows, list->count) =
            (struct job_row){.id = keep(list, *run->job ? run->job : run->run),
                             .user = user_name(list, run->owner),
                             .started_unix_s = NAN,
                             .ended_unix_s = NAN,
                             .ranks = NAN,
                             .elapsed_s = NAN,
                             .time_limit_s = NAN,
                             .memory_bytes = NAN,
                             .memory_asked_bytes = NAN,
                             .cpus = NAN,
                             .nodes = NAN};
    return &list->rows[index];
}

static bool takes_lead(const struct job_row *job, const struct usage *run, double weight)
{
    if (!job->outcome)
        return true;
    if (job_went_wrong(run->outcome) != job_went_wrong(job->outcome))
        return job_went_wrong(run->outcome);
    return job_went_wrong(run->outcome) ? run->started_unix_s < job->lead_started_s
                                        : weight > job->lead_weight;
}

static void add_weights(struct job_row *job, const struct usage *run, double weight)
{
    job->weight += weight;
    if (!isnan(run->efficiency)) {
        job->measured_weight += weight;
        job->useful_weight += weight * fmin(run->efficiency, 1);
    }
    double lost =
        job_went_wrong(run->outcome) ? 1 : 1 - (run->efficiency > 1 ? 1 : run->efficiency);
    if (!isnan(lost)) {
        job->judged_weight += weight;
        job->lost_weight += weight * lost;
    }
}

void job_list_add(struct job_list *list, const struct usage *run, const char *folder)
{
    const double LEAST_WEIGHT = 1e-9; /* A run that failed before it recorded anything counts. */
    struct job_row *job = row_of(list, run);
    double weight = fmax(fmax(run->cores, run->ranks) * run->wall_s, LEAST_WEIGHT);
    if (takes_lead(job, run, weight)) {
        job->program = keep(list, run->program);
        job->command = keep(list, *run->command ? run->command : run->program);
        job->outcome = name_index_keep(&list->texts, run->outcome);
        job->cause = keep(list, run->cause);
        job->text = keep(list, *run->text ? run->text : run->cause);
        job->folder = keep(list, folder);
        job->lead_started_s = run->started_unix_s;
        job->lead_weight = weight;
    }
    add_weights(job, run, weight);
    job->runs++;
    job->started_unix_s = fmin(job->started_unix_s, run->started_unix_s);
    job->ended_unix_s = fmax(job->ended_unix_s, run->started_unix_s + run->wall_s);
    job->ranks = fmax(job->ranks, run->ranks);
    job->memory_bytes = fmax(job->memory_bytes, run->node_memory_bytes);
    job->elapsed_s = fmax(job->elapsed_s, fmax(run->job_elapsed_s, run->wall_s));
    job->time_limit_s = fmax(job->time_limit_s, run->job_time_limit_s);
    job->cpus = fmax(job->cpus, run->job_cpus);
    job->nodes = fmax(job->nodes, run->job_nodes);
    job->memory_asked_bytes = fmax(job->memory_asked_bytes, run->job_memory_bytes / run->job_nodes);
    job->memory_is_per_cpu |= run->memory_is_per_cpu > 0;
}

/* A job pays for its whole allocation. The attempts of a requeued one add up to more than its last.
 */
void job_list_finish(struct job_list *list)
{
    const double HOUR_S = 3600;
    for (struct job_row *job = list->rows; job < list->rows + list->count; job++) {
        if (isnan(job->cpus))
            job->elapsed_s = fmax(job->elapsed_s, job->ended_unix_s - job->started_unix_s);
        job->core_hours =
            isnan(job->elapsed_s) ? NAN : fmax(job->cpus * job->elapsed_s, job->weight) / HOUR_S;
        job->efficiency = job->useful_weight / job->measured_weight;
        job->lost_core_hours =
            job->judged_weight ? job->core_hours * job->lost_weight / job->weight : NAN;
    }
    name_index_clear(&list->keys);
}

void job_list_clear(struct job_list *list)
{
    free(list->rows);
    name_index_clear(&list->keys);
    name_index_clear(&list->texts);
    map_clear(&list->users);
    *list = (struct job_list){0};
}

void job_group_add(struct job_group *group, const struct job_row *job)
{
    group->jobs++;
    group->failed += job_went_wrong(job->outcome);
    group->core_hours += fmax(job->core_hours, 0);
    group->lost_core_hours += fmax(job->lost_core_hours, 0);
    if (!isnan(job->efficiency * job->core_hours)) {
        group->measured_hours += job->core_hours;
        group->useful_hours += job->core_hours * job->efficiency;
    }
}

static int by_loss(const void *left, const void *right)
{
    const struct job_group *a = left, *b = right;
    int order = LARGER_FIRST(a->lost_core_hours, b->lost_core_hours);
    return order ? order : strcmp(a->name, b->name);
}

struct job_group *job_list_group(const struct job_list *list, enum job_grouping by, size_t *count)
{
    struct job_group *groups = NULL;
    struct name_index names = {0};
    *count = 0;
    for (const struct job_row *job = list->rows; job < list->rows + list->count; job++) {
        const char *program = job->program ? job->program : "(unknown)";
        const char *cause = job->cause ? job->cause : job->outcome;
        const char *name = by == BY_USER ? job->user : by == BY_CAUSE ? cause : program;
        uint32_t index = name_index_add(&names, name);
        if (index >= *count || !groups)
            *APPEND(groups, *count) = (struct job_group){.name = name};
        job_group_add(&groups[index], job);
    }
    name_index_clear(&names);
    SORT(groups, *count, by_loss);
    return groups;
}
