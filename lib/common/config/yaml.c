/* YAML, from libyaml's events, which let us stop at the first level that is too deep. */
#include "common/config/config.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text, *name;
    struct config *anchors;
    size_t nodes, bytes; /* with aliases expanded */
    struct error *err;
};

static int line_of(const struct reader *reader)
{
    return (int)reader->event.start_mark.line + 1;
}

static int describe_problem(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        int line = 1;
        for (size_t i = 0; i < parser->problem_offset && reader->text[i]; i++)
            line += reader->text[i] == '\n';
        return error_set(reader->err, "%s:%d: %s; save the file as UTF-8", reader->name, line,
                         problem);
    }
    const char *hint = "";
    if (strstr(problem, "cannot start any token") || strstr(problem, "tab character"))
        hint = "; indent with spaces, not tabs, and quote text that starts with @, % or `";
    else if (strstr(reader->text, "\xc2\xa0"))
        hint = "; the file has a no-break space, which YAML does not take for a blank";
    else if (strstr(problem, "escape character"))
        hint = "; put text with backslashes in single quotes, not double ones";
    else if (strstr(problem, "mapping values"))
        hint = "; check the indent and the blank after each colon, and quote text that holds ': '";
    else if (parser->context && strstr(parser->context, "flow"))
        hint = "; between [ ] or { }, quote text that holds any of : , [ ] { }";
    error_set(reader->err, "%s:%zu: %s", reader->name, parser->problem_mark.line + 1, problem);
    if (parser->context)
        error_set(reader->err, "%s, %s from line %zu", reader->err->text, parser->context,
                  parser->context_mark.line + 1);
    return error_set(reader->err, "%s%s", reader->err->text, hint);
}

static int advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? 0 : describe_problem(reader);
}

static int charge(struct reader *reader, const struct config *node, int depth)
{
    reader->nodes++;
    reader->bytes += (node->text ? strlen(node->text) : 0) + (node->key ? strlen(node->key) : 0);
    if (depth > CONFIG_MOST_DEPTH)
        return error_set(reader->err, "%s:%d: nested more than %d deep", reader->name,
                         line_of(reader), CONFIG_MOST_DEPTH);
    if (reader->nodes > CONFIG_MOST_NODES || reader->bytes > 4 * (size_t)CONFIG_MOST_BYTES)
        return error_set(reader->err, "%s:%d: more than %d values or %s once aliases are expanded",
                         reader->name, line_of(reader), CONFIG_MOST_NODES,
                         text_bytes(4.0 * CONFIG_MOST_BYTES).text);
    for (size_t i = 0; i < node->count; i++)
        if (charge(reader, node->children[i], depth + 1) < 0)
            return -1;
    return 0;
}

static struct config *read_node(struct reader *reader, int depth);

static struct config *read_alias(struct reader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const struct config *target = config_child(reader->anchors, name);
    if (!target) {
        error_set(reader->err, "%s:%d: no anchor &%.200s is complete before this alias",
                  reader->name, line_of(reader), name);
        return NULL;
    }
    return charge(reader, target, depth) < 0 ? NULL : config_copy(target);
}

bool config_spells_null(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static int read_scalar(struct reader *reader, struct config *node)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length)
        return config_error(node, reader->err, "a value cannot hold a NUL byte");
    node->text = xstrdup(text);
    node->absent = reader->event.data.scalar.plain_implicit && config_spells_null(text);
    reader->bytes += strlen(text);
    return 0;
}

static int read_list(struct reader *reader, struct config *list, int depth)
{
    while (advance(reader) == 0) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        struct config *item = read_node(reader, depth + 1);
        if (!item)
            break;
        config_append(list, item);
    }
    return -1;
}

static int add_entry(struct reader *reader, struct config *map, const struct config *key,
                     struct config *value)
{
    const struct config *first = key->text ? config_child(map, key->text) : NULL;
    if (key->text && !first) {
        value->line = key->line;
        config_put(map, key->text, value);
        return 0;
    }
    config_destroy(value);
    if (!first)
        return config_error(key, reader->err, "a key must be text; quote what starts with { or [");
    return config_error(key, reader->err, "'%.200s' is given twice, on lines %d and %d", key->text,
                        first->line, key->line);
}

