#include "jobs/results/take.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "jobs/results/json_path.h"
#include "jobs/results/pattern.h"
#include "jobs/results/rule.h"
#include "jobs/results/texts.h"
#include "rundir/folder/files.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LONGEST_TEXT = 1000, TIMEOUT_S = 3600 };

bool result_parse_number(const char *text, double *number)
{
    char plain[128], *end;
    if (snprintf(plain, sizeof plain - 1, "%s", text) >= (int)sizeof plain - 1)
        return false;
    strtod(plain, &end);
    /* Fortran writes 1.5D+03, and drops the letter from 1.5E-103. */
    if (end > plain && (*end == 'd' || *end == 'D')) {
        *end = 'e';
    } else if (end > plain && (*end == '+' || *end == '-') && strchr(plain, '.') &&
               strspn(end + 1, "0123456789") == 3) {
        memmove(end + 1, end, strlen(end) + 1);
        *end = 'e';
    }
    *number = strtod(plain, &end);
    return end > plain && !end[strspn(end, ".,; \t")];
}

static int take_text(const struct result_rule *rule, const char *bytes, size_t length,
                     struct result_value *value, struct error *err)
{
    char *text = xstrndup(bytes, MIN(length, LONGEST_TEXT));
    if (rule->is_text) {
        value->text = text;
        return 0;
    }
    int result = result_parse_number(text, &value->number)
                     ? 0
                     : error_set(err, "'%.80s' is not a number", text);
    free(text);
    return result;
}

struct tally {
    const struct result_rule *rule;
    struct result_value *value;
    size_t count;
    int status;
    struct error *err;
};

static bool count_match(const char *bytes, size_t length, void *context)
{
    struct tally *tally = context;
    enum result_take take = tally->rule->take;
    double before = tally->value->number, *now = &tally->value->number;
    tally->count++;
    if (take == TAKE_COUNT)
        return true;
    tally->status = take_text(tally->rule, bytes, length, tally->value, tally->err);
    if (tally->status < 0 || take == TAKE_LAST || take == TAKE_FIRST || isnan(*now))
        return false;
    if (tally->count > 1)
        *now = take == TAKE_MIN   ? fmin(before, *now)
               : take == TAKE_MAX ? fmax(before, *now)
                                  : before + *now;
    return true;
}

static int take_match(const struct result_rule *rule, const struct result_texts *texts,
                      struct result_value *value, struct error *err)
{
    struct tally tally = {.rule = rule, .value = value, .err = err};
    bool backwards = rule->take == TAKE_LAST;
    for (size_t i = 0; i < texts->count; i++) {
        struct text_span span = texts->spans[backwards ? texts->count - 1 - i : i];
        if (!pattern_search(rule->pattern, span.bytes, span.size, backwards, count_match, &tally))
            break;
    }
    if (rule->take == TAKE_COUNT)
        value->number = (double)tally.count;
    else if (!tally.count)
        return error_set(err, "nothing in %s matches '%.200s'", texts->where, rule->query);
    else if (rule->take == TAKE_MEAN)
        value->number /= (double)tally.count;
    return tally.status;
}

/* Releases ROOT, which may be NULL. */
static int take_member(const struct result_rule *rule, json_t *root, const char *where,
                       struct result_value *value, struct error *err)
{
    const json_t *member = root ? json_path_follow(root, rule->query, err) : NULL;
    char *text = member && !json_is_string(member)
                     ? json_dumps(member, JSON_ENCODE_ANY | JSON_COMPACT)
                     : NULL;
    int result = 0;
    if (!member)
        result = error_prefix(err, "%s", where);
    else if (json_is_string(member))
        result = take_text(rule, json_string_value(member), json_string_length(member), value, err);
    else if (json_is_boolean(member) && !rule->is_text)
        value->number = json_is_true(member);
    else if (json_is_null(member))
        result = error_set(err, "%s: %.200s is null", where, rule->query);
    else
        result = take_text(rule, text, strlen(text), value, err);
    free(text);
    json_decref(root);
    return result;
}

/* Among other output: the last object that begins a line and has what the rule asks for. */
static json_t *find_document(const struct result_rule *rule, const struct result_texts *texts,
                             struct error *err)
{
    enum { LARGEST_DOCUMENT = 16 << 20, MOST_TRIES = 100 };
    int tries = 0;
    error_set(err, "no line begins a JSON object");
    for (size_t i = texts->count; i-- > 0;) {
        const char *start = texts->spans[i].bytes, *end = start + texts->spans[i].size;
        for (const char *at = end; tries < MOST_TRIES && (at = memrchr(start, '{', at - start));) {
            if (at > start && at[-1] != '\n')
                continue;
            struct error later;
            struct error *report = tries++ ? &later : err;
            json_t *root = json_parse_leniently(at, MIN(end - at, LARGEST_DOCUMENT), report);
            if (root && json_path_follow(root, rule->query, report))
                return root;
            json_decref(root);
        }
    }
    return NULL;
}

