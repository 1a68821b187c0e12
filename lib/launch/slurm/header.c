#include "launch/slurm/header.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/options.h"

#include <ctype.h>
#include <stdlib.h>

static const char DIRECTIVE[] = "#SBATCH";

static void write_option(FILE *out, const char *option)
{
    const char *odd = option;
    while (*odd && !iscntrl((unsigned char)*odd) && !strchr(" \"'\\#$`", *odd))
        odd++;
    if (!*odd) {
        fputs(option, out);
        return;
    }
    size_t name = strcspn(option, "= \"'\\#\n\r");
    name += option[name] == '=';
    fprintf(out, "%.*s\"", (int)name, option);
    for (const unsigned char *c = (const unsigned char *)option + name; *c; c++)
        if (*c == '\n')
            fputs("\\\\n", out);
        else if (iscntrl(*c))
            fprintf(out, "\\\\x%02x", *c);
        else
            fprintf(out, "%s%c", strchr("\\\"", *c) ? "\\" : "", *c);
    putc('"', out);
}

void slurm_write_header(FILE *out, const struct words *options)
{
    for (size_t i = 0; i < options->count; i++) {
        fprintf(out, "%s ", DIRECTIVE);
        write_option(out, options->items[i]);
        putc('\n', out);
    }
}

bool slurm_is_header_line(const char *line)
{
    return text_starts_with(line, DIRECTIVE);
}

bool slurm_is_launcher(const char *name)
{
    return strcmp(name, "srun") == 0;
}

/* Quotes and backslashes work as in a shell, but a # begins a comment even inside a word. */
static int split_line(const char *at, struct words *words, struct error *err)
{
    char *word = xcalloc(strlen(at) + 1, 1), quote = 0;
    while (*(at += strspn(at, " \t")) && *at != '#' && !quote) {
        char *end = word;
        for (; *at && (quote || !strchr(" \t#", *at)); at++)
            if (*at == '\\' && at[1])
                *end++ = *++at;
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                *end++ = *at;
        words_add(words, "%.*s", (int)(end - word), word);
    }
    free(word);
    return quote ? error_set(err, "a %c is never closed", quote) : 0;
}

static bool begins(const char *name, const char *start, size_t length)
{
    return name && strncmp(name, start, length) == 0;
}

/* A long name may be cut short, so long as no other begins in the same way. */
static const struct slurm_option *find_long(const char *start, size_t length)
{
    char *name = xstrndup(start, length);
    const struct slurm_option *found = length > 1 ? slurm_option_find(name) : NULL;
    size_t matches = found != NULL;
    free(name);
    for (size_t i = 0, exact = matches; i < slurm_option_count && !exact; i++)
        if (begins(slurm_options[i].name, start, length) ||
            begins(slurm_options[i].alias, start, length)) {
            found = &slurm_options[i];
            matches++;
        }
    return matches == 1 ? found : NULL;
}

static struct srun_option read_option(const char *word, const char *next)
{
    if (*word != '-' || !word[1])
        return (struct srun_option){0};
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    const struct slurm_option *option =
        is_long ? find_long(word + 2, length - 2) : slurm_option_find((char[]){word[1], 0});
    const char *value = word[length] ? word + length + is_long : NULL;
    if (!option || (option->kind == SLURM_IS_FLAG && value && !is_long))
        return (struct srun_option){0};
    if (value || option->kind == SLURM_IS_FLAG)
        return (struct srun_option){option->name, value, 1};
    return (struct srun_option){option->name, next, next ? 2 : 0};
}

struct srun_option slurm_read_srun_option(const char *word, const char *next)
{
    static const char *const flags[] = {
        "-l", "--label", "-u",  "--unbuffered",       "--exact", "--overlap",
        "-K", "-K0",     "-K1", "--kill-on-bad-exit", "-W0",     NULL};
    static const char *const valued[] = {"--mpi", "--cpu-bind", "--cpu_bind", "--wait", "-W", NULL};
    if (text_is_among(word, flags))
        return (struct srun_option){word, NULL, 1};
    if (text_is_among(word, valued))
        return (struct srun_option){word, next, next ? 2 : 0};
    struct srun_option option = read_option(word, next);
    if (!option.words && text_starts_with(word, "--") && strchr(word, '='))
        return (struct srun_option){word, NULL, 1};
    return option;
}

static int read_line(const char *line, struct config *options, int number, struct error *err)
{
    struct words words = {0};
    int result = split_line(line + strlen(DIRECTIVE), &words, err);
    for (size_t i = 0; i < words.count && result == 0;) {
        const char *word = words.items[i];
        struct srun_option option = read_option(word, words.items[i + 1]);
        if (strcmp(word, "hetjob") == 0 || strcmp(word, "packjob") == 0)
            result = error_set(err, "run-job does not support heterogeneous jobs");
        else if (!option.words)
            result = error_set(err,
                               option.name ? "'%.100s' needs a value"
                                           : "'%.100s' is not an option of sbatch's",
                               word);
        else
            config_put(
                options, option.name,
                config_create_scalar(option.value ? option.value : "true", options->file, number));
        i += option.words;
    }
    words_clear(&words);
    return result < 0 ? error_prefix(err, "%s:%d", options->file, number) : 0;
}

struct config *slurm_read_header(const char *script, const char *file, struct error *err)
{
    struct config *options = config_create(CONFIG_MAP, file, 1);
    char *copy = xstrdup(script), *cursor = copy;
    int result = 0, number = 0;
    /* sbatch stops at the first command. */
    for (char *line; result == 0 && (line = text_next_line(&cursor)) &&
                     strchr("#", line[strspn(line, " \t")]);) {
        number++;
        if (slurm_is_header_line(line))
            result = read_line(line, options, number, err);
    }
    free(copy);
    if (result == 0)
        return options;
    config_destroy(options);
    return NULL;
}
