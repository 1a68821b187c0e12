/* What files have in common: their pattern of access, and names that differ only in numbers. */
#include "analysis/tables/files.h"

#include "common/memory.h"
#include "common/pattern.h"
#include "common/sort.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum file_pattern file_pattern_of(const struct file_row *file, const struct file_traffic *traffic)
{
    if (!traffic->runs)
        return PATTERN_UNKNOWN;
    /* Going back to a header, or to the length of a long Fortran record, is still sequential. */
    if (traffic->runs <= 4 * (file->opens ? file->opens : 1))
        return PATTERN_SEQUENTIAL;
    if (2 * traffic->strides >= traffic->runs)
        return PATTERN_STRIDED;
    return traffic->bytes / traffic->runs >= 256 << 10 ? PATTERN_SEQUENTIAL : PATTERN_SCATTERED;
}

int file_rows_by_time(const void *left, const void *right)
{
    const struct file_row *a = left, *b = right;
    int order = LARGER_FIRST(a->time_s.sum, b->time_s.sum);
    return order ? order : strcmp(a->path, b->path);
}

static void add_caller(struct file_caller *sums, const struct file_caller *more)
{
    if (more->line && (!sums->line || more->time_s > sums->time_s))
        *sums = *more;
}

static void add_traffic(struct file_traffic *sums, const struct file_traffic *more)
{
    sums->calls += more->calls;
    sums->buffered += more->buffered;
    sums->bytes += more->bytes;
    sums->time_s += more->time_s;
    sums->runs += more->runs;
    sums->strides += more->strides;
    add_caller(&sums->caller, &more->caller);
}

static void add_to_group(struct file_group *group, const struct file_row *file)
{
    struct file_row *sums = &group->sums;
    bool is_group = strchr(file->path, '*') != NULL;
    group->holds_group |= is_group;
    if (!is_group && file->time_s.count > group->most_sharers)
        group->most_sharers = file->time_s.count;
    if (!group->files++) {
        *sums = *file;
        sums->path = group->label = xstrdup(file->path);
        return;
    }
    pattern_widen(group->label, file->path);
    sums->opens += file->opens;
    sums->seeks += file->seeks;
    sums->syncs += file->syncs;
    sums->renames += file->renames;
    sums->other_s += file->other_s;
    sums->in_mpi_s += file->in_mpi_s;
    sums->independent_s += file->independent_s;
    sums->read_once += file->read_once;
    sums->read_extent += file->read_extent;
    add_traffic(&sums->read, &file->read);
    add_traffic(&sums->written, &file->written);
    add_caller(&sums->other_caller, &file->other_caller);
    sums->time_s.sum += file->time_s.sum;
    sums->time_s.count = -1; /* the files may or may not have ranks in common */
}

static void end_group(struct file_group *group)
{
    if (group->files == 1)
        return;
    double ranks = fmax(group->owners, group->most_sharers);
    group->sums.time_s.max = fmax(group->sums.time_s.max, group->sums.time_s.sum / fmax(ranks, 1));
    char *label = xasprintf("%s (%s%" PRIu64 " files)", group->label,
                            group->holds_group ? "over " : "", group->files - group->holds_group);
    free(group->label);
    group->sums.path = group->label = label;
}

struct file_group *file_groups_make(const struct profile *profile, size_t *count)
{
    struct name_index patterns = {0};
    struct pair_index owners = {0};
    uint32_t pairs = 0;
    struct file_group *groups = NULL;
    *count = 0;
    for (size_t i = 0; i < profile->file_count; i++) {
        char pattern[PATH_MAX];
        pattern_make(pattern, profile->files[i].path);
        uint32_t id = name_index_add(&patterns, pattern);
        while (*count <= id)
            (void)APPEND(groups, *count);
        add_to_group(&groups[id], &profile->files[i]);
        bool is_new =
            pair_index_add(&owners, id, (uint32_t)profile->files[i].time_s.max_rank) == pairs;
        pairs += is_new;
        groups[id].owners += is_new;
    }
    pair_index_clear(&owners);
    name_index_clear(&patterns);
    SORT(groups, *count, file_rows_by_time);
    for (size_t i = 0; i < *count; i++)
        end_group(&groups[i]);
    return groups;
}

void file_groups_free(struct file_group *groups, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(groups[i].label);
    free(groups);
}
