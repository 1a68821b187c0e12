/* Typed values, the check for unknown keys, and errors that point into the file. */
#include "common/config/config.h"

#include "common/config/arithmetic.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

char *config_place(const struct config *node)
{
    return node->line ? xasprintf("%s:%d", node->file, node->line) : xstrdup(node->file);
}

/* The dotted keys that lead from TOP, or the root if that is NULL, to NODE. */
static char *path_from(const struct config *top, const struct config *node)
{
    if (node == top || !node->parent)
        return xstrdup("");
    char *above = path_from(top, node->parent);
    if (!node->key)
        return above;
    char *path = xasprintf("%s%s%s", above, *above ? "." : "", node->key);
    free(above);
    return path;
}

int config_error(const struct config *node, struct error *err, const char *format, ...)
{
    struct error cause;
    va_list args;
    va_start(args, format);
    vsnprintf(cause.text, sizeof cause.text, format, args);
    va_end(args);
    char *place = config_place(node), *path = path_from(NULL, node);
    error_set(err, "%s: %.200s%s%s", place, path, *path ? ": " : "", cause.text);
    free(place);
    free(path);
    return -1;
}

int config_text(const struct config *node, const char **value, struct error *err)
{
    if (!node)
        return 0;
    if (!node->text && node->kind == CONFIG_LIST && node->count == 1)
        return config_text(node->children[0], value, err);
    if (!node->text && node->kind == CONFIG_LIST)
        return config_error(node, err, "expected one value, not a list of %zu", node->count);
    if (!node->text)
        return config_error(
            node, err,
            "expected one value, not a mapping; put quotes around text that contains { or :");
    *value = node->text;
    return 0;
}

static bool evaluate(const struct config *node, const char *text, double *value)
{
    return text_to_number(text, value) || arithmetic_evaluate(node, text, value);
}

int config_number(const struct config *node, double *value, struct error *err)
{
    const char *text = NULL;
    double number;
    if (config_text(node, &text, err) < 0)
        return -1;
    if (!text)
        return 0;
    if (!evaluate(node, text, &number))
        return config_error(node, err, "expected a number, not '%.200s'", text);
    *value = number;
    return 0;
}

static bool to_integer(const struct config *node, const char *text, int64_t *value)
{
    double number;
    if (text_to_integer(text, value))
        return true;
    if (!evaluate(node, text, &number) || fabs(number) > 0x1p53)
        return false;
    *value = llround(number);
    return fabs(number - (double)*value) <= 1e-14 * fabs(number);
}

int config_integer(const struct config *node, int64_t min, int64_t max, int64_t *value,
                   struct error *err)
{
    const char *text = NULL;
    int64_t integer;
    if (config_text(node, &text, err) < 0)
        return -1;
    if (!text)
        return 0;
    if (!to_integer(node, text, &integer) || integer < min || integer > max)
        return config_error(node, err,
                            "expected a whole number from %" PRId64 " to %" PRId64 ", not '%.200s'",
                            min, max, text);
    *value = integer;
    return 0;
}

static int index_among(const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    return -1;
}

int config_boolean(const struct config *node, bool *value, struct error *err)
{
    static const char *const pairs[] = {"false", "true", "no", "yes", "off", "on", "f", "t", NULL};
    const char *text = NULL;
    double number;
    if (config_text(node, &text, err) < 0)
        return -1;
    if (!text)
        return 0;
    int word = index_among(text, pairs);
    if (word >= 0)
        *value = word % 2;
    else if (text_to_number(text, &number))
        *value = number != 0;
    else
        return config_error(node, err, "expected true or false, not '%.200s'", text);
    return 0;
}

int config_choice(const struct config *node, const char *const *choices, int *value,
                  struct error *err)
{
    const char *text = NULL;
    if (config_text(node, &text, err) < 0)
        return -1;
    if (!text)
        return 0;
    int choice = index_among(text, choices);
    if (choice >= 0) {
        *value = choice;
        return 0;
    }
    char known[512] = "";
    for (size_t i = 0, used = 0; choices[i] && used < sizeof known; i++)
        used += snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", choices[i]);
    return config_error(node, err, "expected one of %s, not '%.200s'", known, text);
}

