#include "jobs/results/rule.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/text.h"
#include "jobs/results/json_path.h"
#include "jobs/results/pattern.h"
#include "jobs/spec/job.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const char *const SOURCES[] = {"pattern", "json", "profile", "plotfile"};

static int check_name(const struct job *job, const struct config *node, struct error *err)
{
    static const char *const columns[] = {
        "case",     "ranks",   "threads",    "outcome",   "exit_status",
        "time_s",   "speedup", "efficiency", "mpi_share", "peak_memory_bytes",
        "build_id", "verdict", "repeats",    NULL};
    if (!*node->key || strlen(node->key) > 100)
        return config_error(node, err, "a result's name must have from 1 to 100 characters");
    if (text_is_among(node->key, columns) ||
        config_child(config_find(job->config, "case"), node->key))
        return config_error(node, err, "the table has a column of that name already; rename it");
    return 0;
}

static int check_keys(const struct config *node, enum result_source source, struct error *err)
{
    static const char *const keys[] = {"pattern", "json", "profile",   "plotfile", "file",
                                       "step",    "take", "text",      "variable", "statistic",
                                       "min",     "max",  "reference", "tolerance"};
    static const struct {
        const char *key;
        unsigned sources;
    } only[] = {{"file", 1 << FROM_PATTERN | 1 << FROM_JSON},
                {"take", 1 << FROM_PATTERN},
                {"variable", 1 << FROM_PLOTFILE},
                {"statistic", 1 << FROM_PLOTFILE}};
    if (config_check_keys(node, keys, COUNT_OF(keys), err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(only); i++)
        if (config_find(node, only[i].key) && !(only[i].sources & 1U << source))
            return config_error(config_find(node, only[i].key), err, "cannot be used with `%s`",
                                SOURCES[source]);
    return 0;
}

/* Gives the node that holds the query, or NULL. */
static const struct config *read_source(struct result_rule *rule, const struct config *node,
                                        struct error *err)
{
    const struct config *query = node->kind == CONFIG_SCALAR ? node : NULL;
    if (node->kind == CONFIG_LIST) {
        config_error(node, err, "expected a pattern; put it in single quotes if it begins with [");
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        const struct config *given = config_find(node, SOURCES[i]);
        if (given && query) {
            config_error(given, err, "cannot be used with `%s`", query->key);
            return NULL;
        }
        if (given) {
            query = given;
            rule->source = i;
        }
    }
    if (node->kind == CONFIG_MAP && check_keys(node, rule->source, err) < 0)
        return NULL;
    if (!query)
        config_error(node, err, "expected one of `pattern`, `json`, `profile` and `plotfile`");
    return query && config_text(query, &rule->query, err) == 0 ? query : NULL;
}

static int check_query(struct result_rule *rule, const struct config *query, struct error *err)
{
    if (rule->source == FROM_PLOTFILE)
        return 0;
    if (rule->source != FROM_PATTERN)
        return json_path_check(rule->query, err) < 0
                   ? config_error(query, err, "bad path '%.200s': %s", rule->query, err->text)
                   : 0;
    if (!(rule->pattern = pattern_compile(rule->query, err)))
        return config_error(query, err, "bad pattern '%.200s': %s", rule->query, err->text);
    if (pattern_groups(rule->pattern) > 1 && rule->take != TAKE_COUNT)
        return config_error(query, err,
                            "the pattern has %d ( ) groups side by side; keep the one around the "
                            "value, and write the others as (?: )",
                            pattern_groups(rule->pattern));
    if (!pattern_groups(rule->pattern) && rule->take != TAKE_COUNT)
        return config_error(query, err,
                            "the pattern needs ( ) around the value, as in 'lift = (\\S+)'");
    return 0;
}

static int read_step(struct result_rule *rule, const struct job *job, const struct config *node,
                     struct error *err)
{
    if (config_text(node, &rule->step, err) < 0)
        return -1;
    for (size_t i = 0; node && i < job->step_count; i++)
        if (strcmp(job->steps[i]->step, rule->step) == 0)
            return 0;
    return node ? config_error(node, err, "there is no step called '%.100s'", rule->step) : 0;
}

/* A number, or a percentage of the reference. */
static int read_tolerance(struct result_rule *rule, const struct config *node, struct error *err)
{
    bool is_share = node->text && text_ends_with(node->text, "%");
    char *number = is_share ? xstrndup(node->text, strlen(node->text) - 1) : NULL;
    bool read = is_share ? text_to_number(text_trim(number), &rule->tolerance)
                         : config_number(node, &rule->tolerance, err) == 0;
    free(number);
    if (!read || rule->tolerance < 0)
        return config_error(node, err,
                            "expected a difference such as 1e-6, or a share such as 2%%");
    if (is_share)
        rule->tolerance *= fabs(rule->reference) / 100;
    return 0;
}

static int read_limits(struct result_rule *rule, const struct config *node, struct error *err)
{
    const struct config *reference = config_find(node, "reference");
    const struct config *tolerance = config_find(node, "tolerance");
    if (config_number(config_find(node, "min"), &rule->min, err) < 0 ||
        config_number(config_find(node, "max"), &rule->max, err) < 0 ||
        config_number(reference, &rule->reference, err) < 0)
        return -1;
    if (rule->min > rule->max)
        return config_error(config_find(node, "min"), err, "is above `max`");
    if (!reference != !tolerance)
        return config_error(reference ? reference : tolerance, err, "needs a `%s` too",
                            reference ? "tolerance" : "reference");
    if (rule->is_text && (reference || isfinite(rule->min) || isfinite(rule->max) ||
                          rule->take > TAKE_FIRST || rule->source == FROM_PLOTFILE))
        return config_error(config_find(node, "text"), err,
                            "cannot be used with keys that are for numbers");
    return tolerance ? read_tolerance(rule, tolerance, err) : 0;
}

static uint64_t hash_of_source(const struct result_rule *rule)
{
    const char *texts[] = {rule->query, rule->file, rule->step, rule->variable};
    const unsigned numbers[] = {rule->source, rule->take, rule->statistic, rule->is_text};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_number(hash_text(hash, texts[i] ? texts[i] : ""), numbers[i]);
    return hash;
}

int rule_read(struct result_rule *rule, const struct job *job, const struct config *node,
              struct error *err)
{
    static const char *const takes[] = {"last", "first", "min",   "max",
                                        "mean", "sum",   "count", NULL};
    static const char *const statistics[] = {"max", "min", "mean", "integral", NULL};
    *rule = (struct result_rule){
        .name = node->key, .min = -INFINITY, .max = INFINITY, .reference = NAN, .tolerance = NAN};
    const struct config *query =
        check_name(job, node, err) < 0 ? NULL : read_source(rule, node, err);
    int take = TAKE_LAST, statistic = STATISTIC_MAX;
    if (!query || config_choice(config_find(node, "take"), takes, &take, err) < 0 ||
        config_choice(config_find(node, "statistic"), statistics, &statistic, err) < 0 ||
        config_text(config_find(node, "file"), &rule->file, err) < 0 ||
        config_text(config_find(node, "variable"), &rule->variable, err) < 0 ||
        config_boolean(config_find(node, "text"), &rule->is_text, err) < 0 ||
        read_step(rule, job, config_find(node, "step"), err) < 0)
        return -1;
    rule->take = take;
    rule->statistic = statistic;
    rule->source_hash = hash_of_source(rule);
    return check_query(rule, query, err) < 0 ? -1 : read_limits(rule, node, err);
}

void rule_clear(struct result_rule *rule)
{
    pattern_destroy(rule->pattern);
    rule->pattern = NULL;
}

int rule_check(const struct result_rule *rule, double value, struct error *err)
{
    if (!isfinite(value))
        return error_set(err, "is %s", isnan(value) ? "NaN" : "infinite");
    if (value < rule->min)
        return error_set(err, "is %.12g, below its minimum of %.12g", value, rule->min);
    if (value > rule->max)
        return error_set(err, "is %.12g, above its maximum of %.12g", value, rule->max);
    /* 1.1 is within 0.1 of 1, though not in binary. */
    double off = fabs(value - rule->reference);
    double rounding =
        rule->tolerance > 0 ? 2 * DBL_EPSILON * fmax(fabs(value), fabs(rule->reference)) : 0;
    if (off > rule->tolerance + rounding)
        return error_set(
            err, "is %.12g, which is %.3g from its reference of %.12g; the tolerance is %.3g",
            value, off, rule->reference, rule->tolerance);
    return 0;
}
