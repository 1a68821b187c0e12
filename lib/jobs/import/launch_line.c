#include "jobs/import/launch_line.h"

#include "common/config/config.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/import/shell.h"
#include "jobs/spec/launch_options.h"
#include "launch/driver/launcher.h"
#include "launch/slurm/header.h"

#include <argp.h>
#include <stdlib.h>

static struct config *scalar(const char *text)
{
    return config_create_scalar(text, "", 0);
}

bool launch_line_is(const struct statement *statement)
{
    struct words parts = {0};
    bool found = false, adopts = strstr(statement->text, "--adopt");
    for (size_t i = 0; i < statement->words.count; i++)
        words_split(&parts, statement->words.items[i], " \t\n\"'`()=");
    for (size_t i = 0; i < parts.count && !found; i++)
        found = launcher_is_named(basename(parts.items[i])) ||
                (launch_group_of(parts.items[i]) && !adopts);
    words_clear(&parts);
    return found;
}

bool launch_line_is_variable(const char *word, const char *name)
{
    word += *word == '"';
    if (*word++ != '$')
        return false;
    word += *word == '{';
    if (!text_starts_with(word, name))
        return false;
    word += strlen(name);
    return !word[strspn(word, "}\"")];
}

struct config *launch_line_by_shell(const char *text)
{
    struct config *command = config_create(CONFIG_LIST, "", 0);
    config_append(command, scalar("bash"));
    config_append(command, scalar("-c"));
    config_append(command, scalar(text));
    return command;
}

static struct srun_option read_mpirun_option(char *const *words, size_t left)
{
    static const char *const ranks[] = {"n", "np", NULL};
    static const char *const by_values[][12] = {
        {"oversubscribe", "report-bindings", "allow-run-as-root", "use-hwthread-cpus", "tag-output",
         "l", "genvall"},
        {"map-by", "bind-to", "rank-by", "x", "ppn", "npernode", "N", "host", "hostfile",
         "machinefile", "bootstrap"},
        {"mca", "genv", "env"}};
    const char *name = words[0] + strspn(words[0], "-");
    if (text_is_among(name, ranks) && left > 1)
        return (struct srun_option){"ntasks", words[1], 2};
    for (size_t values = 0; values < COUNT_OF(by_values) && values < left; values++)
        if (text_is_among(name, by_values[values]))
            return (struct srun_option){"", NULL, (int)values + 1};
    return (struct srun_option){"", NULL, strchr(name, '=') != NULL};
}

/* A count is a number, or else the job's own, which needs no key. */
static bool take_count(struct config *job, const char *key, const char *value, const char *variable)
{
    int64_t count;
    if (text_to_integer(value, &count) && count > 0)
        config_put(job, key, scalar(value));
    return config_child(job, key) || launch_line_is_variable(value, variable);
}

static bool take_plain(const struct statement *line, size_t first, int count,
                       struct words *launcher)
{
    for (size_t i = first; i < first + count; i++) {
        if (!*line->literal.items[i] || strpbrk(line->literal.items[i], " \t\n"))
            return false;
        words_append(launcher, line->literal.items[i], NULL);
    }
    return true;
}

/* Moves *AT from the launcher to the program. */
static bool read_options(const struct statement *line, size_t *at, struct config *job)
{
    bool is_srun = slurm_is_launcher(basename(line->literal.items[*at]));
    struct words launcher = {0};
    bool counts_ranks = false; /* in some way that we would have to work out */
    bool known = take_plain(line, (*at)++, 1, &launcher);
    while (known && *at < line->words.count && *line->words.items[*at] == '-') {
        char *const *words = line->words.items + *at;
        struct srun_option option = is_srun ? slurm_read_srun_option(words[0], words[1])
                                            : read_mpirun_option(words, line->words.count - *at);
        if (!option.words)
            known = false;
        else if (strcmp(option.name, "ntasks") == 0)
            known = take_count(job, "ranks", option.value, SLURM_TASKS_VARIABLE);
        else if (strcmp(option.name, "cpus-per-task") == 0)
            known = take_count(job, "threads", option.value, SLURM_CPUS_VARIABLE);
        else
            known = take_plain(line, *at, option.words, &launcher);
        counts_ranks |=
            option.words &&
            (text_starts_with(option.name, "ntasks-") || strcmp(option.name, "nodes") == 0 ||
             text_is_among(words[0] + strspn(words[0], "-"),
                           (const char *const[]){"ppn", "npernode", "N", NULL}));
        *at += option.words;
    }
    char *text = words_join(&launcher, " ");
    if (!is_srun || launcher.count > 1)
        config_put(job, "launcher", scalar(text));
    free(text);
    words_clear(&launcher);
    return known && *at < line->words.count && (!counts_ranks || config_child(job, "ranks"));
}

