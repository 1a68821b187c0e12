#include "jobs/import/body.h"

#include "common/config/config.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/import/launch_line.h"
#include "jobs/import/shell.h"
#include "jobs/spec/job.h"
#include "launch/slurm/header.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { MOST_STEPS = 50 };

struct body {
    const struct statement *lines;
    size_t first, count; /* `first` is the first that no key has taken */
    int64_t tasks;
    struct config *job;
};

static struct config *scalar(const char *text)
{
    return config_create_scalar(text, "", 0);
}

static struct config *member(struct config *map, const char *key, enum config_kind kind)
{
    if (!config_child(map, key))
        config_put(map, key, config_create(kind, "", 0));
    return config_child(map, key);
}

static bool begins_with(const struct statement *line, const char *command)
{
    return line->words.count && strcmp(line->words.items[0], command) == 0;
}

static bool is_assignment(const char *word)
{
    size_t length = strspn(word, NAME_CHARACTERS);
    return length && !isdigit((unsigned char)*word) &&
           (word[length] == '=' || text_starts_with(word + length, "+="));
}

static bool is_plain(const struct statement *line)
{
    bool plain = line->is_simple && !line->redirections.count;
    for (size_t i = 0; i < line->words.count; i++)
        plain &= *line->literal.items[i] != '\0';
    return plain;
}

static bool take_modules(const struct statement *line, struct config *job)
{
    char *const *words = line->literal.items;
    if (!is_plain(line) || !begins_with(line, "module") || line->words.count < 3 ||
        (strcmp(words[1], "load") != 0 && strcmp(words[1], "add") != 0) || *words[2] == '-' ||
        config_child(job, "env")) /* A job loads its modules first. */
        return false;
    for (size_t i = 2; i < line->words.count; i++)
        config_append(member(job, "modules", CONFIG_LIST), scalar(words[i]));
    return true;
}

static bool take_variable(const struct statement *line, struct config *job)
{
    if (!is_plain(line) || !begins_with(line, "export") || line->words.count != 2)
        return false;
    const char *word = line->literal.items[1], *equals = word + strspn(word, NAME_CHARACTERS);
    if (!is_assignment(word) || *equals != '=' || strpbrk(word, "${") || !equals[1])
        return false;
    char *name = xstrndup(word, equals - word);
    config_put(member(job, "env", CONFIG_MAP), name, scalar(equals + 1));
    free(name);
    return true;
}

/* run-job does these itself. */
static bool is_needless(const struct statement *line)
{
    static const char THREADS[] = "OMP_NUM_THREADS=";
    const char *word = line->is_simple && line->words.count == 2 ? line->words.items[1] : "";
    if (begins_with(line, "cd"))
        return launch_line_is_variable(word, SLURM_SUBMIT_FOLDER_VARIABLE);
    return begins_with(line, "export") && text_starts_with(word, THREADS) &&
           launch_line_is_variable(word + strlen(THREADS), SLURM_CPUS_VARIABLE);
}

/* True if it changes the shell, so that all that follows must come after it. */
static bool changes_shell(const struct statement *line)
{
    static const char *const commands[] = {
        "cd",     "pushd", "popd",  "export", "unset",  "set",   "source",   ".",
        "module", "ml",    "conda", "spack",  "ulimit", "umask", "shopt",    "declare",
        "eval",   "trap",  "exec",  "exit",   "read",   "alias", "function", NULL};
    if (line->is_simple)
        return line->words.count && (text_is_among(line->words.items[0], commands) ||
                                     (is_assignment(line->words.items[line->words.count - 1]) &&
                                      is_assignment(line->words.items[0])));
    for (size_t i = 0; i < line->words.count; i++)
        if (text_is_among(line->words.items[i], commands) || is_assignment(line->words.items[i]))
            return true;
    return strstr(line->text, "()");
}

/* Steps repeat such lines before each of them, which must then do the same each time. */
static bool can_repeat(const struct statement *line)
{
    static const char *const once[] = {"trap", "exec", "exit", "read", NULL};
    return line->is_simple && !line->runs_commands && !strstr(line->text, "$?") &&
           !strstr(line->text, "$$") && !strstr(line->text, "RANDOM") &&
           !text_is_among(line->words.items[0], once);
}

/* A script goes on after a failure, and its variables are seen by all its commands. */
static void add_setup(struct config *map, const char *line, bool is_first)
{
    struct config *setup = member(map, "setup", CONFIG_LIST);
    if (!setup->count && is_first)
        config_append(setup, scalar("set +e -a"));
    config_append(setup, scalar(line));
}

static char *join_lines(const struct body *body, size_t first, size_t end)
{
    struct words texts = {0};
    for (size_t i = first; i < end; i++)
        words_append(&texts, body->lines[i].text, NULL);
    char *text = words_join(&texts, "\n");
    words_clear(&texts);
    return text;
}

static void put_by_shell(struct config *map, const struct body *body, size_t first, size_t end)
{
    char *text = join_lines(body, first, end);
    config_put(map, "command", launch_line_by_shell(text));
    free(text);
}

static void put_launch(struct config *map, const struct statement *line, int64_t tasks)
{
    struct config *launch = launch_line_read(line);
    char *count = xasprintf("%" PRId64, tasks);
    if (!config_child(launch, "ranks"))
        config_put(launch, "ranks", scalar(count));
    for (size_t i = 0; i < launch->count; i++)
        if (strcmp(launch->children[i]->key, "setup") == 0)
            add_setup(map, launch->children[i]->text, false);
        else
            config_put(map, launch->children[i]->key, config_copy(launch->children[i]));
    config_destroy(launch);
    free(count);
}

