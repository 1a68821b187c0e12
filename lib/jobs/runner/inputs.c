/* The list has a line of "FINGERPRINT  PATH" for each. A bare name is a program, to be found in
 * PATH. */
#include "jobs/runner/inputs.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/index.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "jobs/runner/fingerprint.h"
#include "jobs/spec/job.h"
#include "rundir/folder/run.h"
#include "rundir/runs/reader.h"
#include "rundir/status/status.h"

#include <string.h>
#include <sys/stat.h>

static const char HEADING[] = "# version 1\n", GAP[] = "  ";

enum use { NAMED = 1, READ = 2, WRITTEN = 4 };

struct input {
    unsigned uses;
    struct fingerprint fingerprint;
    char path[];
};

struct gathering {
    struct map files;
    char *sweep;     /* its real path; what lies there is a copy or a result */
    char *home;      /* where the job was submitted from */
    char *directory; /* where it ran, if the config chose; or else its home */
    int64_t started_unix_ns;
    struct words lines, outputs;
};

static struct input *find_or_add(struct map *table, const char *path)
{
    void **slot = map_named_slot(table, path);
    struct input *input = *slot;
    if (!input) {
        *slot = input = xcalloc(1, sizeof *input + strlen(path) + 1);
        memcpy(input->path, path, strlen(path) + 1);
    }
    return input;
}

static bool below(const char *folder, const char *path)
{
    return text_starts_with(path, folder) && path[strlen(folder)] == '/';
}

/* The system's files, and caches in hidden folders, change for reasons of their own. */
static bool is_users_own(const struct gathering *all, const char *path)
{
    const char *folder = below(all->directory, path) ? all->directory : all->home;
    if (!below(folder, path))
        return false;
    path += strlen(folder);
    return !strstr(path, "/.") && !strstr(path, "/librankwise");
}

static void note_use(struct gathering *all, const char *path, enum use use)
{
    if (use == WRITTEN || is_users_own(all, path))
        find_or_add(&all->files, path)->uses |= use;
}

/* Python reads A/__pycache__/B.TAG.pyc for as long as A/B.py is unchanged. */
static void note_read(struct gathering *all, const char *path)
{
    const char *cache = strstr(path, "/__pycache__/"), *name = basename(path);
    char *source =
        cache ? xasprintf("%.*s/%.*s.py", (int)(cache - path), path, (int)strcspn(name, "."), name)
              : NULL;
    note_use(all, source ? source : path, READ);
    free(source);
}

static int note_rank(const struct view *view, void *all, struct error *err)
{
    (void)err;
    VIEW_EACH (view, module, module)
        note_use(all, view_text(view, module->path), READ);
    VIEW_EACH (view, file, file)
        if (file->written.calls)
            note_use(all, view_text(view, file->path), WRITTEN);
        else if (file->read.calls)
            note_read(all, view_text(view, file->path));
    return 0;
}

static void note_profile(struct gathering *all, const char *folder)
{
    struct run_list runs = {0};
    struct error ignored;
    if (run_list_add(&runs, folder, &ignored) == 0)
        run_read(&runs.runs[runs.count - 1], note_rank, all, NULL, &ignored);
    run_list_clear(&runs);
}

static void add_line(struct gathering *all, const char *path, const char *file, int64_t since_ns)
{
    struct fingerprint fingerprint = fingerprint_of(file);
    if (*fingerprint.text && !strchr(path, '\n'))
        words_add(&all->lines, "%s%s%s\n",
                  fingerprint.changed_unix_ns > since_ns ? "changed-while-it-ran"
                                                         : fingerprint.text,
                  GAP, path);
}

/* A named file that changed during the run is its output, unless it was seen only to read it. */
static void add_unless_output(struct gathering *all, const char *path, const struct input *real)
{
    struct stat info;
    if (below(all->sweep, real->path) || stat(path, &info) < 0)
        return;
    if (!(real->uses & WRITTEN) &&
        (real->uses & READ || timespec_ns(info.st_ctim) <= all->started_unix_ns))
        add_line(all, path, path, all->started_unix_ns);
    else
        words_append(&all->outputs, path, real->path, NULL);
}

/* Under the name that it was given, since a link may come to point elsewhere. */
static void add_named(struct gathering *all, const struct words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *name = job_path_in_word(words->items[i]);
        char *path = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", all->directory, name);
        struct stat info;
        char *real = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? realpath(path, NULL) : NULL;
        struct input *input = real ? find_or_add(&all->files, real) : NULL;
        if (input && !(input->uses & NAMED)) {
            input->uses |= NAMED;
            add_unless_output(all, path, input);
        }
        free(real);
        free(path);
    }
}

