#include "launch/slurm/layout.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/rankset.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

/* Held at a bound that is past any real job, so that nothing overflows. */
static int64_t times(int64_t a, int64_t b)
{
    return MIN(MIN(a, INT32_MAX) * MIN(b, INT32_MAX), INT32_MAX);
}

static int64_t leading_count(const char *text)
{
    return text && isdigit((unsigned char)*text) ? times(strtoll(text, NULL, 10), 1) : 0;
}

static int64_t count_of(const struct words *options, const char *name)
{
    return leading_count(slurm_option_value(options, name));
}

/* "4", "a100:4" or "a100:2,v100:2". With a PREFIX, such as the "gpu" of "gpu:a100:4,nvme:1", only
 * the items of that kind count, and one with no number is 1. */
static int64_t count_gpus(const char *list, const char *prefix)
{
    struct words items = {0};
    int64_t total = 0;
    words_split(&items, list ? list : "", ",");
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i], *last = item + strlen(item);
        if (*prefix && (!text_starts_with(item, prefix) || !strchr(":=", item[strlen(prefix)])))
            continue;
        while (last > item && !strchr(":=", last[-1]))
            last--;
        total += last[strspn(last, "0123456789")] ? *prefix != '\0' : leading_count(last);
    }
    words_clear(&items);
    return total;
}

/* "n[01-04,7],rack[1-2]-gpu[1-4]" */
static int64_t count_hosts(const char *list)
{
    int64_t total = 0;
    while (*(list += strspn(list, ", \t\r\n"))) {
        int64_t product = 1;
        for (; *list && !strchr(", \t\r\n", *list); list++) {
            if (*list != '[' || !strchr(list, ']'))
                continue;
            struct rankset numbers = {0};
            struct error ignored;
            char *inside = xstrndup(list + 1, strcspn(list + 1, "]"));
            if (rankset_parse(&numbers, inside, &ignored) == 0)
                product = times(product, rankset_size(&numbers));
            rankset_clear(&numbers);
            free(inside);
            list = strchr(list, ']');
        }
        total += product;
    }
    return total;
}

/* A file may name a host once for each of its tasks. */
static int64_t count_hosts_in(const char *path)
{
    struct error ignored;
    struct words lines = {0};
    char *text = file_read_text(path, 16 << 20, &ignored);
    int64_t total = 0;
    words_split(&lines, text ? text : "", "\r\n");
    words_sort(&lines);
    for (size_t i = 0; i < lines.count; i++)
        if (*lines.items[i] != '#' && (!i || strcmp(lines.items[i], lines.items[i - 1]) != 0))
            total += count_hosts(lines.items[i]);
    words_clear(&lines);
    free(text);
    return total;
}

static int64_t count_nodes(const struct words *options)
{
    const char *list = slurm_option_value(options, "nodelist");
    const char *file = list && strchr(list, '/') ? list : slurm_option_value(options, "nodefile");
    int64_t nodes = count_of(options, "nodes");
    return nodes ? nodes : file ? count_hosts_in(file) : list ? count_hosts(list) : 0;
}

/* sbatch gives a task to each hardware thread that these ask for, whatever --cpus-per-task and
 * --ntasks-per-socket say. 0 if there are none. */
static int64_t count_hardware(const struct words *options)
{
    static const char *const names[] = {"sockets-per-node", "cores-per-socket", "threads-per-core"};
    const char *all = slurm_option_value(options, "extra-node-info");
    int64_t product = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int64_t count = MAX(count_of(options, names[i]), leading_count(all));
        product = count ? times(MAX(product, 1), count) : product;
        all = all && strchr(all, ':') ? strchr(all, ':') + 1 : NULL;
    }
    return product;
}

bool slurm_layout_reads(const char *name)
{
    static const char *const lists[] = {"gres",          "nodelist", "nodefile", "extra-node-info",
                                        "tres-per-task", NULL};
    const struct slurm_option *option = slurm_option_find(name);
    return option && (option->kind == SLURM_TAKES_COUNT || text_is_among(name, lists));
}

struct slurm_layout slurm_layout_of(const struct words *options)
{
    if (!options->count)
        return (struct slurm_layout){.nodes = 1, .tasks = 1};
    int64_t named_nodes = count_nodes(options), nodes = MAX(named_nodes, 1);
    int64_t gpus_per_node = MAX(count_gpus(slurm_option_value(options, "gpus-per-node"), ""),
                                count_gpus(slurm_option_value(options, "gres"), "gpu"));
    int64_t gpus = count_gpus(slurm_option_value(options, "gpus"), "");
    int64_t gpus_per_task =
        MAX(count_gpus(slurm_option_value(options, "gpus-per-task"), ""),
            count_gpus(slurm_option_value(options, "tres-per-task"), "gres/gpu"));
    gpus = gpus ? gpus : times(nodes, gpus_per_node);

    /* The first that says anything decides. */
    int64_t hardware = count_hardware(options);
    int64_t counts[] = {
        count_of(options, "ntasks"), times(nodes, count_of(options, "ntasks-per-node")),
        times(gpus, count_of(options, "ntasks-per-gpu")), gpus_per_task ? gpus / gpus_per_task : 0,
        hardware > 1 ? times(named_nodes, hardware) : 0};
    int64_t tasks = 0;
    for (size_t i = 0; i < COUNT_OF(counts) && !tasks; i++)
        tasks = counts[i];
    return (struct slurm_layout){.nodes = nodes,
                                 .tasks = tasks ? tasks : nodes,
                                 .counts_tasks = tasks > 0,
                                 .has_gpus_per_node = gpus_per_node > 0};
}
