/* Versions 1 and 2 of cgroups differ in their names, so each figure is looked for under both. */
#include "launch/agent/memory_limit.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/param.h>

static char *read_in(const char *folder, const char *name)
{
    enum { LARGEST = 4 << 20 };
    struct error ignored;
    char *path = xasprintf("%s/%s", folder, name), *text = file_read(path, LARGEST, NULL, &ignored);
    free(path);
    return text;
}

static char *read_either(const char *folder, const char *name, const char *other)
{
    char *text = read_in(folder, name);
    return text ? text : read_in(folder, other);
}

/* The number after LABEL at the start of a line of TEXT, which may be NULL; or 0. */
static uint64_t figure(const char *text, const char *label)
{
    for (const char *line = text; line; line = strchr(line, '\n'), line += !!line)
        if (text_starts_with(line, label))
            return strtoull(line + strlen(label), NULL, 10);
    return 0;
}

static bool lists_memory(const char *list)
{
    char *padded = xasprintf(",%s,", list);
    bool found = strstr(padded, ",memory,");
    free(padded);
    return found;
}

/* From lines such as "4:memory:/slurm/job_1" and "0::/job_1". It points into TEXT. */
static const char *cgroup_path(char *text, bool *is_version_1)
{
    const char *path = NULL;
    for (char *line; !*is_version_1 && (line = text_next_line(&text));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && ((*is_version_1 = lists_memory(controllers)) || !*controllers))
            path = line;
    }
    return path;
}

/* A mount may show only part of the tree, as in a container. *TOP is the length of its point. */
static char *cgroup_folder(char *mounts, const char *path, bool is_version_1, size_t *top)
{
    for (char *line; (line = text_next_line(&mounts));) {
        char root[1024], point[1024], type[16], options[256];
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(tail, " - %15s %*s %255s", type, options) != 2 ||
            strcmp(type, is_version_1 ? "cgroup" : "cgroup2") != 0 ||
            (is_version_1 && !lists_memory(options)) ||
            sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2)
            continue;
        size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
        if (strncmp(path, root, length) == 0 && (!path[length] || path[length] == '/')) {
            *top = strlen(point);
            return xasprintf("%s%s", point, path + length);
        }
    }
    return NULL;
}

static uint64_t count_kills(const struct memory_limit *limit)
{
    char *text = limit->own ? read_either(limit->own, "memory.events", "memory.oom_control") : NULL;
    /* In version 2, a task's cgroup may have no files on memory. */
    if (!text && limit->binding)
        text = read_in(limit->binding, "memory.events");
    uint64_t kills = figure(text, "oom_kill ");
    free(text);
    return kills;
}

/* Of equal limits the outermost binds, since it counts the most. */
static void find_binding(struct memory_limit *limit, size_t top)
{
    char *folder = xstrdup(limit->own);
    for (char *end = folder + strlen(folder); end && end >= folder + top;
         end = strrchr(folder, '/')) {
        *end = '\0';
        char *text = read_either(folder, "memory.max", "memory.limit_in_bytes");
        uint64_t bytes = figure(text, "");
        if (bytes && (bytes <= limit->bytes || !limit->bytes)) {
            free(limit->binding);
            limit->binding = xstrdup(folder);
            limit->bytes = bytes;
        }
        free(text);
    }
    free(folder);
}

struct memory_limit memory_limit_find(const char *proc, const char *process)
{
    char *folder = xasprintf("%s/%s", proc, process), *node = read_in(proc, "meminfo");
    char *groups = read_in(folder, "cgroup"), *mounts = read_in(proc, "self/mountinfo");
    struct memory_limit limit = {.bytes = figure(node, "MemTotal:") * 1024};
    bool is_version_1 = false;
    size_t top = 0;
    const char *path = groups && mounts ? cgroup_path(groups, &is_version_1) : NULL;
    if (path && (limit.own = cgroup_folder(mounts, path, is_version_1, &top)))
        find_binding(&limit, top);
    limit.earlier_kills = count_kills(&limit);
    free(folder);
    free(node);
    free(groups);
    free(mounts);
    return limit;
}

void memory_limit_clear(struct memory_limit *limit)
{
    free(limit->own);
    free(limit->binding);
    *limit = (struct memory_limit){0};
}

struct memory_limit_record memory_limit_read(const struct memory_limit *limit, const char *proc)
{
    struct memory_limit_record record = {.limit_bytes = limit->bytes,
                                         .is_cgroup = !!limit->binding};
    char *text = limit->binding ? read_in(limit->binding, "memory.stat") : read_in(proc, "meminfo");
    if (limit->binding) {
        record.shared_bytes = MAX(figure(text, "total_shmem "), figure(text, "shmem "));
        record.used_bytes =
            record.shared_bytes + figure(text, "total_rss ") + figure(text, "anon ");
    } else if (text) {
        record.shared_bytes = figure(text, "Shmem:") * 1024;
        record.used_bytes = limit->bytes - MIN(figure(text, "MemAvailable:") * 1024, limit->bytes);
    }
    free(text);
    return record;
}

uint32_t memory_limit_kills(const struct memory_limit *limit)
{
    uint64_t kills = count_kills(limit);
    return (uint32_t)(kills - MIN(kills, limit->earlier_kills));
}
