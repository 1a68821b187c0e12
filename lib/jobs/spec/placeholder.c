#include "jobs/spec/placeholder.h"

#include "common/config/config.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"

#include <stdlib.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

const char *placeholder_next(const char *text, const char *from, size_t *length)
{
    for (const char *brace = from; (brace = strchr(brace, '{')); brace++) {
        *length = strspn(brace + 1, NAME_CHARACTERS) + 2;
        if (*length > 2 && brace[*length - 1] == '}' && (brace == text || brace[-1] != '$'))
            return brace;
    }
    return NULL;
}

char *placeholder_text(const struct config *value, const char *separator)
{
    if (value->kind == CONFIG_SCALAR)
        return xstrdup(value->text);
    struct words items = {0};
    for (size_t i = 0; i < value->count; i++) {
        char *item = placeholder_text(value->children[i], separator);
        words_add(&items, "%s", item);
        free(item);
    }
    char *text = words_join(&items, separator);
    words_clear(&items);
    return text;
}

static const struct config *value_of(const struct config *values, const char *at, size_t length)
{
    char *name = xstrndup(at + 1, length - 2);
    const struct config *value = config_child(values, name);
    free(name);
    return value;
}

/* YAML reads an unquoted {n} as a mapping. */
static const char *bare_name(const struct config *node)
{
    bool bare = node->kind == CONFIG_MAP && node->count == 1 && node->children[0]->absent;
    return bare ? node->children[0]->key : NULL;
}

static const struct config *whole_value(const struct config *node, const struct config *values)
{
    size_t length;
    if (bare_name(node))
        return config_child(values, bare_name(node));
    if (node->text && placeholder_next(node->text, node->text, &length) == node->text &&
        !node->text[length])
        return value_of(values, node->text, length);
    return NULL;
}

static bool has_key(const struct config *node, const char *key)
{
    return node && node->key && strcmp(node->key, key) == 0;
}

static bool is_at_top(const struct config *node, const char *key)
{
    return has_key(node, key) && node->parent && !node->parent->parent;
}

/* In the `setup` of the job, or of a step. */
static bool is_shell(const struct config *node)
{
    for (; node->parent; node = node->parent)
        if (has_key(node, "setup") &&
            (!node->parent->parent || is_at_top(node->parent->parent, "steps")))
            return true;
    return false;
}

static bool is_pattern(const struct config *node)
{
    return is_at_top(node->parent, "results") ||
           (has_key(node, "pattern") && is_at_top(node->parent->parent, "results"));
}

/* A regular expression that matches just TEXT, which it frees. */
static char *as_pattern(char *text)
{
    char *pattern = xcalloc(2 * strlen(text) + 1, 1), *end = pattern;
    for (const char *c = text; *c; *end++ = *c++)
        if (strchr("\\.[]{}()*+?^$|-", *c))
            *end++ = '\\';
    free(text);
    return pattern;
}

struct filling {
    const struct config *values;
    size_t added; /* bytes */
};

static size_t weight_of(const struct config *value)
{
    size_t bytes = CONFIG_MOST_BYTES / CONFIG_MOST_NODES + (value->text ? strlen(value->text) : 0);
    for (size_t i = 0; i < value->count; i++)
        bytes += weight_of(value->children[i]);
    return bytes;
}

/* A long value in many places would otherwise fill the memory. */
static int charge(struct filling *filling, const struct config *node, const struct config *value,
                  struct error *err)
{
    if ((filling->added += weight_of(value)) <= CONFIG_MOST_BYTES)
        return 0;
    return config_error(node, err, "the placeholders add more than the limit of %s",
                        text_bytes(CONFIG_MOST_BYTES).text);
}

static int fill_text(struct config *node, struct filling *filling, struct error *err)
{
    struct words pieces = {0};
    const char *done = node->text;
    size_t length;
    int result = 0;
    for (const char *at = done; result == 0 && (at = placeholder_next(node->text, at, &length));
         at += length) {
        const struct config *value = value_of(filling->values, at, length);
        if (!value)
            continue;
        if ((result = charge(filling, node, value, err)) < 0)
            break;
        char *text = placeholder_text(value, " ");
        if (is_pattern(node))
            text = as_pattern(text);
        /* No one way of quoting is right for every place in a line of shell. */
        if (is_shell(node) && text[strspn(text, NAME_CHARACTERS "+=,/:@% ")])
            result = config_error(node, err,
                                  "the shell would interpret special characters in %.*s, which is "
                                  "'%.100s'; pass the value in `env` instead",
                                  (int)length, at, text);
        words_add(&pieces, "%.*s%s", (int)(at - done), done, text);
        free(text);
        done = at + length;
    }
    if (pieces.count) {
        words_add(&pieces, "%s", done);
        char *text = words_join(&pieces, "");
        config_replace(node, config_create_scalar(text, node->file, node->line));
        free(text);
    }
    words_clear(&pieces);
    return result;
}

static int fill(struct config *node, struct filling *filling, struct error *err)
{
    if (node->kind == CONFIG_SCALAR && !strchr(node->text, '{'))
        return 0;
    const struct config *whole = whole_value(node, filling->values);
    if (whole && !is_shell(node) && !is_pattern(node)) {
        if (charge(filling, node, whole, err) < 0)
            return -1;
        config_replace(node, config_copy(whole));
        return 0;
    }
    if (node->kind == CONFIG_SCALAR)
        return fill_text(node, filling, err);
    for (size_t i = 0; i < node->count; i++)
        if (fill(node->children[i], filling, err) < 0)
            return -1;
    return 0;
}

int placeholders_fill(struct config *config, const struct config *values, struct error *err)
{
    return fill(config, &(struct filling){.values = values}, err);
}

enum { COUNT_LINES = -1 };

static void collect(const char *text, const char *file, int line, struct config *names)
{
    const char *counted = line == COUNT_LINES ? text : NULL;
    size_t length;
    line = line == COUNT_LINES ? 1 : line;
    for (const char *at = text; (at = placeholder_next(text, at, &length)); at += length) {
        for (; counted && counted < at; counted++)
            line += *counted == '\n';
        char *name = xstrndup(at + 1, length - 2);
        if (name[strspn(name, "0123456789")]) /* not a pattern's {2} */
            config_put(names, name, config_create_scalar("", file, line));
        free(name);
    }
}

void placeholders_collect(const struct config *config, struct config *names)
{
    if (bare_name(config))
        config_put(names, bare_name(config), config_create_scalar("", config->file, config->line));
    if (config->text)
        collect(config->text, config->file, config->line, names);
    for (size_t i = 0; i < config->count; i++)
        placeholders_collect(config->children[i], names);
}

void placeholders_collect_text(const char *text, const char *file, struct config *names)
{
    collect(text, file, COUNT_LINES, names);
}

void placeholders_write_text(FILE *out, const char *text, const struct config *values)
{
    const char *done = text;
    size_t length;
    for (const char *at = text; (at = placeholder_next(text, at, &length)); at += length) {
        const struct config *value = value_of(values, at, length);
        if (!value)
            continue;
        char *filling = placeholder_text(value, " ");
        fwrite(done, 1, at - done, out);
        fputs(filling, out);
        free(filling);
        done = at + length;
    }
    fputs(done, out);
}
