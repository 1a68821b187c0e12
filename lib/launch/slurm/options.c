#include "launch/slurm/options.h"

#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define TEXT SLURM_TAKES_TEXT
#define COUNT SLURM_TAKES_COUNT
#define MEMORY SLURM_TAKES_MEMORY
#define FLAG SLURM_IS_FLAG

/* In order of their names, for bsearch. */
const struct slurm_option slurm_options[] = {
    {"account", TEXT, 'A', NULL},
    {"acctg-freq", TEXT, 0, NULL},
    {"array", TEXT, 'a', NULL},
    {"batch", TEXT, 0, NULL},
    {"bb", TEXT, 0, NULL},
    {"bbf", TEXT, 0, NULL},
    {"begin", TEXT, 'b', NULL},
    {"chdir", TEXT, 'D', "workdir"},
    {"cluster-constraint", TEXT, 0, NULL},
    {"clusters", TEXT, 'M', "cluster"},
    {"comment", TEXT, 0, NULL},
    {"constraint", TEXT, 'C', NULL},
    {"container", TEXT, 0, NULL},
    {"container-id", TEXT, 0, NULL},
    {"contiguous", FLAG, 0, NULL},
    {"core-spec", COUNT, 'S', NULL},
    {"cores-per-socket", COUNT, 0, NULL},
    {"cpu-freq", TEXT, 0, NULL},
    {"cpus-per-gpu", COUNT, 0, NULL},
    {"cpus-per-task", COUNT, 'c', NULL},
    {"deadline", TEXT, 0, NULL},
    {"delay-boot", TEXT, 0, NULL},
    {"dependency", TEXT, 'd', NULL},
    {"distribution", TEXT, 'm', NULL},
    {"error", TEXT, 'e', NULL},
    {"exclude", TEXT, 'x', NULL},
    {"exclusive", FLAG, 0, NULL},
    {"export", TEXT, 0, NULL},
    {"export-file", TEXT, 0, NULL},
    {"extra-node-info", TEXT, 'B', NULL},
    {"get-user-env", FLAG, 0, NULL},
    {"gid", TEXT, 0, NULL},
    {"gpu-bind", TEXT, 0, NULL},
    {"gpu-freq", TEXT, 0, NULL},
    {"gpus", COUNT, 'G', NULL},
    {"gpus-per-node", COUNT, 0, NULL},
    {"gpus-per-socket", COUNT, 0, NULL},
    {"gpus-per-task", COUNT, 0, NULL},
    {"gres", TEXT, 0, NULL},
    {"gres-flags", TEXT, 0, NULL},
    {"hint", TEXT, 0, NULL},
    {"hold", FLAG, 'H', NULL},
    {"ignore-pbs", FLAG, 0, NULL},
    {"input", TEXT, 'i', NULL},
    {"job-name", TEXT, 'J', NULL},
    {"kill-on-invalid-dep", TEXT, 0, NULL},
    {"licenses", TEXT, 'L', NULL},
    {"mail-type", TEXT, 0, NULL},
    {"mail-user", TEXT, 0, NULL},
    {"mcs-label", TEXT, 0, NULL},
    {"mem", MEMORY, 0, NULL},
    {"mem-bind", TEXT, 0, NULL},
    {"mem-per-cpu", MEMORY, 0, NULL},
    {"mem-per-gpu", MEMORY, 0, NULL},
    {"mincpus", COUNT, 0, NULL},
    {"network", TEXT, 0, NULL},
    {"nice", FLAG, 0, NULL},
    {"no-kill", FLAG, 'k', NULL},
    {"no-requeue", FLAG, 0, NULL},
    {"nodefile", TEXT, 'F', NULL},
    {"nodelist", TEXT, 'w', NULL},
    {"nodes", COUNT, 'N', NULL},
    {"ntasks", COUNT, 'n', NULL},
    {"ntasks-per-core", COUNT, 0, NULL},
    {"ntasks-per-gpu", COUNT, 0, "ntasks-per-tres"},
    {"ntasks-per-node", COUNT, 0, "tasks-per-node"},
    {"ntasks-per-socket", COUNT, 0, NULL},
    {"oom-kill-step", FLAG, 0, NULL},
    {"open-mode", TEXT, 0, NULL},
    {"output", TEXT, 'o', NULL},
    {"overcommit", FLAG, 'O', NULL},
    {"oversubscribe", FLAG, 's', NULL},
    {"parsable", FLAG, 0, NULL},
    {"partition", TEXT, 'p', NULL},
    {"power", TEXT, 0, NULL},
    {"prefer", TEXT, 0, NULL},
    {"priority", TEXT, 0, NULL},
    {"profile", TEXT, 0, NULL},
    {"propagate", FLAG, 0, NULL},
    {"qos", TEXT, 'q', NULL},
    {"quiet", FLAG, 'Q', NULL},
    {"reboot", FLAG, 0, NULL},
    {"requeue", FLAG, 0, NULL},
    {"reservation", TEXT, 0, NULL},
    {"resv-ports", FLAG, 0, NULL},
    {"segment", COUNT, 0, NULL},
    {"signal", TEXT, 0, NULL},
    {"sockets-per-node", COUNT, 0, NULL},
    {"spread-job", FLAG, 0, NULL},
    {"stepmgr", FLAG, 0, NULL},
    {"switches", TEXT, 0, NULL},
    {"thread-spec", COUNT, 0, NULL},
    {"threads-per-core", COUNT, 0, NULL},
    {"time", TEXT, 't', NULL},
    {"time-min", TEXT, 0, NULL},
    {"tmp", TEXT, 0, NULL},
    {"tres-bind", TEXT, 0, NULL},
    {"tres-per-task", TEXT, 0, NULL},
    {"uid", TEXT, 0, NULL},
    {"use-min-nodes", FLAG, 0, NULL},
    {"verbose", FLAG, 'v', NULL},
    {"wait", FLAG, 'W', NULL},
    {"wait-all-nodes", TEXT, 0, NULL},
    {"wckey", TEXT, 0, NULL},
    {"wrap", TEXT, 0, NULL},
};
const size_t slurm_option_count = COUNT_OF(slurm_options);