static struct config *add_step(const struct body *body, size_t position, const char *program)
{
    struct config *steps = member(body->job, "steps", CONFIG_LIST),
                  *step = config_create(CONFIG_MAP, "", 0);
    char *safe = job_safe_text(*program ? basename(program) : "shell", 40);
    char *name = xasprintf("%zu-%s", steps->count + 1, safe);
    config_put(step, "name", scalar(name));
    config_append(steps, step);
    for (size_t i = body->first; i < position; i++)
        if (!launch_line_is(&body->lines[i]) && changes_shell(&body->lines[i]))
            add_setup(step, body->lines[i].text, !config_child(body->job, "setup"));
    free(name);
    free(safe);
    return step;
}

static void put_steps(struct body *body)
{
    const struct statement *lines = body->lines;
    while (!launch_line_is(&lines[body->first]) && changes_shell(&lines[body->first]))
        add_setup(body->job, lines[body->first++].text, true);
    for (size_t i = body->first, end; i < body->count; i = end) {
        end = i + 1;
        if (launch_line_is(&lines[i])) {
            struct config *launch = launch_line_read(&lines[i]);
            const char *program = config_child(launch, "command")->children[0]->text;
            put_launch(add_step(body, i, program), &lines[i], body->tasks);
            config_destroy(launch);
        } else if (!changes_shell(&lines[i])) {
            while (end < body->count && !launch_line_is(&lines[end]) && !changes_shell(&lines[end]))
                end++;
            const char *program =
                lines[i].is_simple && lines[i].words.count ? lines[i].literal.items[0] : "";
            put_by_shell(add_step(body, i, program), body, i, end);
        }
    }
    config_put(body->job, "directory", scalar("."));
}

enum shape { ONE_LAUNCH, STEPS, WHOLE_SCRIPT };

static enum shape shape_of(const struct body *body, size_t *launches)
{
    bool is_understood = true, repeats = true;
    *launches = 0;
    for (size_t i = body->first; i < body->count; i++) {
        const struct statement *line = &body->lines[i];
        bool is_launch = launch_line_is(line);
        struct config *launch = is_launch ? launch_line_read(line) : NULL;
        *launches += is_launch;
        is_understood &= !line->has_background && (!is_launch || launch);
        repeats &=
            is_launch || (changes_shell(line) ? can_repeat(line) : !strstr(line->text, "$?"));
        config_destroy(launch);
    }
    if (!*launches || !is_understood)
        return WHOLE_SCRIPT;
    if (*launches == 1 && launch_line_is(&body->lines[body->count - 1]))
        return ONE_LAUNCH;
    return repeats && *launches <= MOST_STEPS ? STEPS : WHOLE_SCRIPT;
}

static void put_whole_script(const struct body *body, size_t launches, struct words *notes)
{
    char *count = xasprintf("%" PRId64, body->tasks);
    put_by_shell(body->job, body, body->first, body->count);
    config_put(body->job, "ranks", scalar(count));
    config_put(body->job, "launcher", scalar("none"));
    free(count);
    if (!launches)
        return;
    config_put(body->job, "profile", scalar("false"));
    words_add(notes, "The script starts its ranks in a way that `steps` cannot express, so bash "
                     "runs it unchanged.");
    words_add(
        notes,
        "For profiles and verdicts, put profile-ranks before each program, or write `steps`.");
}

static bool only_announces(const struct statement *line)
{
    static const char *const commands[] = {"echo", "date", "hostname", NULL};
    bool runs_more =
        line->runs_commands && !strstr(line->text, "$(date") && !strstr(line->text, "`date");
    return line->is_simple && line->words.count && !line->redirections.count && !runs_more &&
           text_is_among(line->words.items[0], commands);
}

/* The `echo done` after a script's only launch is not worth a step. */
static void drop_last_announcements(struct body *body, struct words *notes)
{
    struct body shorter = *body;
    size_t launches;
    while (shorter.count > body->first && only_announces(&body->lines[shorter.count - 1]))
        shorter.count--;
    if (shorter.count == body->count || shape_of(&shorter, &launches) != ONE_LAUNCH)
        return;
    for (size_t i = shorter.count; i < body->count; i++)
        words_add(notes, "This comes after the launch and only prints, so it is left out: %s",
                  body->lines[i].text);
    *body = shorter;
}

int body_import(struct config *job, const char *script, int64_t tasks, struct words *notes)
{
    size_t count, launches;
    struct statement *lines = shell_read(script, &count);
    struct body body = {lines, 0, count, tasks, job};
    while (body.first < count &&
           (is_needless(&lines[body.first]) || take_modules(&lines[body.first], job) ||
            take_variable(&lines[body.first], job)))
        body.first++;
    drop_last_announcements(&body, notes);
    enum shape shape = shape_of(&body, &launches);
    if (shape == ONE_LAUNCH) {
        for (size_t i = body.first; i + 1 < body.count; i++)
            add_setup(job, lines[i].text, true);
        put_launch(job, &lines[body.count - 1], tasks);
    } else if (shape == STEPS) {
        put_steps(&body);
        words_add(notes,
                  "A step that fails stops the job, although the script might have continued.");
        words_add(notes, "Running it again repeats only the steps that failed or are out of date; "
                         "--force repeats all.");
    } else {
        put_whole_script(&body, launches, notes);
    }
    int result = body.first < count ? 0 : -1;
    shell_free(lines, count);
    return result;
}
