#include "jobs/results/json_path.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

/* One part of a path: NAME, ["NAME"], [INDEX] or [KEY=VALUE]. */
struct part {
    char *name, *value;
};

static const char *skip_root(const char *path)
{
    return path + (*path == '$' && strchr(".[", path[1]));
}

static const char *read_bracket(const char *at, struct part *part, struct error *err)
{
    bool quoted = *at == '"' || *at == '\'';
    const char *end = quoted ? strstr(at + 1, *at == '"' ? "\"]" : "']") : strchr(at, ']');
    if (!end) {
        error_set(err, "a [ is never closed");
        return NULL;
    }
    const char *equals = quoted ? NULL : memchr(at, '=', end - at);
    part->name = xstrndup(at + quoted, (equals ? equals : end) - at - quoted);
    part->value = equals ? xstrndup(equals + 1, end - equals - 1) : NULL;
    int64_t index;
    if (quoted || equals || text_to_integer(part->name, &index))
        return end + 1 + quoted;
    error_set(err, "[%.100s] should be [NUMBER], [KEY=VALUE] or [\"KEY\"]", part->name);
    return NULL;
}

/* Gives what follows the part, or NULL. The caller frees the part either way. */
static const char *read_part(const char *at, struct part *part, struct error *err)
{
    *part = (struct part){0};
    at += *at == '.';
    if (*at == '[')
        return read_bracket(at + 1, part, err);
    size_t length = strcspn(at, ".[");
    part->name = xstrndup(at, length);
    if (!length)
        error_set(err, "a name is missing after a dot");
    return length ? at + length : NULL;
}

static bool has_value(const json_t *member, const char *value)
{
    double number;
    if (json_is_number(member))
        return text_to_number(value, &number) && number == json_number_value(member);
    return json_is_string(member) && strcmp(json_string_value(member), value) == 0;
}

static const json_t *child_of(const json_t *node, const struct part *part)
{
    int64_t index, count = (int64_t)json_array_size(node);
    for (int64_t i = 0; part->value && i < count; i++)
        if (has_value(json_object_get(json_array_get(node, i), part->name), part->value))
            return json_array_get(node, i);
    if (part->value)
        return NULL;
    if (json_is_array(node) && text_to_integer(part->name, &index))
        return json_array_get(node, index < 0 ? count + index : index);
    return json_object_get(node, part->name);
}

/* With no node it only reads the path. */
static int walk(const json_t **node, const char *path, struct error *err)
{
    const char *at = skip_root(path);
    for (at += strcmp(at, ".") == 0; *at;) {
        struct part part;
        at = read_part(at, &part, err);
        bool lost = at && *node && !(*node = child_of(*node, &part));
        free(part.name);
        free(part.value);
        if (!at || lost)
            return lost ? error_set(err, "there is no %.*s", (int)(at - path), path) : -1;
    }
    return 0;
}

int json_path_check(const char *path, struct error *err)
{
    const json_t *none = NULL;
    return *path ? walk(&none, path, err) : error_set(err, "it is empty");
}

const json_t *json_path_follow(const json_t *root, const char *path, struct error *err)
{
    return walk(&root, path, err) == 0 ? root : NULL;
}

static size_t special_number_at(const char *at, const char *end)
{
    static const char *const names[] = {"NaN",  "Infinity", "-Infinity", "nan",
                                        "-nan", "inf",      "-inf"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*at == *names[i] && (size_t)(end - at) >= strlen(names[i]) &&
            memcmp(at, names[i], strlen(names[i])) == 0)
            return strlen(names[i]);
    return 0;
}

static void quote_special_numbers(FILE *out, const char *text, const char *end)
{
    bool in_string = false;
    for (const char *at = text; at < end; at++) {
        size_t length = in_string ? 0 : special_number_at(at, end);
        if (length) {
            fprintf(out, "\"%.*s\"", (int)length, at);
            at += length - 1;
            continue;
        }
        putc_unlocked(*at, out);
        if (in_string && *at == '\\' && at + 1 < end)
            putc_unlocked(*++at, out);
        else
            in_string ^= *at == '"';
    }
}

json_t *json_parse_leniently(const char *text, size_t size, struct error *err)
{
    enum { FLAGS = JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL };
    static const char MARK[] = "\xef\xbb\xbf";
    size_t start = size >= strlen(MARK) && memcmp(text, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0;
    json_error_t problem;
    json_t *root = json_loadb(text + start, size - start, FLAGS, &problem);
    char *plain;
    size_t plain_size;
    FILE *out = root ? NULL : open_memstream(&plain, &plain_size);
    if (out) {
        quote_special_numbers(out, text + start, text + size);
        fclose(out);
        root = json_loadb(plain, plain_size, FLAGS, &problem);
        free(plain);
    }
    if (!root)
        error_set(err, "line %d is not JSON: %s", problem.line, problem.text);
    return root;
}