/* One option of profile-ranks or debug-ranks. Returns how many words it has, or 0 if no key can
 * stand for it. */
static size_t read_own_option(const struct statement *line, size_t at, struct config *group)
{
    const char *word = line->literal.items[at], *start = word + strspn(word, "-");
    char *name = xstrndup(start, strcspn(start, "="));
    const char *equals = strchr(start, '=');
    const struct argp_option *option = launch_find_option(name);
    free(name);
    if (!option || config_child(group, option->name))
        return 0;
    bool takes_next = !equals && option->arg && !(option->flags & OPTION_ARG_OPTIONAL);
    if (takes_next && (at + 1 == line->words.count || !shell_is_literal(line, at + 1)))
        return 0;
    const char *value = takes_next ? line->literal.items[at + 1] : equals ? equals + 1 : "true";
    config_put(group, option->name, scalar(value));
    return 1 + takes_next;
}

/* run-job adds profile-ranks or debug-ranks itself, so this moves *AT past one of them. */
static bool read_own_command(const struct statement *line, size_t *at, struct config *job)
{
    const char *key = launch_group_of(line->literal.items[*at]);
    if (!key)
        return true;
    struct config *group = config_create(CONFIG_MAP, "", 0);
    size_t taken = 1;
    for (++*at; taken && *at < line->words.count && *line->words.items[*at] == '-'; *at += taken) {
        char *const *words = line->words.items + *at;
        if (text_is_among(words[0], (const char *const[]){"-n", "-np", "--np", NULL}))
            taken = words[1] && take_count(job, "ranks", words[1], SLURM_TASKS_VARIABLE) ? 2 : 0;
        else
            taken = read_own_option(line, *at, group);
    }
    if (group->count)
        config_put(job, key, group);
    else
        config_destroy(group);
    return taken && *at < line->words.count;
}

static struct config *read_command(const struct statement *line, size_t first)
{
    struct config *command = config_create(CONFIG_LIST, "", 0);
    for (size_t i = first; i < line->words.count && shell_is_literal(line, i); i++)
        config_append(command, scalar(line->literal.items[i]));
    if (first + command->count == line->words.count)
        return command;
    config_destroy(command);
    char *typed =
        words_join(&(struct words){line->words.items + first, line->words.count - first}, " ");
    char *text = xasprintf("exec %s", typed);
    command = launch_line_by_shell(text);
    free(text);
    free(typed);
    return command;
}

static void read_redirections(const struct statement *line, struct config *job)
{
    struct words others = {0};
    for (size_t i = 0; i < line->redirections.count; i++) {
        const char *text = line->redirections.items[i],
                   *target = text + 1 + strspn(text + 1, " \t");
        if (*text == '<' && *target && !strpbrk(target, "<>&$`'\"\\*?[{~"))
            config_put(job, "stdin", scalar(target));
        else
            words_add(&others, "%s%s", others.count ? "" : "exec ", text);
    }
    char *text = words_join(&others, " ");
    if (*text)
        config_put(job, "setup", scalar(text));
    free(text);
    words_clear(&others);
}

struct config *launch_line_read(const struct statement *line)
{
    size_t at = 0;
    while (at < line->words.count &&
           text_is_among(line->words.items[at], (const char *const[]){"time", "exec", NULL}))
        at++;
    if (!line->is_simple || line->runs_commands || at == line->words.count ||
        text_is_among(":", (const char *const *)line->words.items))
        return NULL;
    const char *first = line->literal.items[at];
    struct config *job = config_create(CONFIG_MAP, "", 0);
    config_put(job, "command", scalar("")); /* so that it comes first */
    bool launches = launcher_is_named(basename(first)) ? read_options(line, &at, job)
                                                       : launch_group_of(first) != NULL;
    if (!launches || !read_own_command(line, &at, job)) {
        config_destroy(job);
        return NULL;
    }
    config_put(job, "command", read_command(line, at));
    read_redirections(line, job);
    return job;
}
