/* rule.h: one entry of `results`: where its value is found, and what it may be. */
#ifndef RANKWISE_JOBS_RESULTS_RULE_H
#define RANKWISE_JOBS_RESULTS_RULE_H

#include <stdbool.h>
#include <stdint.h>

struct config;
struct error;
struct job;
struct pattern;

enum result_source { FROM_PATTERN, FROM_JSON, FROM_PROFILE, FROM_PLOTFILE };
enum result_take { TAKE_LAST, TAKE_FIRST, TAKE_MIN, TAKE_MAX, TAKE_MEAN, TAKE_SUM, TAKE_COUNT };
enum result_statistic { STATISTIC_MAX, STATISTIC_MIN, STATISTIC_MEAN, STATISTIC_INTEGRAL };

/* The texts are borrowed from the job's config. */
struct result_rule {
    const char *name;
    enum result_source source;
    const char *query;       /* the pattern, the JSON path or the plotfile, as it was written */
    struct pattern *pattern; /* compiled */
    const char *file, *step, *variable; /* each may be NULL */
    enum result_take take;
    enum result_statistic statistic;
    bool is_text;
    uint64_t source_hash; /* of all the above */

    double min, max;             /* infinite where there is none */
    double reference, tolerance; /* NaN if there is none; the tolerance is absolute */
};

/* NODE is a member of JOB's `results`. Clear the rule afterwards, even on failure. */
int rule_read(struct result_rule *rule, const struct job *job, const struct config *node,
              struct error *err);
void rule_clear(struct result_rule *rule);

/* Fails, and says why, if VALUE is not finite or is not what the rule allows. */
int rule_check(const struct result_rule *rule, double value, struct error *err);

#endif
