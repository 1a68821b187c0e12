#include "jobs/script/launch_function.h"

#include "common/config/config.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/script/quote.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"
#include "launch/slurm/allocation.h"
#include "rundir/status/status.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *late_value(const char *at)
{
    if (text_starts_with(at, "{run_dir}"))
        return "\"$RANKWISE_RUN_DIR\"";
    return text_starts_with(at, "{config}") ? "\"$job_folder/" RUNFILE_CONFIG "\"" : NULL;
}

/* One word, in which the placeholders that only the running job can fill become variables. */
static void put_value(FILE *out, const char *text)
{
    const char *done = text;
    size_t length;
    for (const char *at = text; (at = placeholder_next(text, at, &length)); at += length) {
        if (!late_value(at))
            continue;
        char *before = xstrndup(done, at - done);
        if (*before)
            quote_word(out, before);
        fputs(late_value(at), out);
        free(before);
        done = at + length;
    }
    if (*done || done == text)
        quote_word(out, done);
}

static void put_line(FILE *out, const char *command, const struct words *arguments)
{
    fprintf(out, "    %s", command);
    quote_words(out, arguments);
    putc('\n', out);
}

static void put_line_of_one(FILE *out, const char *command, const char *argument)
{
    fprintf(out, "    %s ", command);
    put_value(out, argument);
    putc('\n', out);
}

void launch_function_write_environment(FILE *out, const struct job *job)
{
    put_line_of_one(out, "cd --", job->submitted_from);
    if (job->modules.count)
        put_line(out, "job_load_modules", &job->modules);
    fprintf(out, "    export OMP_NUM_THREADS=%" PRId64 "\n", job->threads);
    for (size_t i = 0; i < job->env.count; i++)
        put_line_of_one(out, "export", job->env.items[i]);
}

void launch_function_find_staged(const struct job *job, const char *entry, struct words *paths)
{
    char *path = job_path(job, entry);
    glob_t matches = {0};
    if (access(path, F_OK) == 0)
        words_add(paths, "%s", path);
    else if (glob(path, 0, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            words_add(paths, "%s", matches.gl_pathv[i]);
    globfree(&matches);
    free(path);
}

/* The command was written for the directory that it was submitted from. Each file or folder there
 * that it names, as a word or after an =, is linked into the work folder, so the word can stay.
 * Only a path that climbs out of that directory has to change. */
static void carry_over(const struct job *job, const char *word, struct words *command,
                       struct words *links)
{
    const char *name = job_path_in_word(word);
    char *first = xstrndup(name, strcspn(name, "/")), *path = job_path(job, first);
    if (text_starts_with(name, "../"))
        words_add(command, "%.*s%s/%s", (int)(name - word), word, job->submitted_from, name);
    else
        words_add(command, "%s", word);
    /* Through a link to an old result, all cases would write one file. */
    bool is_result =
        !strchr(name, '/') && text_is_among(name, (const char *const *)job->result_files.items);
    if (first[strspn(first, ".")] && !is_result && access(path, F_OK) == 0)
        words_add(links, "%s", path);
    free(path);
    free(first);
}

static void put_work_folder(FILE *out, const struct job *job, struct words *command,
                            struct words *input)
{
    struct words copies = {0}, links = {0};
    for (size_t i = 0; i < job->stage.count; i++) {
        size_t before = copies.count;
        launch_function_find_staged(job, job->stage.items[i], &copies);
        if (copies.count == before) /* An earlier job may yet make it. */
            words_add(&copies, "%s", job->stage.items[i]);
    }
    for (size_t i = 0; i < job->command.count; i++)
        if (i == 0 && !strchr(job->command.items[0], '/'))
            words_add(command, "%s", job->command.items[0]);
        else
            carry_over(job, job->command.items[i], command, &links);
    if (job->input)
        carry_over(job, job->input, input, &links);
    put_line(out, job->step ? "job_stage_step" : "job_stage", &copies);
    fputs("    cd \"$RANKWISE_RUN_DIR/" RUNFILE_WORK "\"\n", out);
    if (job->templates.count)
        put_line(out, "job_fill_templates #", &job->filled);
    if (links.count)
        put_line(out, "job_link", &links);
    words_clear(&copies);
    words_clear(&links);
}

static void put_values(FILE *out, char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        putc(' ', out);
        put_value(out, words[i]);
    }
}

/* mpirun costs several times what all else does for a case. Without -n, it is left to start only
 * a program that links MPI. In an allocation, a serial step that has the job to itself needs no
 * srun, and is then free to call that. A case's script is written where it runs. */
static void put_ranks(FILE *out, const struct job *job)
{
    bool has_ranks = config_find(job->config, "ranks");
    bool is_serial = job->is_case && job->ranks == 1 && (job->step || !has_ranks);
    const struct config *launcher = config_find(job->config, "launcher");
    bool runs_once = launcher && launcher->text && strcmp(launcher->text, "none") == 0;
    if (runs_once || (is_serial && slurm_job_tasks() < 0))
        return;
    if (is_serial && job->step && !has_ranks && job_launches() == 1 && !launcher)
        fputs(" --launcher=none", out);
    else
        fprintf(out, " -n %" PRId64, job->ranks);
}

static void put_setup(FILE *out, const struct job *job)
{
    bool has_module = job->modules.count;
    for (size_t i = 0; i < job->setup.count; i++) {
        const char *lines = job->setup.items[i];
        if (!has_module && (has_module = strstr(lines, "module ")))
            fputs("    job_define_module\n", out);
        fprintf(out, "    %s%s", lines, text_ends_with(lines, "\n") ? "" : "\n");
    }
}

int launch_function_write(FILE *out, const struct job *job, struct error *err)
{
    char *part = xasprintf("bin/%s", job->launch.items[0]), *launcher = layout_find(part, err);
    free(part);
    if (!launcher)
        return -1;
    struct words command = {0}, input = {0};
    fputs("launch() {\n", out);
    launch_function_write_environment(out, job);
    if (job_has_work_folder(job)) {
        put_work_folder(out, job, &command, &input);
    } else {
        words_add_all(&command, &job->command);
        words_append(&input, job->input, NULL);
    }
    if (job->directory)
        put_line_of_one(out, "cd --", job->directory);
    put_setup(out, job);
    if (input.count)
        put_line_of_one(out, "job_read_from", input.items[0]);
    if (command.count)
        put_line_of_one(out, "job_record_build", command.items[0]);
    fputs("    exec ", out);
    quote_word(out, launcher);
    put_ranks(out, job);
    put_values(out, job->launch.items + 1, job->launch.count - 1);
    fputs(" -- \\\n       ", out);
    put_values(out, command.items, command.count);
    fputs("\n}\n", out);
    words_clear(&command);
    words_clear(&input);
    free(launcher);
    return 0;
}
