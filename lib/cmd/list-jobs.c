/* list-jobs: one row for each job below some folders. */
#include "analysis/usage/search.h"
#include "common/cli.h"
#include "common/error.h"
#include "common/sort.h"
#include "output/usage/job_tables.h"

#include <err.h>
#include <fnmatch.h>
#include <math.h>
#include <time.h>

enum {
    KEY_USER = 256,
    KEY_PROGRAM,
    KEY_OUTCOME,
    KEY_CAUSE,
    KEY_SINCE,
    KEY_UNTIL,
    KEY_GROUP,
    KEY_SORT,
    KEY_TOP
};
enum order { ORDER_DEFAULT = -1, BY_TIME, BY_LOSS, BY_COST };

struct options {
    enum table_format format;
    struct words folders;
    const char *user, *program, *outcome, *cause;
    double since_unix_s, until_unix_s;
    enum order order;
    struct job_view view;
};

static const struct argp_option option_list[] = {
    {"format", 'f', "F", 0, "print text (the default), json, csv, or html for one page", 0},
    {"group-by", KEY_GROUP, "WHAT", 0, "give totals for each program, user or cause", 0},
    {"sort", KEY_SORT, "BY", 0,
     "sort by time (the default), core-hours, or lost core-hours (lost; the default for html)", 0},
    {"top", KEY_TOP, "N", 0, "show only the first N rows; the totals still cover all jobs", 0},
    {NULL, 0, NULL, 0, "Which jobs (a PATTERN may hold * and ?):", 1},
    {"user", KEY_USER, "PATTERN", 0, "those of this user", 0},
    {"program", KEY_PROGRAM, "PATTERN", 0, "those that ran this program", 0},
    {"outcome", KEY_OUTCOME, "PATTERN", 0,
     "ok, failed, crashed, hung, timeout or killed; bad stands for every job that went wrong", 0},
    {"cause", KEY_CAUSE, "PATTERN", 0, "those with this cause, such as SIGSEGV", 0},
    {"since", KEY_SINCE, "WHEN", 0,
     "those that started on or after a date (2027-01-31), or in the last days (7d)", 0},
    {"until", KEY_UNTIL, "WHEN", 0, "those that started up to this date", 0},
    {0}};

static double parse_when(struct argp_state *state, const char *text, bool is_end)
{
    enum { DAY_S = 86400 };
    struct tm calendar = {0};
    char *unit;
    double days = strtod(text, &unit);
    if (unit > text && days >= 0 && strcmp(unit, "d") == 0)
        return (double)time(NULL) - days * DAY_S;
    const char *rest = strptime(text, "%Y-%m-%d", &calendar);
    if (!rest || *rest)
        argp_error(state, "expected a date like 2027-01-31 or days like 7d, not '%s'", text);
    return (double)timegm(&calendar) + (is_end ? DAY_S : 0);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const formats[] = {"text", "html", "json", "csv", NULL};
    static const char *const groupings[] = {"program", "user", "cause", NULL};
    static const char *const orders[] = {"time", "lost", "core-hours", NULL};
    struct options *options = state->input;
    switch (key) {
    case 'f':
        options->format = IN_TEXT << cli_choice(state, "--format", arg, formats);
        break;
    case KEY_GROUP:
        options->view.is_grouped = true;
        options->view.grouping = cli_choice(state, "--group-by", arg, groupings);
        break;
    case KEY_SORT:
        options->order = cli_choice(state, "--sort", arg, orders);
        break;
    case KEY_TOP:
        options->view.most_rows = (size_t)cli_integer(state, "--top", arg, 1, INT32_MAX);
        break;
    case KEY_USER:
        options->user = arg;
        break;
    case KEY_PROGRAM:
        options->program = arg;
        break;
    case KEY_OUTCOME:
        options->outcome = arg;
        break;
    case KEY_CAUSE:
        options->cause = arg;
        break;
    case KEY_SINCE:
        options->since_unix_s = parse_when(state, arg, false);
        break;
    case KEY_UNTIL:
        options->until_unix_s = parse_when(state, arg, true);
        break;
    case ARGP_KEY_ARG:
        words_append(&options->folders, arg, NULL);
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "expected a folder that holds runs, such as out/");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    .options = option_list,
    .parser = parse_option,
    .args_doc = "DIR...",
    .doc = "List jobs: how each ended, what it cost, and how much of its time and memory request "
           "it used.\v"
           "Each DIR is searched for runs at any depth. It may also be the folder in which a site "
           "gathers summaries. A damaged run is skipped, and named on stderr.\n\n"
           "Examples:\n"
           "  list-jobs out\n"
           "  list-jobs --since 30d --group-by cause /scratch/*/out\n"
           "  list-jobs --format html /var/spool/rankwise >jobs.html"};