/* The map's own keys win over merged ones, and an earlier source over a later one. */
static int merge_sources(struct reader *reader, struct config *map, const struct config *sources)
{
    for (size_t i = 0; i < config_length(sources); i++) {
        const struct config *source = config_item(sources, i);
        if (source->kind != CONFIG_MAP)
            return config_error(source, reader->err, "expected a mapping, or a list of them");
        for (size_t j = 0; j < source->count; j++)
            if (!config_child(map, source->children[j]->key))
                config_put(map, source->children[j]->key, config_copy(source->children[j]));
    }
    return 0;
}

static int read_entry(struct reader *reader, struct config *map, struct config *merges, int depth)
{
    bool plain =
        reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
    struct config *key = read_node(reader, depth + 1);
    struct config *value = key && advance(reader) == 0 ? read_node(reader, depth + 1) : NULL;
    int result = -1;
    if (value)
        result = add_entry(reader, plain && !strcmp(key->text, "<<") ? merges : map, key, value);
    config_destroy(key);
    return result;
}

static int read_map(struct reader *reader, struct config *map, int depth)
{
    struct config *merges = config_create(CONFIG_MAP, reader->name, map->line);
    int result = advance(reader);
    while (result == 0 && reader->event.type != YAML_MAPPING_END_EVENT)
        result = read_entry(reader, map, merges, depth) < 0 ? -1 : advance(reader);
    if (result == 0)
        result = merge_sources(reader, map, config_child(merges, "<<"));
    config_destroy(merges);
    return result;
}

static int read_contents(struct reader *reader, struct config *node, int depth)
{
    if (charge(reader, node, depth) < 0)
        return -1;
    if (node->kind == CONFIG_SCALAR)
        return read_scalar(reader, node);
    return (node->kind == CONFIG_LIST ? read_list : read_map)(reader, node, depth);
}

/* From the current event to the node's last. */
static struct config *read_node(struct reader *reader, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);

    enum config_kind kind = CONFIG_SCALAR;
    const yaml_char_t *name = event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        kind = CONFIG_LIST;
        name = event->data.sequence_start.anchor;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        kind = CONFIG_MAP;
        name = event->data.mapping_start.anchor;
    }
    char *anchor = name ? xstrdup((const char *)name) : NULL;
    struct config *node = config_create(kind, reader->name, line_of(reader));
    if (read_contents(reader, node, depth) < 0 || (anchor && charge(reader, node, depth) < 0)) {
        config_destroy(node);
        node = NULL;
    } else if (anchor) {
        node->anchored = true;
        config_put(reader->anchors, anchor, config_copy(node));
    }
    free(anchor);
    return node;
}

/* Empty documents, such as a closing "---" makes, are passed over. */
static int read_stream(struct reader *reader, struct config **root)
{
    while (advance(reader) == 0) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct config *node = advance(reader) == 0 ? read_node(reader, 0) : NULL;
        if (!node)
            break;
        if (!node->absent && !*root) {
            *root = node;
            continue;
        }
        int result =
            node->absent
                ? 0
                : config_error(node, reader->err,
                               "a second YAML document starts here; the file may have only one");
        config_destroy(node);
        if (result < 0)
            break;
    }
    return -1;
}

struct config *config_parse_yaml(const char *text, const char *name, struct error *err)
{
    struct reader reader = {.text = text, .name = name, .err = err};
    if (!yaml_parser_initialize(&reader.parser)) {
        error_set(err, "%s: out of memory", name);
        return NULL;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    reader.anchors = config_create(CONFIG_MAP, name, 0);
    struct config *root = NULL;
    if (read_stream(&reader, &root) < 0) {
        config_destroy(root);
        root = NULL;
    } else if (!root) {
        root = config_create(CONFIG_MAP, name, 1);
    }
    config_destroy(reader.anchors);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}

struct config *config_read_yaml(const char *path, struct error *err)
{
    char *text = file_read_text(path, CONFIG_MOST_BYTES, err);
    struct config *root = text ? config_parse_yaml(text, path, err) : NULL;
    free(text);
    if (root && root->kind != CONFIG_MAP) {
        config_error(root, err, "expected lines of the form 'key: value'");
        config_destroy(root);
        return NULL;
    }
    return root;
}

bool config_is_yaml(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && (!strcasecmp(extension, ".yaml") || !strcasecmp(extension, ".yml"));
}