static void add_program(struct gathering *all, const struct job *job, const char *folder)
{
    struct error ignored;
    char *line = record_read_file(folder, RUNFILE_BUILD, &ignored), *cursor = line;
    const char *path = line ? strstr(text_next_line(&cursor), GAP) : NULL;
    const char *name = job->command.items[0];
    char *found = strchr(name, '/') ? NULL : process_find(name);
    char *real = found ? realpath(found, NULL) : NULL;
    if (path && !below(all->sweep, path += strlen(GAP))) {
        add_line(all, path, path, all->started_unix_ns);
        /* Next time, the PATH that the job inherits may lead to another. */
        if (real && strcmp(real, path) == 0 && !config_find(job->config, "slurm.export"))
            add_line(all, name, path, all->started_unix_ns);
    }
    free(real);
    free(found);
    free(line);
}

static int64_t written_at(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    struct stat info;
    int64_t unix_ns = stat(path, &info) == 0 ? timespec_ns(info.st_mtim) : 0;
    free(path);
    return unix_ns;
}

static void add_staged(struct gathering *all, const struct job *job, const char *folder)
{
    int64_t first_attempt = written_at(folder, RUNFILE_ATTEMPT "1/" RUNFILE_SCRIPT);
    int64_t copied = first_attempt ? first_attempt : written_at(folder, RUNFILE_SCRIPT);
    for (size_t i = 0; i < job->stage.count + job->templates.count; i++) {
        char *path =
            job_path(job, i < job->stage.count ? job->stage.items[i]
                                               : job->templates.items[i - job->stage.count]);
        add_line(all, path, path, copied);
        free(path);
    }
}

/* Frees PATH. */
static char *resolved(char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        free(path);
    return real ? real : path;
}

int inputs_record(const struct job *job, const struct run *run, struct words *outputs,
                  struct error *err)
{
    /* The build-id is written after `setup`, and by the file system's own clock. */
    struct gathering all = {.sweep = resolved(xasprintf("%s/..", run->folder)),
                            .home = resolved(xstrdup(job->submitted_from)),
                            .directory =
                                resolved(job_path(job, job->directory ? job->directory : ".")),
                            .started_unix_ns = written_at(run->folder, RUNFILE_BUILD)};
    words_add(&all.lines, "%s", HEADING);
    note_profile(&all, run->folder);
    add_program(&all, job, run->folder);
    add_staged(&all, job, run->folder);
    add_named(&all, &job->command);
    add_named(&all, &job->env);
    add_named(&all, &(struct words){(char *[]){(char *)job->input, NULL}, job->input != NULL});
    for (uint32_t id = 0; id < all.files.count; id++) {
        const struct input *input = all.files.items[id];
        if (!(input->uses & NAMED))
            add_unless_output(&all, input->path, input);
    }
    char *text = words_join(&all.lines, "");
    int result = record_write_file(run->folder, RUNFILE_INPUTS, text, err);
    free(text);
    if (outputs)
        words_add_all(outputs, &all.outputs);
    words_clear(&all.outputs);
    words_clear(&all.lines);
    map_clear(&all.files);
    free(all.directory);
    free(all.home);
    free(all.sweep);
    return result;
}

int inputs_forget(const char *folder, const struct words *paths, struct error *err)
{
    struct error ignored;
    struct words kept = {0};
    char *text = record_read_file(folder, RUNFILE_INPUTS, &ignored), *cursor = text;
    bool forgot = false;
    for (char *line; text && (line = text_next_line(&cursor));) {
        const char *gap = strstr(line, GAP);
        if (gap && text_is_among(gap + strlen(GAP), (const char *const *)paths->items))
            forgot = true;
        else
            words_add(&kept, "%s\n", line);
    }
    char *rest = words_join(&kept, "");
    int result = forgot ? record_write_file(folder, RUNFILE_INPUTS, rest, err) : 0;
    free(rest);
    free(text);
    words_clear(&kept);
    return result;
}

static const char *present_fingerprint(const char *path)
{
    static struct map seen;
    struct input *input = find_or_add(&seen, path);
    if (!input->uses) {
        char *file = *path == '/' ? xstrdup(path) : process_find(path);
        input->fingerprint = file ? fingerprint_of(file) : (struct fingerprint){0};
        input->uses = READ;
        free(file);
    }
    return input->fingerprint.text;
}

char *inputs_find_change(const struct job *job, const char *folder)
{
    struct error ignored;
    char *text = job->keep_finished ? NULL : record_read_file(folder, RUNFILE_INPUTS, &ignored);
    /* A case from before there were lists has one line of the same form. */
    if (!text && !job->keep_finished)
        text = record_read_file(folder, RUNFILE_BUILD, &ignored);
    char *changed = NULL, *cursor = text;
    for (char *line, *gap; text && !changed && (line = text_next_line(&cursor));) {
        if (!(gap = strstr(line, GAP)) || text_starts_with(line, "none "))
            continue;
        const char *path = gap + strlen(GAP), *fingerprint = present_fingerprint(path);
        *gap = '\0';
        if (*fingerprint && strcmp(fingerprint, line) != 0)
            changed = xstrdup(path);
    }
    free(text);
    return changed;
}