static bool matches(const char *pattern, const char *text)
{
    return !pattern || fnmatch(pattern, text ? text : "", FNM_CASEFOLD) == 0;
}

static bool is_wanted(const struct options *options, const struct job_row *job)
{
    bool wants_bad = options->outcome && strcasecmp(options->outcome, "bad") == 0;
    return matches(options->user, job->user) && matches(options->program, job->program) &&
           matches(options->cause, job->cause) &&
           (wants_bad ? job_went_wrong(job->outcome) : matches(options->outcome, job->outcome)) &&
           (isnan(options->since_unix_s) || job->started_unix_s >= options->since_unix_s) &&
           (isnan(options->until_unix_s) || job->started_unix_s < options->until_unix_s);
}

static int by_time(const void *left, const void *right)
{
    const struct job_row *a = left, *b = right;
    return SMALLER_FIRST(fmax(a->started_unix_s, 0), fmax(b->started_unix_s, 0));
}

static int by_loss(const void *left, const void *right)
{
    const struct job_row *a = left, *b = right;
    int order = LARGER_FIRST(fmax(a->lost_core_hours, -1), fmax(b->lost_core_hours, -1));
    return order ? order : by_time(a, b);
}

static int by_cost(const void *left, const void *right)
{
    const struct job_row *a = left, *b = right;
    int order = LARGER_FIRST(fmax(a->core_hours, -1), fmax(b->core_hours, -1));
    return order ? order : by_time(a, b);
}

static void choose_rows(struct job_list *list, const struct options *options)
{
    static int (*const orders[])(const void *, const void *) = {by_time, by_loss, by_cost};
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (is_wanted(options, &list->rows[i]))
            list->rows[kept++] = list->rows[i];
    list->count = kept;
    enum order usual = options->format == IN_HTML ? BY_LOSS : BY_TIME;
    SORT(list->rows, list->count, orders[options->order == ORDER_DEFAULT ? usual : options->order]);
}

int main(int argc, char **argv)
{
    struct job_list list = {0};
    struct job_search search = {.list = &list};
    struct options options = {
        .format = IN_TEXT,
        .since_unix_s = NAN,
        .until_unix_s = NAN,
        .order = ORDER_DEFAULT,
        .view = {.list = &list, .most_rows = SIZE_MAX, .skipped = &search.skipped}};
    struct error err;
    int status = EXIT_SUCCESS;
    cli_parse(&argp, argc, argv, 0, &options);
    for (size_t i = 0; i < options.folders.count; i++)
        if (job_search_add(&search, options.folders.items[i], &err) < 0)
            status = cli_fail(&err);
    for (size_t i = 0; i < search.skipped.count; i++) {
        text_make_printable(search.skipped.items[i]);
        warnx("skipped %s", search.skipped.items[i]);
    }
    job_list_finish(&list);
    choose_rows(&list, &options);
    if (jobs_write(stdout, options.format, &options.view, &err) < 0)
        status = cli_fail(&err);
    job_search_clear(&search);
    job_list_clear(&list);
    words_clear(&options.folders);
    return cli_finish(status);
}
