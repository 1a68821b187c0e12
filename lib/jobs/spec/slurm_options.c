#include "jobs/spec/slurm_options.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"

#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const SLURM_MEMORY_OPTIONS[] = {"mem", "mem-per-cpu", "mem-per-gpu", NULL};

/* Each name has a blank on both sides. Whatever is missing here goes in `extra`. */
static const char VALUED[] =
    " account acctg-freq batch bb bbf begin cluster-constraint clusters comment constraint "
    "container core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot "
    "dependency distribution exclude export extra-node-info gpu-bind gpu-freq gpus gpus-per-node "
    "gpus-per-socket gpus-per-task gres gres-flags hint job-name licenses mail-type mail-user "
    "mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile nodelist nodes ntasks "
    "ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket partition prefer priority "
    "qos reservation sockets-per-node switches thread-spec threads-per-core time time-min tmp "
    "wait-all-nodes wckey ";
static const char FLAGS[] = " contiguous exclusive hold nice no-kill no-requeue overcommit "
                            "oversubscribe propagate reboot requeue spread-job use-min-nodes ";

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

void slurm_add_keys(struct words *keys)
{
    struct words names = {0};
    words_split(&names, VALUED, " ");
    words_split(&names, FLAGS, " ");
    words_add(&names, "extra");
    for (size_t i = 0; i < COUNT_OF(TAKEN); i++)
        words_add(&names, "%s", TAKEN[i][0]);
    for (size_t i = 0; i < names.count; i++)
        words_add(keys, "slurm.%s", names.items[i]);
    words_clear(&names);
}

const struct config *slurm_memory_option(const struct config *slurm)
{
    const struct config *found = NULL;
    for (const char *const *option = SLURM_MEMORY_OPTIONS; *option && !found; option++)
        found = config_find(slurm, *option);
    return found;
}

int64_t slurm_parse_time(const char *text)
{
    /* What each field counts, by whether days are given and by how many fields follow. */
    static const int64_t units[2][3][3] = {{{60}, {60, 1}, {3600, 60, 1}},
                                           {{3600}, {3600, 60}, {3600, 60, 1}}};
    if (strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinite") == 0)
        return 0;
    int64_t fields[4], seconds = 0;
    int count = 0, days = 0;
    for (char *end;; text = end + 1) {
        if (!isdigit((unsigned char)*text) || count - days == 3)
            return -1;
        if ((fields[count++] = strtoll(text, &end, 10)) > INT32_MAX)
            return -1;
        if (!*end)
            break;
        if (*end == '-' && count == 1)
            days = 1;
        else if (*end != ':')
            return -1;
    }
    for (int i = days; i < count; i++)
        seconds += fields[i] * units[days][count - days - 1][i - days];
    return seconds + (days ? fields[0] * 86400 : 0);
}

static const char *value_in(const struct words *options, const char *prefix)
{
    for (size_t i = options->count; i-- > 0;)
        if (text_starts_with(options->items[i], prefix))
            return options->items[i] + strlen(prefix);
    return NULL;
}

static void add_duration(struct words *words, int64_t seconds)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "day"}, {3600, "hour"}, {60, "minute"}, {1, "second"}};
    for (size_t i = 0; i < COUNT_OF(units); seconds %= units[i++].seconds) {
        int64_t count = seconds / units[i].seconds;
        if (count)
            words_add(words, " %" PRId64 " %s%s", count, units[i].name, count == 1 ? "" : "s");
    }
}

static const char *plural(const char *count)
{
    return strcmp(count, "1") == 0 ? "" : "s";
}