static int by_name(const void *name, const void *option)
{
    return strcmp(name, ((const struct slurm_option *)option)->name);
}

const struct slurm_option *slurm_option_find(const char *name)
{
    const struct slurm_option *found =
        bsearch(name, slurm_options, slurm_option_count, sizeof *slurm_options, by_name);
    for (const struct slurm_option *option = slurm_options;
         !found && *name && option < slurm_options + slurm_option_count; option++)
        if ((*name == option->letter && !name[1]) ||
            (option->alias && strcmp(name, option->alias) == 0))
            found = option;
    return found;
}

static const char *value_after(const char *word, const char *name)
{
    if (!name || !text_starts_with(word, "--") || !text_starts_with(word + 2, name))
        return NULL;
    word += 2 + strlen(name);
    return *word == '=' ? word + 1 : NULL;
}

const char *slurm_option_value(const struct words *options, const char *name)
{
    const struct slurm_option *option = options->count ? slurm_option_find(name) : NULL;
    const char *value = NULL;
    for (size_t i = options->count; option && !value && i-- > 0;)
        if (!(value = value_after(options->items[i], option->name)))
            value = value_after(options->items[i], option->alias);
    return value;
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

bool slurm_is_memory_size(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    return digits && (!*unit || (strchr("KMGT", toupper((unsigned char)*unit)) &&
                                 (!unit[1] || strcasecmp(unit + 1, "B") == 0)));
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
    const char *tasks = slurm_option_value(options, "ntasks"),
               *nodes = slurm_option_value(options, "nodes");
    const char *cpus = slurm_option_value(options, "cpus-per-task"),
               *time = slurm_option_value(options, "time");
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
