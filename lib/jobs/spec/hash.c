#include "jobs/spec/hash.h"

#include "common/config/config.h"
#include "common/sigsafe/hash.h"
#include "common/text.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/template.h"

/* These say when and where a job runs, not what it computes. Ranks and threads count by value. */
static const char *const UNHASHED_KEYS[] = {"name",          "out",     "after", "submitted_from",
                                            "keep_finished", "share",   "slurm", "signal",
                                            "signal_before", "requeue", "ranks", "threads",
                                            "steps",         "results", NULL};

static uint64_t hash_of_member(const struct config *member)
{
    return member->absent ? 0 : hash_text(hash_of_config(member), member->key);
}

uint64_t hash_of_config(const struct config *node)
{
    uint64_t hash = node->text ? hash_text(0, node->text) : 0;
    for (size_t i = 0; i < node->count; i++)
        if (node->children[i]->key)
            hash += hash_of_member(node->children[i]);
        else
            hash = hash_number(hash, hash_of_config(node->children[i]));
    return hash;
}

static uint64_t hash_of_settings(const struct config *config, const char *also_without)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < config->count; i++) {
        const struct config *member = config->children[i];
        if (!text_is_among(member->key, UNHASHED_KEYS) && strcmp(member->key, also_without) != 0)
            hash += hash_of_member(member);
    }
    return hash;
}

static uint64_t with_cores(uint64_t hash, const struct job *job)
{
    return hash_number(hash_number(hash, job->ranks), job->threads);
}

uint64_t hash_of_case(const struct job *job)
{
    uint64_t hash = hash_of_settings(job->config, "");
    return job->step_count ? hash : with_cores(hash, job);
}

uint64_t hash_of_step(const struct job *step, uint64_t previous)
{
    struct config *used = config_create(CONFIG_MAP, "", 0), *values = job_values(step);
    placeholders_collect(step->config, used);
    /* That file has all the values in it. */
    bool sees_all = config_child(used, "config");
    templates_collect_names(step, used);
    uint64_t hash = hash_of_settings(step->config, "case");
    for (size_t i = 0; i < values->count; i++)
        if (sees_all || config_child(used, values->children[i]->key))
            hash += hash_of_member(values->children[i]);
    config_destroy(values);
    config_destroy(used);
    return hash_number(with_cores(hash, step), previous);
}