char *slurm_describe(const struct words *options)
{
    const char *tasks = value_in(options, "--ntasks="), *nodes = value_in(options, "--nodes=");
    const char *cpus = value_in(options, "--cpus-per-task="), *time = value_in(options, "--time=");
    int64_t limit_s = time ? slurm_parse_time(time) : -1;
    struct words words = {0};
    if (tasks)
        words_add(&words, "%s task%s", tasks, plural(tasks));
    if (cpus && *plural(cpus))
        words_add(&words, " of %s CPUs", cpus);
    if (nodes)
        words_add(&words, " on %s node%s", nodes, plural(nodes));
    words_add(&words, limit_s > 0    ? ", for at most"
                      : limit_s == 0 ? ", with no time limit"
                                     : ", with the partition's time limit");
    add_duration(&words, limit_s > 0 ? limit_s : 0);
    if (limit_s > 0 && limit_s % 60) {
        words_add(&words, ", which Slurm rounds up to");
        add_duration(&words, (limit_s + 59) / 60 * 60);
    }
    char *text = words_join(&words, "");
    words_clear(&words);
    return text;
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

static bool is_memory_size(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    return digits && (!*unit || (strchr("KMGT", toupper((unsigned char)*unit)) &&
                                 (!unit[1] || strcasecmp(unit + 1, "B") == 0)));
}

static int check_memory(const struct config *slurm, struct error *err)
{
    const struct config *first = slurm_memory_option(slurm);
    for (const char *const *option = SLURM_MEMORY_OPTIONS; *option; option++) {
        const struct config *other = config_find(slurm, *option);
        if (other && other != first)
            return refuse_pair(other, first, "Slurm takes one memory option, and there is", err);
    }
    if (first && (!first->text || !is_memory_size(first->text)))
        return config_error(first, err, "wants a whole number and a unit, such as 1500M or 4G");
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
                            "wants MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or "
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
        return config_error(nodes, err, "%" PRId64 " nodes are more than the ranks, %" PRId64,
                            range[0], tasks);
    if (range[1] * per_node < tasks)
        return config_error(nodes, err,
                            "%" PRId64 " ranks do not fit on %" PRId64 " with `ntasks-per-node: "
                            "%" PRId64 "`",
                            tasks, range[1], per_node);
    if (range[0] >= tasks || range[0] == range[1])
        words_add(options, "--nodes=%" PRId64, range[0] < tasks ? range[0] : tasks);
    else
        words_add(options, "--nodes=%" PRId64 "-%" PRId64, range[0],
                  range[1] < tasks ? range[1] : tasks);
    return 0;
}

static int add_layout(const struct job *job, struct allocation allocation, struct words *options,
                      struct error *err)
{
    const struct config *slurm = config_find(job->config, "slurm");
    const struct config *tasks = config_find(slurm, "ntasks");
    const struct config *cpus = config_find(slurm, "cpus-per-task");
    int64_t task_count = job->ranks;
    if (config_integer(tasks, 1, INT32_MAX, &task_count, err) < 0 ||
        add_nodes(slurm, allocation, options, err) < 0)
        return -1;
    if (allocation.packed ? task_count < job->ranks : task_count != job->ranks)
        return config_error(tasks, err, "is %" PRId64 ", but `ranks` is %" PRId64, task_count,
                            job->ranks);
    if (job->cpus_per_rank < job->threads)
        return refuse_pair(cpus, config_find(job->config, "threads"), "is too few for", err);
    words_add(options, "--ntasks=%" PRId64, allocation.tasks);
    words_add(options, "--cpus-per-task=%" PRId64, job->cpus_per_rank);
    return 0;
}

static bool is_among(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if (at > names && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static int refuse_taken(const struct config *node, const char *name, size_t length,
                        struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(TAKEN); i++)
        if (strlen(TAKEN[i][0]) == length && strncmp(name, TAKEN[i][0], length) == 0)
            return config_error(node, err, "run-job sets --%s itself; %s", TAKEN[i][0],
                                TAKEN[i][1]);
    return 0;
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
            return config_error(item, err, "wants --NAME or --NAME=VALUE, not '%.100s'", text);
        if (refuse_taken(item, text + 2, length - 2, err) < 0)
            return -1;
        words_add(options, "%s", text);
    }
    return 0;
}

static int add_option(const struct config *node, struct words *options, struct error *err)
{
    bool on = false;
    if (node->absent || is_among(" nodes ntasks cpus-per-task extra ", node->key))
        return 0;
    if (refuse_taken(node, node->key, strlen(node->key), err) < 0)
        return -1;
    /* Some flags take a value too: `exclusive: user`, `nice: 100`. */
    bool numbered = strcmp(node->key, "nice") == 0 && node->text && isdigit(*node->text);
    if (is_among(FLAGS, node->key) && !numbered && config_boolean(node, &on, err) == 0) {
        if (on)
            words_add(options, "--%s", node->key);
        return 0;
    }
    if (node->kind == CONFIG_MAP)
        return config_error(node, err, "wants a value, not a mapping");
    char *value = placeholder_text(node, ",");
    words_add(options, "--%s=%s", node->key, value);
    free(value);
    return 0;
}

int slurm_add_options(const struct job *job, struct allocation allocation, struct words *options,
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
    if (job->signal)
        words_add(options, "--signal=B:%s@%" PRId64, job->signal == SIGUSR1 ? "USR1" : "USR2",
                  job->signal_before_s);
    if (job->requeue)
        words_add(options, "--requeue");
    words_add(options, "--open-mode=append");
    return add_extras(config_find(slurm, "extra"), options, err);
}
