#include "jobs/spec/template.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_TEMPLATE = 256 << 20 };

static const struct config *names_in(const char *path)
{
    static struct config *seen;
    if (!seen)
        seen = config_create(CONFIG_MAP, "", 0);
    if (!config_child(seen, path)) {
        struct error ignored;
        struct config *names = config_create(CONFIG_MAP, path, 0);
        char *text = file_read_text(path, LARGEST_TEMPLATE, &ignored);
        if (text)
            placeholders_collect_text(text, path, names);
        config_put(seen, path, names);
        free(text);
    }
    return config_child(seen, path);
}

void templates_collect_names(const struct job *job, struct config *names)
{
    for (size_t i = 0; i < job->templates.count; i++) {
        char *path = job_path(job, job->templates.items[i]);
        config_merge(names, names_in(path));
        free(path);
    }
}

/* By a rename, so that a link of that name is replaced, and not written through. */
static int write_filled(const char *source, const char *target, const struct config *values,
                        struct error *err)
{
    char *text = file_read_text(source, LARGEST_TEMPLATE, err), *folder = xstrdup(target);
    char *temporary = file_temporary_name(target);
    struct output output;
    struct stat info;
    int result = -1;
    if (text && file_make_folders(dirname(folder), err) == 0 &&
        output_open(&output, temporary, err) == 0) {
        placeholders_write_text(output.stream, text, values);
        if (stat(source, &info) == 0) /* It may be a script. */
            fchmod(fileno(output.stream), (info.st_mode & 0755) | S_IWUSR);
        result = output_commit(&output, err);
    }
    if (result == 0 && rename(temporary, target) < 0)
        result = error_system(err, "writing %s", target);
    free(temporary);
    free(folder);
    free(text);
    return result;
}

int templates_write(const struct job *job, const char *run_folder, struct error *err)
{
    struct config *values = job_values(job);
    config_put(values, "run_dir", config_create_scalar(run_folder, "", 0));
    int result = 0;
    for (size_t i = 0; i < job->templates.count && result == 0; i++) {
        char *source = job_path(job, job->templates.items[i]);
        result = write_filled(source, job->filled.items[i], values, err);
        free(source);
    }
    config_destroy(values);
    return result;
}
