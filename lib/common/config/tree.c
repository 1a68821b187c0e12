/* The tree: building it, changing it and finding keys in it. */
#include "common/config/config.h"

#include "common/memory.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Nodes are copied from tree to tree, so no tree can own their file names. */
static const char *lasting_name(const char *file)
{
    static void *names;
    char **found = tfind(file, &names, compare_names);
    if (!found)
        found = tsearch(xstrdup(file), &names, compare_names);
    return found ? *found : "?";
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct config *)a)->key, ((const struct config *)b)->key);
}

struct config *config_create(enum config_kind kind, const char *file, int line)
{
    struct config *node = xcalloc(1, sizeof *node);
    *node = (struct config){.kind = kind, .file = lasting_name(file), .line = line};
    return node;
}

struct config *config_create_scalar(const char *text, const char *file, int line)
{
    struct config *node = config_create(CONFIG_SCALAR, file, line);
    node->text = xstrdup(text);
    return node;
}

struct config *config_copy(const struct config *node)
{
    struct config *copy = xcalloc(1, sizeof *copy);
    *copy = (struct config){.kind = node->kind,
                            .text = node->text ? xstrdup(node->text) : NULL,
                            .absent = node->absent,
                            .file = node->file,
                            .line = node->line};
    for (size_t i = 0; i < node->count; i++) {
        const struct config *child = node->children[i];
        config_append(copy, config_copy(child));
        copy->children[i]->key = child->key ? xstrdup(child->key) : NULL;
    }
    return copy;
}

static void keep(void *node)
{
    (void)node;
}

static void release_contents(struct config *node)
{
    tdestroy(node->index, keep);
    for (size_t i = 0; i < node->count; i++)
        config_destroy(node->children[i]);
    free(node->children);
    free(node->text);
}

void config_destroy(struct config *node)
{
    if (!node)
        return;
    release_contents(node);
    free(node->key);
    free(node);
}

void config_append(struct config *list, struct config *value)
{
    value->parent = list;
    *APPEND(list->children, list->count) = value;
}

/* In place, so that the key keeps its position and the parent's index stays true. */
void config_replace(struct config *node, struct config *value)
{
    struct config old = *node;
    *node = *value;
    node->key = old.key;
    node->parent = old.parent;
    release_contents(&old);
    free(value);
    for (size_t i = 0; i < node->count; i++)
        node->children[i]->parent = node;
}

static void add_to_index(struct config *map, const struct config *child)
{
    if (!tsearch(child, &map->index, compare_keys))
        abort();
}

/* A sweep copies its config for each case, and looks into few of the maps. So a map is indexed only
 * once it is searched, and only if it is large. */
static void index_if_large(struct config *map)
{
    enum { LARGE = 16 };
    if (!map->index && map->count > LARGE)
        for (size_t i = 0; i < map->count; i++)
            add_to_index(map, map->children[i]);
}

void config_put(struct config *map, const char *key, struct config *value)
{
    struct config *old = config_child(map, key);
    if (old) {
        config_replace(old, value);
        return;
    }
    value->key = xstrdup(key);
    config_append(map, value);
    if (map->index)
        add_to_index(map, value);
}

void config_remove(struct config *map, const char *key)
{
    struct config *old = config_child(map, key);
    if (old) {
        struct config *null = config_create_scalar("", old->file, old->line);
        null->absent = true;
        config_replace(old, null);
    }
}

struct config *config_child(const struct config *map, const char *key)
{
    if (!map || map->kind != CONFIG_MAP)
        return NULL;
    index_if_large((struct config *)map);
    for (size_t i = 0; !map->index && i < map->count; i++)
        if (strcmp(map->children[i]->key, key) == 0)
            return map->children[i];
    struct config wanted = {.key = (char *)key};
    struct config **found = tfind(&wanted, &map->index, compare_keys);
    return found ? *found : NULL;
}

static struct config *child_before(const struct config *map, const char *path, const char *dot)
{
    char *group = xstrndup(path, dot - path);
    struct config *child = config_child(map, group);
    free(group);
    return child;
}

struct config *config_find(const struct config *map, const char *path)
{
    if (!map || map->kind != CONFIG_MAP)
        return NULL;
    struct config *found = config_child(map, path);
    const char *dot = strchr(path, '.');
    for (int dots = 0; dot && !found && dots < CONFIG_MOST_DEPTH; dots++) {
        found = config_find(child_before(map, path, dot), dot + 1);
        dot = strchr(dot + 1, '.');
    }
    return found && !found->absent ? found : NULL;
}

void config_set(struct config *map, const char *path, struct config *value)
{
    struct config *old = config_find(map, path);
    if (old) {
        config_replace(old, value);
        return;
    }
    for (int depth = 0; depth < CONFIG_MOST_DEPTH && !config_child(map, path); depth++) {
        const char *dot = strchr(path, '.');
        struct config *group = dot ? child_before(map, path, dot) : NULL;
        /* AMReX lets "a" and "a.b" both have values. */
        if (!dot || (group && !group->absent && group->kind != CONFIG_MAP))
            break;
        if (!group || group->absent) {
            char *key = xstrndup(path, dot - path);
            config_put(map, key, config_create(CONFIG_MAP, value->file, value->line));
            group = config_child(map, key);
            free(key);
        }
        map = group;
        path = dot + 1;
    }
    config_put(map, path, value);
}

void config_merge(struct config *map, const struct config *over)
{
    for (size_t i = 0; i < over->count; i++) {
        const struct config *value = over->children[i];
        struct config *old = config_child(map, value->key);
        if (old && old->kind == CONFIG_MAP && value->kind == CONFIG_MAP) {
            old->file = value->file;
            old->line = value->line;
            config_merge(old, value);
        } else {
            config_put(map, value->key, config_copy(value));
        }
    }
}

size_t config_length(const struct config *node)
{
    if (!node)
        return 0;
    return node->kind == CONFIG_LIST ? node->count : 1;
}

const struct config *config_item(const struct config *node, size_t position)
{
    if (position >= config_length(node))
        return NULL;
    return node->kind == CONFIG_LIST ? node->children[position] : node;
}
