#include "jobs/script/check.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "jobs/script/launch_function.h"
#include "jobs/script/quote.h"
#include "jobs/spec/job.h"
#include "jobs/spec/launch_options.h"
#include "launch/driver/launcher.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMMAND_FAILED = 99 };

/* True the first time that it is given KEY, which it frees. */
static bool is_new(char *key)
{
    static struct config *seen;
    if (!seen)
        seen = config_create(CONFIG_MAP, "", 0);
    bool new = !config_child(seen, key);
    if (new)
        config_put(seen, key, config_create(CONFIG_MAP, "", 0));
    free(key);
    return new;
}

/* Returns the status, or -1. If it is not 0, ERR has the message. */
static int run_bash(char *option, const char *script, struct error *err)
{
    enum { TIMEOUT_S = 600 };
    struct printed printed;
    int status = process_capture((char *[]){"bash", option, NULL}, script, TIMEOUT_S, &printed);
    if (status < 0)
        error_system(err, "bash");
    else if (*printed.err)
        error_set(err, "%s", text_trim(printed.err));
    else
        error_set(err, "bash ended with status %d", status);
    free(printed.out);
    free(printed.err);
    return status;
}

static int check_setup(const struct job *job, struct error *err)
{
    /* A sweep's values cannot change the syntax, so one case speaks for all. */
    if (!job->setup.count || !is_new(xasprintf("setup %s", job->step ? job->step : "")))
        return 0;
    char *lines = words_join(&job->setup, "\n");
    char *script = xasprintf("setup() { :; %s\n}\n", lines);
    int status = run_bash("-n", script, err);
    if (status > 0)
        config_error(config_find(job->config, "setup"), err, "%.*s", (int)strcspn(err->text, "\n"),
                     err->text);
    free(script);
    free(lines);
    return status ? -1 : 0;
}

/* As in `PATH: /opt/bin:$PATH`, which would leave the job with no commands. */
static int check_env(const struct job *job, struct error *err)
{
    const struct config *env = config_find(job->config, "env");
    for (size_t i = 0; env && i < env->count; i++) {
        const struct config *node = env->children[i];
        for (const char *at = node->text; at && (at = strchr(at, '$'));)
            if (text_starts_with(at += 1 + (at[1] == '{'), node->key) &&
                strchr(":} ", at[strlen(node->key)]))
                return config_error(node, err, "$%s is not expanded here; export it in `setup`",
                                    node->key);
    }
    return 0;
}

static bool holds(const char *folder, const char *path)
{
    char *real = realpath(folder, NULL), *prefix = xasprintf("%s/", real ? real : folder);
    bool inside = text_starts_with(path, prefix);
    free(prefix);
    free(real);
    return inside;
}

static int check_stage(const struct job *job, struct error *err)
{
    const struct config *stage = config_find(job->config, "stage");
    int result = 0;
    for (size_t i = 0; i < job->stage.count && result == 0; i++) {
        const char *entry = job->stage.items[i];
        const struct config *node = config_item(stage, i) ? config_item(stage, i) : stage;
        struct words paths = {0};
        if (is_new(xasprintf("stage %s", entry))) {
            launch_function_find_staged(job, entry, &paths);
            if (!paths.count && !job->after.count)
                result = config_error(node, err, "there is no '%.300s'", entry);
        }
        for (size_t j = 0; j < paths.count; j++)
            if (holds(paths.items[j], job->out))
                result = config_error(node, err,
                                      "'%.300s' contains %s, so it would be copied into itself",
                                      entry, job->out);
        words_clear(&paths);
    }
    return result;
}

static int check_directory(const struct job *job, struct error *err)
{
    if (!job->directory || strstr(job->directory, "{run_dir}") || job->after.count)
        return 0;
    char *path = job_path(job, job->directory);
    struct stat info;
    bool there = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    free(path);
    return there ? 0
                 : config_error(config_find(job->config, "directory"), err,
                                "there is no folder '%.300s'", job->directory);
}

/* Run the shell line COMMAND ARGUMENTS as the job would, with its modules and its PATH. Returns
 * the status, with the message in ERR. */
static int try_as_job(const struct job *job, const char *command, const struct words *arguments,
                      struct error *err)
{
    char *library = layout_find("lib/rankwise/job.sh", err), *script;
    size_t size;
    FILE *out = library ? open_memstream(&script, &size) : NULL;
    if (!out)
        return -1;
    fputs("source ", out);
    quote_word(out, library);
    fputs("\njob_begin\n{\n", out);
    launch_function_write_environment(out, job);
    if (job->directory) {
        fputs("cd -- ", out);
        quote_word(out, job->directory);
        fputs(" 2>/dev/null || :\n", out);
    }
    fputs(command, out);
    quote_words(out, arguments);
    fprintf(out, " || exit %d\n} </dev/null\n", COMMAND_FAILED);
    fclose(out);
    int status = run_bash(NULL, script, err);
    const struct config *modules = config_find(job->config, "modules");
    if (status > 0 && status != COMMAND_FAILED)
        status = config_error(modules ? modules : job->config, err, "%s", err->text);
    free(script);
    free(library);
    return status;
}