struct schema {
    const struct config *top;
    const char *const *known;
    size_t count;
};

enum standing { UNKNOWN, GROUP, KNOWN };

static enum standing standing_of(const struct schema *schema, const char *path)
{
    enum standing standing = UNKNOWN;
    size_t length = strlen(path);
    for (size_t i = 0; i < schema->count; i++) {
        const char *known = schema->known[i];
        if (strcmp(known, path) == 0 ||
            (text_ends_with(known, ".*") && strncmp(known, path, strlen(known) - 1) == 0))
            return KNOWN;
        if (strncmp(known, path, length) == 0 && known[length] == '.')
            standing = GROUP;
    }
    return standing;
}

static const char *last_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

/* The right name in the wrong group is likelier than a misspelling. Caller frees; may be NULL. */
static char *suggestion_for(const struct schema *schema, const struct config *node,
                            const char *path)
{
    for (size_t i = 0; i < schema->count; i++)
        if (strcasecmp(last_name(schema->known[i]), last_name(path)) == 0)
            return xstrdup(schema->known[i]);

    /* Names in the same group are compared without it, or any two of them would seem close. */
    size_t group = strlen(path) - strlen(node->key), count = 0;
    char **names = xcalloc(schema->count + 1, sizeof *names);
    for (size_t i = 0; i < schema->count; i++) {
        if (strncmp(schema->known[i], path, group) != 0)
            continue;
        const char *name = schema->known[i] + group;
        names[count++] = xstrndup(name, strcspn(name, node->kind == CONFIG_MAP ? "." : ""));
    }
    const char *nearest = text_nearest(node->key, (const char *const *)names, count);
    char *suggestion = nearest ? xasprintf("%.*s%s", (int)group, path, nearest) : NULL;
    while (count)
        free(names[--count]);
    free(names);
    return suggestion;
}

static int refuse_unknown(const struct schema *schema, const struct config *node, const char *path,
                          struct error *err)
{
    char *place = config_place(node), *suggestion = suggestion_for(schema, node, path);
    if (strstr(path, "\xc2\xa0"))
        error_set(err, "%s: unknown key '%.200s'; it has a no-break space, so retype its blanks",
                  place, path);
    else if (suggestion)
        error_set(err, "%s: unknown key '%.200s'; did you mean '%s'?", place, path, suggestion);
    else
        error_set(err, "%s: unknown key '%.200s'", place, path);
    free(suggestion);
    free(place);
    return -1;
}

/* "a.b: 1" and "a: {b: 2}" are the same key. */
static int refuse_respelt(const struct schema *schema, const struct config *node, const char *path,
                          struct error *err)
{
    const struct config *first = config_find(schema->top, path);
    if (!first || first == node)
        return 0;
    char *place = config_place(first);
    config_error(node, err, "given twice, here and at %s", place);
    free(place);
    return -1;
}

static int check_map(const struct schema *schema, const struct config *map, struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < map->count && result == 0; i++) {
        const struct config *node = map->children[i];
        char *path = path_from(schema->top, node);
        enum standing standing = standing_of(schema, path);
        if (node->absent && (standing != UNKNOWN || !*node->text))
            result = 0;
        else if (standing == KNOWN)
            result = refuse_respelt(schema, node, path, err);
        else if (node->kind == CONFIG_MAP && (standing == GROUP || !node->line))
            result = check_map(schema, node, err);
        else if (standing == GROUP)
            result = config_error(
                node, err, "expected a mapping: indented lines of the form 'key: value' under it");
        else
            result = refuse_unknown(schema, node, path, err);
        free(path);
    }
    return result;
}

int config_check_keys(const struct config *map, const char *const *known, size_t count,
                      struct error *err)
{
    if (!map)
        return 0;
    if (map->kind != CONFIG_MAP)
        return config_error(map, err,
                            "expected a mapping: indented lines of the form 'key: value' under it");
    return check_map(&(struct schema){map, known, count}, map, err);
}
