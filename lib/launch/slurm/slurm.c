#include "launch/slurm/slurm.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "common/words.h"
#include "rundir/status/status.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static void unset_variables(const char *const *prefixes, const char *const *exceptions)
{
    struct words names = {0};
    for (char **entry = environ; *entry; entry++)
        if (starts_with_any(*entry, prefixes) && !starts_with_any(*entry, exceptions))
            words_add(&names, "%.*s", (int)strcspn(*entry, "="), *entry);
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    words_clear(&names);
}

void slurm_leave_parent_job(void)
{
    static const char *const parents[] = {"SLURM_",
                                          "SLURMD_",
                                          "SRUN_",
                                          "PMI_",
                                          "PMIX_",
                                          "OMPI_COMM_WORLD_",
                                          "OMPI_MCA_ess",
                                          "OMPI_MCA_orte_",
                                          "RANKWISE_SRUN_MPI=",
                                          NULL};
    static const char *const users[] = {
        "SLURM_CONF", "SLURM_JWT=", "SLURM_CLUSTERS=", "SLURM_MPI_TYPE=", "PMIX_MCA_", NULL};
    if (getenv("SLURM_JOB_ID"))
        unset_variables(parents, users);
}

static void join_lines(char *text)
{
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = ' ';
}

/* Its output, for the caller to free, or NULL with its complaint in ERR. Clears COMMAND. */
static char *ask(struct words *command, const char *input, struct error *err)
{
    enum { PATIENCE_S = 3600 }; /* sbatch tries again for long while the controller is busy. */
    struct printed printed;
    int status = process_capture(command->items, input ? input : "", PATIENCE_S, &printed);
    join_lines(printed.err);
    if (status < 0 && errno == ENOENT)
        error_set(err, "%s is not on PATH; without Slurm, use --local or --dry-run",
                  command->items[0]);
    else if (status < 0)
        error_system(err, "%s", command->items[0]);
    else if (status > 0)
        error_set(err, "%s",
                  *printed.err ? text_trim(printed.err) : "Slurm refused, with no reason");
    if (status != 0)
        free(printed.out);
    free(printed.err);
    words_clear(command);
    return status == 0 ? printed.out : NULL;
}

/* The option at position SKIP is left out. */
static bool passes_test(const struct words *options, size_t skip, struct error *err)
{
    /* A job that waits for these cannot start now, which is no fault of it. */
    static const char *const waits[] = {"--hold", "--dependency", NULL};
    struct words command = {0};
    words_split(&command, "sbatch --test-only --wrap=true", " ");
    for (size_t i = 0; i < options->count; i++)
        if (i != skip && !starts_with_any(options->items[i], waits))
            words_add(&command, "%s", options->items[i]);
    char *output = ask(&command, NULL, err);
    free(output);
    return output != NULL;
}

static const struct config *source_of(const struct config *config, const char *option)
{
    const struct config *slurm = config_find(config, "slurm"), *extra = config_find(slurm, "extra");
    for (size_t i = 0; i < config_length(extra); i++)
        if (config_item(extra, i)->text && strcmp(config_item(extra, i)->text, option) == 0)
            return config_item(extra, i);
    char *name = xstrndup(option + 2, strcspn(option + 2, "="));
    const struct config *node = config_find(slurm, name);
    if (!node && strcmp(name, "ntasks") == 0)
        node = config_find(config, "ranks");
    if (!node && strcmp(name, "cpus-per-task") == 0)
        node = config_find(config, "threads");
    free(name);
    return node;
}

/* Slurm does not say which option it refuses, so find one that the job passes without. Where the
 * job is to run is blamed last, since most requests pass somewhere else. */
static const struct config *find_cause(const struct config *config, const struct words *options)
{
    static const char *const places[] = {"--partition", "--account", "--qos", NULL};
    struct error ignored;
    for (int late = 0; late <= 1; late++)
        for (size_t i = options->count; i-- > 0;) {
            const struct config *node = source_of(config, options->items[i]);
            if (node && starts_with_any(options->items[i], places) == late &&
                passes_test(options, i, &ignored))
                return node;
        }
    return config_find(config, "slurm");
}

int slurm_test(const struct config *config, const struct words *options, struct error *err)
{
    if (passes_test(options, SIZE_MAX, err))
        return 0;
    bool unreachable = strstr(err->text, "not on PATH") || strstr(err->text, "contact") ||
                       strstr(err->text, "fatal");
    const struct config *cause = unreachable ? NULL : find_cause(config, options);
    return unreachable
               ? -1
               : config_error(cause ? cause : config, err, "Slurm refuses the job: %s", err->text);
}