static int take_from_texts(const struct result_rule *rule, const struct job *job,
                           const char *folder, struct result_value *value, struct error *err)
{
    struct result_texts texts;
    int result = texts_open(&texts, rule, job, folder, err);
    if (result == 0 && rule->source == FROM_PATTERN)
        result = take_match(rule, &texts, value, err);
    else if (result == 0)
        result = take_member(rule,
                             rule->file
                                 ? json_parse_leniently(texts.spans->bytes, texts.spans->size, err)
                                 : find_document(rule, &texts, err),
                             texts.where, value, err);
    texts_close(&texts);
    return result;
}

/* The JSON that one of our commands prints for PATH. OPTION may be NULL. */
static json_t *ask_command(const char *part, const char *path, const char *option,
                           struct error *err)
{
    char *program = layout_find(part, err);
    if (!program)
        return NULL;
    char *argv[] = {program, "--format=json", (char *)path, (char *)option, NULL};
    struct printed printed;
    int status = process_capture(argv, "", TIMEOUT_S, &printed);
    json_t *root = status == 0 ? json_parse_leniently(printed.out, strlen(printed.out), err) : NULL;
    if (status < 0)
        error_system(err, "%s", program);
    else if (status > 0)
        error_set(err, "%.*s", (int)strcspn(printed.err, "\n"), printed.err);
    free(printed.out);
    free(printed.err);
    free(program);
    return root;
}

static int take_from_profile(const struct result_rule *rule, const char *folder,
                             struct result_value *value, struct error *err)
{
    char *run =
        rule->step ? xasprintf("%s/" RUNFILE_STEP "%s", folder, rule->step) : xstrdup(folder);
    json_t *profile = ask_command("bin/merge-profiles", run, NULL, err);
    free(run);
    return take_member(rule, profile, "the profile", value, err);
}

static double number_in(const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : NAN;
}

static double volume_of(const json_t *plotfile)
{
    const json_t *low = json_object_get(plotfile, "prob_lo"),
                 *high = json_object_get(plotfile, "prob_hi");
    double volume = 1;
    for (size_t i = 0; i < json_array_size(low); i++)
        volume *=
            json_number_value(json_array_get(high, i)) - json_number_value(json_array_get(low, i));
    return volume;
}

/* NaN if any cell is not finite. */
static double statistic_of(const json_t *plotfile, const char *variable,
                           enum result_statistic statistic)
{
    const json_t *levels = json_object_get(plotfile, "levels");
    double least = NAN, most = NAN;
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *stats =
            json_object_get(json_object_get(json_array_get(levels, i), "stats"), variable);
        if (number_in(stats, "nan") > 0 || number_in(stats, "inf") > 0)
            return NAN;
        least = fmin(least, number_in(stats, "min"));
        most = fmax(most, number_in(stats, "max"));
    }
    double integral = number_in(json_object_get(plotfile, "integrals"), variable);
    return statistic == STATISTIC_MIN    ? least
           : statistic == STATISTIC_MAX  ? most
           : statistic == STATISTIC_MEAN ? integral / volume_of(plotfile)
                                         : integral;
}

static int take_from_plotfile(const struct result_rule *rule, const struct job *job,
                              const char *folder, struct result_value *value, struct error *err)
{
    char *path = texts_find_file(rule->query, job, folder, err);
    char *option = rule->variable ? xasprintf("--variables=%s", rule->variable) : NULL;
    json_t *plotfile = path ? ask_command("bin/inspect-plotfile", path, option, err) : NULL;
    const json_t *variables = json_object_get(plotfile, "variables");
    const char *variable =
        rule->variable ? rule->variable : json_string_value(json_array_get(variables, 0));
    int result = plotfile ? 0 : -1;
    if (plotfile && !rule->variable && json_array_size(variables) != 1)
        result = error_set(err, "%s has %zu variables; name one as `variable`", basename(path),
                           json_array_size(variables));
    else if (plotfile && rule->statistic == STATISTIC_MEAN && number_in(plotfile, "coord_sys") != 0)
        result = error_set(err, "%s is not Cartesian, so take its `integral`", basename(path));
    else if (plotfile)
        value->number = statistic_of(plotfile, variable, rule->statistic);
    json_decref(plotfile);
    free(option);
    free(path);
    return result;
}

int result_take(const struct result_rule *rule, const struct job *job, const char *folder,
                struct result_value *value, struct error *err)
{
    *value = (struct result_value){.number = NAN};
    if (rule->source == FROM_PROFILE)
        return take_from_profile(rule, folder, value, err);
    return rule->source == FROM_PLOTFILE ? take_from_plotfile(rule, job, folder, value, err)
                                         : take_from_texts(rule, job, folder, value, err);
}
