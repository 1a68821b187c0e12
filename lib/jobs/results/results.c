#include "jobs/results/results.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "jobs/results/rule.h"
#include "jobs/results/take.h"
#include "jobs/spec/hash.h"
#include "jobs/spec/job.h"
#include "rundir/status/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { FORMAT_VERSION = 1, MOST_RESULTS = 1000 };

static struct figure hex(uint64_t hash)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%016" PRIx64, hash);
    return figure;
}

static uint64_t hash_of_rules(const struct job *job)
{
    const struct config *rules = config_find(job->config, "results");
    return rules ? hash_of_config(rules) : 0;
}

static bool holds_text(const json_t *object, const char *key, const char *text)
{
    const char *held = json_string_value(json_object_get(object, key));
    return held && strcmp(held, text) == 0;
}

int results_check(const struct job *job, struct error *err)
{
    static uint64_t passed; /* Most sweeps have the same rules in every case. */
    const struct config *rules = config_find(job->config, "results");
    if (!rules || hash_of_rules(job) == passed)
        return 0;
    if (rules->kind != CONFIG_MAP || rules->count > MOST_RESULTS)
        return config_error(rules, err, "expected a mapping of up to %d results", MOST_RESULTS);
    int result = 0;
    for (size_t i = 0; i < rules->count && result == 0; i++) {
        struct result_rule rule = {0};
        if (!rules->children[i]->absent)
            result = rule_read(&rule, job, rules->children[i], err);
        rule_clear(&rule);
    }
    passed = result == 0 ? hash_of_rules(job) : 0;
    return result;
}

static json_t *read_stored(const char *folder)
{
    struct error ignored;
    char *text = record_read_file(folder, RUNFILE_RESULTS, &ignored);
    json_t *root = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    if (json_integer_value(json_object_get(root, "version")) == FORMAT_VERSION)
        return root;
    json_decref(root);
    return NULL;
}

struct judging {
    const struct job *job;
    const char *folder;
    json_t *stored, *values, *sources;
    struct words failures;
    size_t redo_from;
};

/* The value, for the caller to release; or NULL. */
static json_t *obtain(const struct judging *all, const struct result_rule *rule, struct error *err)
{
    json_t *old = json_object_get(json_object_get(all->stored, "values"), rule->name);
    if (old && !json_is_null(old) &&
        holds_text(json_object_get(all->stored, "sources"), rule->name,
                   hex(rule->source_hash).text))
        return json_incref(old);
    struct result_value taken;
    json_t *value = NULL;
    if (result_take(rule, all->job, all->folder, &taken, err) < 0)
        error_prefix(err, "is missing");
    else if (taken.text)
        value = json_text(taken.text);
    else if (isfinite(taken.number))
        value = json_real(taken.number);
    else
        rule_check(rule, taken.number, err);
    free(taken.text);
    return value;
}

static size_t position_of(const struct job *job, const char *step)
{
    for (size_t i = 0; step && i < job->step_count; i++)
        if (strcmp(job->steps[i]->step, step) == 0)
            return i;
    return 0;
}

static void judge_one(struct judging *all, const struct result_rule *rule)
{
    struct error why;
    json_t *value = obtain(all, rule, &why);
    if (!value || (json_is_number(value) && rule_check(rule, json_number_value(value), &why) < 0)) {
        words_add(&all->failures, "result '%s' %s", rule->name, why.text);
        all->redo_from = MIN(all->redo_from, position_of(all->job, rule->step));
    }
    json_object_set_new(all->values, rule->name, value ? value : json_null());
    json_object_set_new(all->sources, rule->name, json_string(hex(rule->source_hash).text));
}

static int store(const struct judging *all, struct error *err)
{
    const struct job *job = all->job;
    const char *redo_from =
        all->redo_from < job->step_count ? job->steps[all->redo_from]->step : NULL;
    json_t *root =
        json_pack("{si ss sb ss? sO sO}", "version", FORMAT_VERSION, "rules",
                  hex(hash_of_rules(job)).text, "passed", !all->failures.count, "redo_from",
                  redo_from, "values", all->values, "sources", all->sources);
    char *line = json_dumps(root, 0), *text = xasprintf("%s\n", line);
    int result = record_write_file(all->folder, RUNFILE_RESULTS, text, err);
    free(text);
    free(line);
    json_decref(root);
    return result;
}

int results_judge(const struct job *job, const char *folder, struct job_status *status,
                  struct error *err)
{
    const struct config *rules = config_find(job->config, "results");
    struct judging all = {job, folder,  read_stored(folder), json_object(), json_object(),
                          {0}, SIZE_MAX};
    int result = 0;
    for (size_t i = 0; rules && i < rules->count && result == 0; i++) {
        struct result_rule rule = {0};
        if (!rules->children[i]->absent &&
            (result = rule_read(&rule, job, rules->children[i], err)) == 0)
            judge_one(&all, &rule);
        rule_clear(&rule);
    }
    if (result == 0 && (result = store(&all, err)) == 0) {
        char *cause = words_join(&all.failures, "; ");
        status->state = *cause ? JOB_FAILED : JOB_OK;
        status->exit_status = *cause ? EXIT_FAILURE : EXIT_SUCCESS;
        snprintf(status->cause, sizeof status->cause, "%s", cause);
        free(cause);
    }
    words_clear(&all.failures);
    json_decref(all.sources);
    json_decref(all.values);
    json_decref(all.stored);
    return result;
}

enum results_state results_state(const struct job *job, const char *folder,
                                 const struct job_status *status)
{
    bool has_rules = config_find(job->config, "results");
    if (status->state != JOB_OK && !(status->state == JOB_FAILED && *status->cause))
        return RESULTS_NOT_TAKEN;
    if (status->state == JOB_OK && !has_rules)
        return RESULTS_PASSED;
    json_t *stored = read_stored(folder);
    enum results_state state = !stored && status->state != JOB_OK ? RESULTS_NOT_TAKEN
                               : !holds_text(stored, "rules", hex(hash_of_rules(job)).text)
                                   ? RESULTS_OUTDATED
                               : status->state == JOB_OK ? RESULTS_PASSED
                                                         : RESULTS_FAILED;
    json_decref(stored);
    return state;
}

size_t results_step_to_redo(const struct job *job, const char *folder)
{
    json_t *stored = read_stored(folder);
    size_t position = position_of(job, json_string_value(json_object_get(stored, "redo_from")));
    json_decref(stored);
    return position;
}

json_t *results_read_values(const char *folder)
{
    json_t *stored = read_stored(folder), *values = json_incref(json_object_get(stored, "values"));
    json_decref(stored);
    return values;
}