char *slurm_submit(const struct words *options, const char *script, const char *argument,
                   struct error *err)
{
    /* The script holds the options too, but SBATCH_* variables would override those. */
    struct words command = {0};
    words_split(&command, "sbatch --parsable", " ");
    words_add_all(&command, options);
    words_add(&command, "/dev/stdin");
    if (argument)
        words_add(&command, "%s", argument);
    char *output = ask(&command, script, err), *cursor = output, *id = NULL;
    /* Some sites' sbatch prints a banner first. */
    for (char *line; output && (line = text_next_line(&cursor));) {
        size_t digits = strspn(line, "0123456789");
        if (digits && strchr(";", line[digits]) && !id)
            id = xstrndup(line, digits);
    }
    if (output && !id)
        error_set(err, "sbatch gave no job id; see squeue before submitting again");
    free(output);
    return id;
}

int slurm_add_log(struct words *options, const char *folder, const char *pattern, struct error *err)
{
    if (strchr(folder, '\\'))
        return error_set(err, "%s: Slurm cannot write a log under a name with a backslash", folder);
    char *escaped = xcalloc(2 * strlen(folder) + 1, 1), *end = escaped;
    for (const char *c = folder; *c; c++)
        if ((*end++ = *c) == '%')
            *end++ = '%';
    words_add(options, "--output=%s/%s", escaped, pattern);
    free(escaped);
    return 0;
}

static void begin_squeue(const struct config *config, struct words *command)
{
    /* These would hide some of the user's jobs. */
    unset_variables((const char *const[]){"SQUEUE_", NULL}, (const char *const[]){NULL});
    words_split(command, "squeue --noheader --all", " ");
    const struct config *clusters = config_find(config, "slurm.clusters");
    if (clusters && clusters->text)
        words_add(command, "--clusters=%s", clusters->text);
}

int slurm_active_jobs(const struct config *config, bool tasks, struct words *ids, struct error *err)
{
    struct words command = {0};
    begin_squeue(config, &command);
    words_add(&command, "--user=%u", getuid());
    words_split(&command, tasks ? "--array|--format=%F %i" : "--format=%F", "|");
    char *output = ask(&command, NULL, err);
    if (!output)
        return -1;
    words_split(ids, output, " \n");
    words_sort(ids);
    free(output);
    return 0;
}

struct config *slurm_queued_cases(const struct config *config, const char *folder, bool asking,
                                  struct error *err)
{
    struct words lines = {0}, active = {0};
    struct config *queued = NULL;
    record_read_submissions(folder, &lines);
    if (!asking || !lines.count || slurm_active_jobs(config, true, &active, err) == 0)
        queued = config_create(CONFIG_MAP, folder, 0);
    for (size_t i = 0; queued && i < lines.count; i++) {
        char *name = lines.items[i], *id = strsep(&name, " ");
        if (!name || (asking && !words_has(&active, id)))
            continue;
        id[strcspn(id, "_")] = '\0';
        config_put(queued, name, config_create_scalar(id, folder, 0));
    }
    words_clear(&active);
    words_clear(&lines);
    return queued;
}

char *slurm_final_state(const struct config *config, const char *id)
{
    struct words command = {0}, said = {0};
    struct error ignored;
    begin_squeue(config, &command);
    words_split(&command, "--states=all --format=%T", " ");
    words_add(&command, "--jobs=%s", id);
    char *output = ask(&command, NULL, &ignored);
    words_split(&said, output ? output : "", "\n");
    char *state = said.count ? xstrdup(said.items[said.count - 1]) : NULL;
    words_clear(&said);
    free(output);
    return state;
}

static int64_t number_after(const char *text, const char *name)
{
    const char *at = text ? strstr(text, name) : NULL;
    return at ? strtoll(at + strlen(name) + strspn(at + strlen(name), " ="), NULL, 10) : 0;
}

int64_t slurm_array_limit(void)
{
    struct words command = {0};
    struct error ignored;
    words_split(&command, "scontrol show config", " ");
    char *settings = ask(&command, NULL, &ignored);
    int64_t size = number_after(settings, "\nMaxArraySize");
    int64_t tasks = number_after(settings, "max_array_tasks");
    free(settings);
    return tasks && tasks < size ? tasks : size;
}

const char *slurm_own_job(void)
{
    /* One task has the array's id as its own, and requeueing that would restart them all. */
    static char id[48];
    const char *array = getenv("SLURM_ARRAY_JOB_ID"), *task = getenv("SLURM_ARRAY_TASK_ID");
    const char *job = getenv("SLURM_JOB_ID");
    if (array && task)
        snprintf(id, sizeof id, "%s_%s", array, task);
    else
        snprintf(id, sizeof id, "%s", job ? job : "");
    return id;
}

int64_t slurm_own_restarts(void)
{
    return number_after(getenv("SLURM_RESTART_COUNT"), "");
}

int slurm_requeue_own_job(struct error *err)
{
    struct words command = {0};
    words_split(&command, "scontrol requeue", " ");
    words_add(&command, "%s", slurm_own_job());
    char *output = ask(&command, NULL, err);
    free(output);
    return output ? 0 : error_prefix(err, "the job could not be requeued");
}
