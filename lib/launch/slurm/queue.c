#include "launch/slurm/queue.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/options.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void join_lines(char *text)
{
    for (char *end = text; (end = strchr(end, '\n'));)
        *end = ' ';
}

/* Its output, for the caller to free, or NULL with its error message in ERR. Clears COMMAND. */
static char *ask(struct words *command, const char *input, struct error *err)
{
    enum { TIMEOUT_S = 3600 }; /* sbatch tries again for long while the controller is busy. */
    struct printed printed;
    int status = process_capture(command->items, input ? input : "", TIMEOUT_S, &printed);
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

bool slurm_is_installed(void)
{
    return process_can_find("squeue");
}

enum slurm_answer slurm_test(const struct words *options, struct error *err)
{
    struct words command = {0};
    words_split(&command, "sbatch --test-only --wrap=true", " ");
    /* A job that waits for these cannot start now, which is no fault of it. */
    for (size_t i = 0; i < options->count; i++)
        if (!text_starts_with(options->items[i], "--hold") &&
            !text_starts_with(options->items[i], "--dependency"))
            words_add(&command, "%s", options->items[i]);
    char *output = ask(&command, NULL, err);
    if (output) {
        free(output);
        return SLURM_ACCEPTS;
    }
    return strstr(err->text, "not on PATH") || strstr(err->text, "contact") ||
                   strstr(err->text, "fatal")
               ? SLURM_UNREACHABLE
               : SLURM_REFUSES;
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

static void begin_squeue(const char *clusters, struct words *command)
{
    /* The user's own defaults for squeue would hide some jobs. */
    words_add(command, "env");
    for (char **entry = environ; *entry; entry++)
        if (text_starts_with(*entry, "SQUEUE_"))
            words_add(command, "--unset=%.*s", (int)strcspn(*entry, "="), *entry);
    if (command->count == 1)
        words_clear(command);
    words_split(command, "squeue --noheader --all", " ");
    if (clusters)
        words_add(command, "--clusters=%s", clusters);
}

int slurm_active_jobs(const char *clusters, bool tasks, struct words *ids, struct error *err)
{
    struct words command = {0};
    begin_squeue(clusters, &command);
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

double slurm_seconds_left(const char *id)
{
    enum { TIMEOUT_S = 5 };
    char *argv[] = {"squeue", "--noheader", "--format=%L", "--jobs", (char *)id, NULL};
    char *output = *id ? process_output(argv, TIMEOUT_S) : NULL;
    int64_t seconds = output ? slurm_parse_time(text_trim(output)) : 0;
    free(output);
    return seconds > 0 ? (double)seconds : INFINITY;
}

char *slurm_final_state(const char *clusters, const char *id)
{
    struct words command = {0}, said = {0};
    struct error ignored;
    begin_squeue(clusters, &command);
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

/* From what `scontrol show job` prints, where the field ends its line. */
static char *last_field(const char *description, const char *label)
{
    const char *found = strstr(description, label);
    return found ? xstrndup(found + strlen(label), strcspn(found + strlen(label), "\n")) : NULL;
}

int slurm_find_running_job(const char *id, struct slurm_job *job, struct error *err)
{
    enum { TIMEOUT_S = 30 };
    char *argv[] = {"scontrol", "show", "job", "--", (char *)id, NULL};
    char *description = process_output(argv, TIMEOUT_S);
    int result = -1;
    *job = (struct slurm_job){0};
    if (!description) {
        error_set(err, "cannot ask Slurm about job %s", id);
    } else if (!text_starts_with(description, "JobId=")) {
        error_set(err, "Slurm knows no job %s", id);
    } else if (!strstr(description, "JobState=RUNNING")) {
        error_set(err, "job %s is not running", id);
    } else {
        /* An array's id lists all of its tasks, with a blank line after each. */
        char *own = strstr(description, "JobState=RUNNING");
        while (own > description && !text_starts_with(own - 1, "\nJobId="))
            own--;
        *job = (struct slurm_job){.number = number_after(own, "JobId"),
                                  .nodes = (int)number_after(own, " NumNodes"),
                                  .work_folder = last_field(own, " WorkDir="),
                                  .log = last_field(own, " StdOut=")};
        result = 0;
    }
    free(description);
    return result;
}

void slurm_job_clear(struct slurm_job *job)
{
    free(job->work_folder);
    free(job->log);
    *job = (struct slurm_job){0};
}

int slurm_requeue(const char *id, struct error *err)
{
    struct words command = {0};
    words_split(&command, "scontrol requeue", " ");
    words_add(&command, "%s", id);
    char *output = ask(&command, NULL, err);
    free(output);
    return output ? 0 : error_prefix(err, "the job could not be requeued");
}