static int refuse_program(const struct job *job, struct error *err)
{
    const char *program = job->command.items[0];
    const struct config *node = config_item(config_find(job->config, "command"), 0);
    char *path = job_path(job, program);
    bool there = access(path, F_OK) == 0;
    free(path);
    if (strchr(program, '/'))
        return config_error(node, err, "the program '%.300s' %s", program,
                            there ? "is not an executable file" : "does not exist");
    return config_error(node, err, "the program '%.300s' is not on PATH%s%.300s", program,
                        there ? "; write ./" : "", there ? program : "");
}

/* The program may come from `setup`, from a staged folder, or from a job or a step that runs first.
 */
static bool may_appear_later(const struct job *job, bool follows_step)
{
    const char *program = job->command.items[0];
    return job->setup.count || job->after.count || (follows_step && strchr(program, '/')) ||
           ((job->stage.count || job->templates.count) && *program != '/' && strchr(program, '/'));
}

/* PROGRAM is NULL where only the modules are to be tried. */
static char *lookup_key(const struct job *job, const char *program)
{
    const struct config *path = config_find(job->config, "env.PATH");
    char *modules = words_join(&job->modules, " ");
    char *key = xasprintf("program %s\n%s\n%s", program ? program : "", modules,
                          path && path->text ? path->text : "");
    free(modules);
    return key;
}

static bool is_at_its_path(const struct job *job, const char *program)
{
    char *relative = xasprintf("%s/%s", job->directory ? job->directory : ".", program);
    char *path = job_path(job, *program == '/' ? program : relative);
    bool there = process_can_find(path);
    free(path);
    free(relative);
    return there;
}

/* A shell is started only for what needs one, since each case may have a program of its own. */
static int check_program(const struct job *job, bool follows_step, struct error *err)
{
    char *program = job->command.items[0];
    bool has_path = strchr(program, '/');
    int status = 0;
    if (launcher_is_named(basename(program)))
        return config_error(config_item(config_find(job->config, "command"), 0), err,
                            "run-job starts the ranks itself; begin the command with the program, "
                            "and give `ranks` or `launcher: %s ...`",
                            basename(program));
    if (launch_group_of(program) &&
        !text_is_among("--no-profile", (const char *const *)job->launch.items))
        return config_error(config_item(config_find(job->config, "command"), 0), err,
                            "run-job adds %s itself; begin the command with the program, and "
                            "give any options under `%s`",
                            basename(program), launch_group_of(program));
    if (is_new(lookup_key(job, has_path ? NULL : program)))
        status = try_as_job(job, has_path ? ":" : "type -P --", &(struct words){&program, 1}, err);
    if (status == COMMAND_FAILED || (status == 0 && has_path && !is_at_its_path(job, program)))
        return may_appear_later(job, follows_step) ? 0 : refuse_program(job, err);
    return status;
}

static int check_launch_options(const struct job *job, struct error *err)
{
    bool plain = job->launch.count == 1 && !config_find(job->config, "debug");
    bool too_few = job->ranks < launch_least_ranks(job->config);
    if (plain || !(too_few || is_new(words_join(&job->launch, "\n"))))
        return 0;
    char *part = xasprintf("bin/%s", job->launch.items[0]), *path = layout_find(part, err);
    free(part);
    if (!path)
        return -1;
    struct words command = {0};
    words_add(&command, "%s", path);
    words_add(&command, "--check");
    if (!text_is_among("--launcher=none", (const char *const *)job->launch.items))
        words_add(&command, "--np=%" PRId64, job->ranks);
    words_add_all(&command, &(struct words){job->launch.items + 1, job->launch.count - 1});
    int status = try_as_job(job, "", &command, err);
    words_clear(&command);
    free(path);
    if (status != COMMAND_FAILED)
        return status;
    err->text[strcspn(err->text, "\n")] = '\0';
    const char *cause = strstr(err->text, ": ");
    return config_error(launch_find_cause(job->config, err->text), err, "%s",
                        cause ? cause + 2 : err->text);
}

static int check_file(const struct job *job, const char *key, const char *name, struct error *err)
{
    char *path = job_path(job, name);
    struct stat info;
    bool is_there = stat(path, &info) == 0 && !S_ISDIR(info.st_mode);
    free(path);
    return is_there ? 0
                    : config_error(config_find(job->config, key), err, "there is no file '%.300s'",
                                   name);
}

static int check_files(const struct job *job, bool follows_step, struct error *err)
{
    for (size_t i = 0; i < job->templates.count && !job->after.count; i++)
        if (is_new(xasprintf("template %s", job->templates.items[i])) &&
            check_file(job, "template", job->templates.items[i], err) < 0)
            return -1;
    bool may_be_made = follows_step || job->after.count || job->setup.count || job->stage.count ||
                       job->templates.count || job->directory;
    if (!job->input || may_be_made || strstr(job->input, "{run_dir}") ||
        strstr(job->input, "{config}"))
        return 0;
    return check_file(job, "stdin", job->input, err);
}

static int check_one(const struct job *job, bool follows_step, struct error *err)
{
    if (check_env(job, err) < 0 || check_setup(job, err) < 0 || check_stage(job, err) < 0 ||
        (!follows_step && check_directory(job, err) < 0) || check_files(job, follows_step, err) < 0)
        return -1;
    return check_program(job, follows_step, err) < 0 ? -1 : check_launch_options(job, err);
}

int check_job(const struct job *job, struct error *err)
{
    for (size_t i = 0; i < job->step_count; i++)
        if (check_one(job->steps[i], i > 0, err) < 0)
            return -1;
    return job->step_count ? 0 : check_one(job, false, err);
}
