#include "jobs/results/texts.h"

#include "analysis/verdict/job_log.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/results/rule.h"
#include "jobs/spec/job.h"
#include "rundir/status/status.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* FOLDER is text, and NAME may be a shell's pattern. */
static char *last_match(const char *folder, const char *name)
{
    char *path = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", folder, name);
    if (access(path, F_OK) == 0)
        return path;
    char *pattern = xcalloc(2 * strlen(path) + 1, 1), *end = pattern;
    for (const char *c = path; *c; *end++ = *c++)
        if (c < path + strlen(path) - strlen(name) && strchr("*?[\\", *c))
            *end++ = '\\';
    glob_t matches = {0};
    const char *last = NULL;
    glob(pattern, GLOB_NOSORT, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        const char *match = matches.gl_pathv[i];
        /* AMReX and the solver give that name to what they would have overwritten. */
        if (!strstr(basename(match), ".old.") && (!last || strverscmp(match, last) > 0))
            last = match;
    }
    char *found = last ? xstrdup(last) : NULL;
    globfree(&matches);
    free(pattern);
    free(path);
    return found;
}

/* A file outside the case's folder may be another run's. Gives what is wrong with it, or NULL. */
static const char *doubt_about(const char *path, const char *folder)
{
    char *real = realpath(path, NULL), *own = realpath(folder, NULL);
    bool outside = real && own && !(text_starts_with(real, own) && real[strlen(own)] == '/');
    struct job_status status;
    struct stat info;
    free(real);
    free(own);
    if (!outside || !record_read_status(folder, &status) || stat(path, &info) < 0)
        return NULL;
    int64_t changed_ms = info.st_ctim.tv_sec * 1000 + info.st_ctim.tv_nsec / 1000000;
    if (changed_ms < status.created_unix_ms)
        return "is older than the case";
    return status.ended_unix_ms && changed_ms > status.ended_unix_ms
               ? "has changed since the case ended"
               : NULL;
}

static const char *after_run_dir(const char *path)
{
    static const char RUN_DIR[] = "{run_dir}";
    if (!path || !text_starts_with(path, RUN_DIR))
        return NULL;
    return path + strlen(RUN_DIR) + (path[strlen(RUN_DIR)] == '/');
}

char *texts_find_file(const char *name, const struct job *job, const char *folder,
                      struct error *err)
{
    const char *inner = after_run_dir(job->directory), *rest = after_run_dir(name);
    char *directory = job->directory && !inner
                          ? job_path(job, job->directory)
                          : xasprintf("%s/%s", folder, inner ? inner : RUNFILE_WORK);
    char *path = rest ? NULL : last_match(directory, name);
    const char *doubt = path ? doubt_about(path, folder) : NULL;
    if (!path || doubt) {
        free(path);
        path = *name == '/' ? NULL : last_match(folder, rest ? rest : name);
    }
    if (!path && doubt)
        error_set(err, "%.300s %s", name, doubt);
    else if (!path)
        error_set(err, "there is no %.300s", name);
    free(directory);
    return path;
}

static int map_file(struct result_texts *texts, const char *path, struct text_span *span,
                    struct error *err)
{
    struct stat info;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_system(err, "%s", path);
    bool is_file = fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
    void *bytes =
        is_file && info.st_size ? mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    close(fd);
    if (!is_file || bytes == MAP_FAILED)
        return error_set(err, "%s is not a file that can be read", path);
    *span = (struct text_span){bytes ? bytes : "", bytes ? info.st_size : 0};
    if (bytes)
        *APPEND(texts->maps, texts->map_count) = *span;
    return 0;
}

static const char *find(const char *from, const char *end, const char *text)
{
    const char *found = memmem(from, end - from, text, strlen(text));
    return found ? found : end;
}

static const char *after_line(const char *at, const char *end)
{
    at = find(at, end, "\n");
    return at < end ? at + 1 : end;
}

/* The verdict may follow a last line that has no end. */
static void add_without_our_lines(struct result_texts *texts, struct text_span log)
{
    static const char *const starts[] = {VERDICT_FIRST_LINE,
                                         "run-job: ", "profile-ranks: ", "debug-ranks: "};
    const char *at = log.bytes, *end = at + log.size, *next[COUNT_OF(starts)] = {0};
    while (at < end) {
        size_t first = 0;
        for (size_t i = 0; i < COUNT_OF(starts); i++) {
            if (!next[i] || next[i] < at)
                next[i] = find(at, end, starts[i]);
            first = next[i] < next[first] ? i : first;
        }
        *APPEND(texts->spans, texts->count) = (struct text_span){at, next[first] - at};
        const char *last = first ? end : find(next[first], end, "\n" VERDICT_LAST_LINE);
        at = after_line(last < end ? last + 1 : next[first], end);
    }
}

static int add_log(struct result_texts *texts, const char *folder, const char *step,
                   struct error *err)
{
    char *path = step ? xasprintf("%s/" RUNFILE_STEP "%s/" RUNFILE_LOG, folder, step)
                      : xasprintf("%s/" RUNFILE_LOG, folder);
    struct text_span log = {"", 0};
    int result = map_file(texts, path, &log, err);
    if (result == 0)
        add_without_our_lines(texts, log);
    free(path);
    return result;
}

int texts_open(struct result_texts *texts, const struct result_rule *rule, const struct job *job,
               const char *folder, struct error *err)
{
    *texts = (struct result_texts){.where = rule->file ? xstrdup(rule->file)
                                            : rule->step
                                                ? xasprintf("the output of step '%s'", rule->step)
                                                : xstrdup("the output")};
    if (rule->file) {
        char *path = texts_find_file(rule->file, job, folder, err);
        int result = path ? map_file(texts, path, APPEND(texts->spans, texts->count), err) : -1;
        free(path);
        return result;
    }
    if (rule->step || !job->step_count)
        return add_log(texts, folder, rule->step, err);
    for (size_t i = 0; i < job->step_count; i++)
        if (add_log(texts, folder, job->steps[i]->step, err) < 0)
            return -1;
    return 0;
}

void texts_close(struct result_texts *texts)
{
    for (size_t i = 0; i < texts->map_count; i++)
        munmap((void *)texts->maps[i].bytes, texts->maps[i].size);
    free(texts->maps);
    free(texts->spans);
    free(texts->where);
}
