#include "jobs/submit/depend.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/spec/job.h"
#include "jobs/submit/queued.h"
#include "rundir/runs/find.h"
#include "rundir/status/status.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

/* What has not succeeded, of the job that a name means. */
struct remainder {
    char *folder;
    struct words cases; /* "." for a job that is no sweep */
};

static void add_unless_ok(struct remainder *left, const char *name)
{
    char *folder = xasprintf("%s/%s", left->folder, name);
    struct job_status status;
    record_read_status(folder, &status);
    if (status.state != JOB_OK)
        words_add(&left->cases, "%s", name);
    free(folder);
}

/* A sweep of that name, or else the newest run. */
static bool find_remainder(const char *out, const char *given, struct remainder *left)
{
    struct error ignored;
    char *name = job_folder_name(given);
    left->folder = xasprintf("%s/%s", out, name);
    json_t *sweep = record_read_sweep(left->folder, &ignored), *entry;
    char *run = sweep ? NULL : runs_find_named(out, name, NULL);
    size_t i;
    json_array_foreach (json_object_get(sweep, "cases"), i, entry)
        add_unless_ok(left, json_string_value(json_object_get(entry, "folder")));
    if (run) {
        free(left->folder);
        left->folder = xasprintf("%s/%s", out, run);
        add_unless_ok(left, ".");
    }
    bool found = sweep || run;
    json_decref(sweep);
    free(run);
    free(name);
    return found;
}

static int add_queued(const struct job *job, const struct remainder *left, enum request_mode mode,
                      struct words *ids, struct error *err)
{
    struct config *queued = queued_cases(job->config, left->folder, mode != DRY_RUN, err);
    int result = queued ? 0 : -1;
    for (size_t i = 0; i < left->cases.count && result == 0; i++) {
        const struct config *id = config_child(queued, left->cases.items[i]);
        if (!id)
            result = config_error(config_find(job->config, "after"), err,
                                  "%s has not succeeded, and %s is not in the queue", left->folder,
                                  strcmp(left->cases.items[i], ".") ? left->cases.items[i] : "it");
        else if (!words_has(ids, id->text))
            words_add(ids, "%s", id->text);
        words_sort(ids);
    }
    config_destroy(queued);
    return result;
}

static int add_named(const struct job *job, const char *name, enum request_mode mode,
                     struct words *ids, struct error *err)
{
    const struct config *after = config_find(job->config, "after");
    struct remainder left = {0};
    int result = 0;
    if (!find_remainder(job->out, name, &left))
        result = config_error(after, err, "no job called '%.100s' has been started in %s", name,
                              job->out);
    else if (left.cases.count && mode == LOCAL)
        result = config_error(after, err, "%s has not succeeded yet", left.folder);
    else if (left.cases.count)
        result = add_queued(job, &left, mode, ids, err);
    words_clear(&left.cases);
    free(left.folder);
    if (result < 0 && mode == DRY_RUN)
        warnx("%s; this script does not wait for it", err->text);
    return mode == DRY_RUN ? 0 : result;
}

int depend_find(const struct job *job, enum request_mode mode, struct words *ids, struct error *err)
{
    for (size_t i = 0; i < job->after.count; i++) {
        const char *name = job->after.items[i];
        bool numbered = !name[strspn(name, "0123456789_:, \n")];
        if (numbered && mode == LOCAL)
            return config_error(config_find(job->config, "after"), err,
                                "--local cannot wait for a Slurm job");
        if (numbered)
            words_split(ids, name, ":, \n");
        words_sort(ids);
        if (!numbered && add_named(job, name, mode, ids, err) < 0)
            return -1;
    }
    return 0;
}

void depend_add_option(struct words *options, const char *kind, const struct words *ids)
{
    if (!ids->count)
        return;
    char *list = words_join(ids, ":"), **option = options->items;
    while (*option && !text_starts_with(*option, "--dependency="))
        option++;
    if (*option) {
        char *both = xasprintf("%s,%s:%s", *option, kind, list);
        free(*option);
        *option = both;
    } else {
        words_add(options, "--dependency=%s:%s", kind, list);
        /* Otherwise a job whose turn can never come stays in the queue for good. */
        words_add(options, "--kill-on-invalid-dep=yes");
    }
    free(list);
}
