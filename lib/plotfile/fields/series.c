#include "plotfile/fields/series.h"

#include "common/file.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* strverscmp would put plt000100 before plt00020. */
static int compare_paths(const void *a, const void *b)
{
    const char *left = *(char *const *)a, *right = *(char *const *)b;
    while (*left && *right) {
        size_t length = 1;
        if (isdigit((unsigned char)*left) && isdigit((unsigned char)*right)) {
            left += strspn(left, "0");
            right += strspn(right, "0");
            length = strspn(left, "0123456789");
            size_t other = strspn(right, "0123456789");
            if (length != other)
                return length < other ? -1 : 1;
        }
        int order = memcmp(left, right, length);
        if (order)
            return order;
        left += length;
        right += length;
    }
    return strcmp(left, right);
}

static bool holds(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* Without a Header too, so that a plotfile cut short by a crash is reported and not passed over. */
static bool is_plotfile(const char *path)
{
    return holds(path, "Header") || holds(path, "Level_0");
}

static void add_children(struct series *series, const char *folder)
{
    struct words names = {0};
    file_list(&names, folder, "[!.]*");
    for (size_t i = 0; i < names.count; i++) {
        char *path = xasprintf("%s/%s", folder, names.items[i]);
        if (strncmp(names.items[i], "chk", 3) != 0 && is_plotfile(path))
            *APPEND(series->paths, series->count) = path;
        else
            free(path);
    }
    words_clear(&names);
}

static bool is_old(const char *path)
{
    return strstr(basename(path), ".old.");
}

static void drop_old(struct series *series)
{
    size_t old_count = 0, kept = 0;
    for (size_t i = 0; i < series->count; i++)
        old_count += is_old(series->paths[i]);
    if (old_count == series->count)
        return;
    for (size_t i = 0; i < series->count; i++)
        if (is_old(series->paths[i]))
            free(series->paths[i]);
        else
            series->paths[kept++] = series->paths[i];
    series->count = kept;
    series->old_count = old_count;
}

struct series series_gather(char *const *arguments, size_t count)
{
    struct series series = {.is_series = count > 1};
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(arguments[i]), before = series.count;
        while (length > 1 && arguments[i][length - 1] == '/')
            length--;
        char *path = xstrndup(arguments[i], length);
        if (!is_plotfile(path))
            add_children(&series, path);
        if (series.count > before) {
            series.is_series = true;
            free(path);
        } else {
            *APPEND(series.paths, series.count) = path;
        }
    }
    drop_old(&series);
    SORT(series.paths, series.count, compare_paths);
    return series;
}

void series_free(struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        free(series->paths[i]);
    free(series->paths);
    *series = (struct series){0};
}
