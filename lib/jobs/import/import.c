#include "jobs/import/import.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "jobs/import/body.h"
#include "jobs/script/quote.h"
#include "jobs/spec/sbatch.h"
#include "jobs/spec/sweep.h"
#include "launch/slurm/header.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LARGEST_SCRIPT = 4 << 20 }; /* Slurm's own limit */

static struct config *number(int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    return config_create_scalar(text, "", 0);
}

/* "4", "0-15" or "0-15:4" */
static bool read_range(const char *text, int64_t range[3])
{
    char *end;
    range[0] = range[1] = strtoll(text, &end, 10);
    range[2] = 1;
    if (end > text && *end == '-')
        range[1] = strtoll(end + 1, &end, 10);
    if (end > text && *end == ':')
        range[2] = strtoll(end + 1, &end, 10);
    return !*end && end > text && 0 <= range[0] && range[0] <= range[1] && range[1] <= INT32_MAX &&
           0 < range[2] && range[2] <= INT32_MAX;
}

/* One range stays a range; several become a list. NULL if they are not ranges, or are too many. */
static struct config *read_tasks(const struct words *ranges)
{
    static const char *const keys[] = {"from", "to", "step"};
    struct config *tasks = config_create(ranges->count == 1 ? CONFIG_MAP : CONFIG_LIST, "", 0);
    bool good = ranges->count;
    for (size_t i = 0; good && i < ranges->count; i++) {
        int64_t range[3];
        good = read_range(ranges->items[i], range) &&
               (range[1] - range[0]) / range[2] + (int64_t)tasks->count < SWEEP_MOST_CASES;
        for (size_t key = 0; good && ranges->count == 1 && key < (range[2] > 1 ? 3U : 2U); key++)
            config_put(tasks, keys[key], number(range[key]));
        for (int64_t task = range[0]; good && ranges->count > 1 && task <= range[1];
             task += range[2])
            config_append(tasks, number(task));
    }
    if (good)
        return tasks;
    config_destroy(tasks);
    return NULL;
}

static int add_sweep(struct config *job, const struct config *array, struct error *err)
{
    struct words ranges = {0};
    char *list = xstrndup(array->text, strcspn(array->text, "%"));
    const char *limit = array->text + strlen(list);
    words_split(&ranges, list, ",");
    struct config *tasks = read_tasks(&ranges);
    words_clear(&ranges);
    free(list);
    if (!tasks)
        return config_error(array, err, "expected up to %d tasks, such as 0-15 or 1,3,5-9",
                            SWEEP_MOST_CASES);
    config_set(job, "sweep.task", tasks);
    if (*limit)
        config_put(job, "at_once", config_create_scalar(limit + 1, "", 0));
    config_set(job, "env." SLURM_ARRAY_TASK_VARIABLE, config_create_scalar("{task}", "", 0));
    config_put(job, "directory", config_create_scalar(".", "", 0));
    return 0;
}

static struct config *kept_options(const struct config *header, struct words *notes)
{
    static const char *const moved[] = {"job-name", "ntasks", "array", "chdir",
                                        "parsable", "quiet",  NULL};
    struct config *slurm = config_create(CONFIG_MAP, "", 0);
    for (size_t i = 0; i < header->count; i++) {
        const struct config *option = header->children[i];
        if (text_is_among(option->key, moved))
            continue;
        if (sbatch_replacement(option->key))
            words_add(notes, "--%s is left out: %s.", option->key, sbatch_replacement(option->key));
        else
            config_put(slurm, option->key, config_copy(option));
    }
    return slurm;
}

static void note_ignored_lines(const char *script, struct words *notes)
{
    char *copy = xstrdup(script), *cursor = copy;
    bool in_body = false;
    int position = 0;
    for (char *line; (line = text_next_line(&cursor));) {
        const char *start = line + strspn(line, " \t");
        position++;
        in_body |= *start && *start != '#';
        if (slurm_is_header_line(start) && (in_body || start > line))
            words_add(notes, "Line %d is left out, as Slurm ignores it: it %s.", position,
                      in_body ? "comes after a command" : "is indented");
    }
    free(copy);
}

static int build(struct config *job, const struct config *header, const char *script,
                 struct words *notes, struct error *err)
{
    const struct config *name = config_find(header, "job-name"),
                        *array = config_find(header, "array");
    const struct config *folder = config_find(header, "chdir");
    struct config *whole = config_create(CONFIG_MAP, "", 0);
    config_put(whole, "slurm", config_copy(header));
    int64_t tasks = sbatch_layout(whole).tasks;
    config_destroy(whole);
    if (name)
        config_put(job, "name", config_copy(name));
    if (body_import(job, script, tasks, notes) < 0)
        return error_set(err, "%s: the script runs no command", header->file);
    if (array && add_sweep(job, array, err) < 0)
        return -1;
    if (folder)
        config_put(job, "directory", config_copy(folder));
    config_put(job, "slurm", kept_options(header, notes));
    if (!config_child(job, "slurm")->count)
        config_remove(job, "slurm");
    note_ignored_lines(script, notes);
    return 0;
}

static char *without_carriage_returns(const char *text)
{
    char *plain = xstrdup(text), *end = plain;
    for (const char *c = text; *c; c++)
        if (!text_starts_with(c, "\r\n"))
            *end++ = *c;
    *end = '\0';
    return plain;
}

static bool is_for_bash(const char *script)
{
    char *first = xstrndup(script, strcspn(script, "\n"));
    bool is = !text_starts_with(first, "#!") || strstr(first, "bash") || strstr(first, "/sh") ||
              strstr(first, " sh");
    free(first);
    return is;
}

int import_text(FILE *out, const char *text, const char *name, struct error *err)
{
    if (!is_for_bash(text))
        return error_set(err, "%s:1: only scripts for bash or sh can be read", name);
    char *script = without_carriage_returns(text);
    struct config *header = slurm_read_header(script, name, err);
    struct config *job = config_create(CONFIG_MAP, name, 1);
    struct words notes = {0};
    words_add(&notes, "From %s. Check it with run-job --dry-run.", name);
    int result = header ? build(job, header, script, &notes, err) : -1;
    for (size_t i = 0; result == 0 && i < notes.count; i++) {
        fputs("# ", out);
        quote_comment(out, notes.items[i]);
        putc('\n', out);
    }
    if (result == 0)
        result = config_write_yaml(out, job, err);
    words_clear(&notes);
    config_destroy(job);
    config_destroy(header);
    free(script);
    return result;
}

int import_script(FILE *out, const char *path, struct error *err)
{
    char *text = file_read_text(path, LARGEST_SCRIPT, err);
    int result = text ? import_text(out, text, path, err) : -1;
    free(text);
    return result;
}
