/* Floods of tiny messages and file accesses, and I/O that one rank does for all. */
#include "analysis/findings/findings.h"

#include "analysis/tables/files.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FLOOD_CALLS = 5000 }; /* on one rank */

static uint64_t tiny_accesses(const struct file_traffic *traffic)
{
    uint64_t calls = 0;
    for (int i = 0; profile_io_size_limit(i) <= TINY_ACCESS_BYTES; i++)
        calls += traffic->sizes[i];
    return calls;
}

static char *busiest_site(const struct profile *profile, const struct frame **where)
{
    const struct site_row *found = NULL;
    for (size_t i = 0; i < profile->site_count; i++)
        if (!found || profile->sites[i].tiny_messages > found->tiny_messages)
            found = &profile->sites[i];
    if (!found)
        return xstrdup("");
    *where = &found->place;
    char *label = profile_site_label(found);
    char *text = xasprintf(", most often %s", label);
    free(label);
    return text;
}

static char *busiest_file(const struct profile *profile, bool written, const struct frame **where)
{
    const char *path = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < profile->file_count; i++) {
        const struct file_row *file = &profile->files[i];
        uint64_t calls = tiny_accesses(written ? &file->written : &file->read);
        if (calls > most) {
            most = calls;
            path = file->path;
            *where = (written ? &file->written : &file->read)->caller.line;
        }
    }
    if (!path)
        return xstrdup("");
    char *line = *where ? frame_phrase(*where) : NULL;
    char *text = xasprintf(", most often %s %s%s%s", written ? "to" : "from", path,
                           line ? " in " : "", line ? line : "");
    free(line);
    return text;
}

enum traffic_kind { MESSAGES, WRITES, READS };

static const struct flood {
    const char *kind, *what, *advice;
    size_t offset; /* of its tiny_calls in a rank_row */
    int under_bytes;
    double overhead_s; /* a call that takes longer is waiting for something else */
    enum traffic_kind of;
} floods[] = {
    {"tiny_messages", "messages", ", or run on fewer ranks",
     offsetof(struct rank_row, tiny_messages), TINY_MESSAGE_BYTES, 20e-6, MESSAGES},
    {"tiny_writes", "writes", ", through a buffer (setvbuf, in C) with no flush in between",
     offsetof(struct rank_row, tiny_writes), TINY_ACCESS_BYTES, 10e-3, WRITES},
    {"tiny_reads", "reads", "", offsetof(struct rank_row, tiny_reads), TINY_ACCESS_BYTES, 10e-3,
     READS},
};

static void find_flood(struct profile *profile, const struct flood *flood)
{
    struct rankset flooding = {0};
    uint64_t calls = 0;
    double stake_s = 0;
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        const struct tiny_calls *tiny = (const void *)((const char *)row + flood->offset);
        double time_s = fmin(tiny->time_s, (double)tiny->calls * flood->overhead_s);
        /* Fewer messages would not shorten the waits for late ranks. */
        if (flood->of == MESSAGES && profile->efficiency.method)
            time_s = fmin(time_s,
                          profile->efficiency.lost_s[FACTOR_TRANSFER] / profile->efficiency.cores);
        if (tiny->calls < FLOOD_CALLS || !profile_stake_matters(profile, time_s))
            continue;
        rankset_add(&flooding, row->rank);
        calls += tiny->calls;
        stake_s = fmax(stake_s, time_s);
    }
    if (!calls)
        return;
    const struct frame *site = NULL;
    char *ranks = rankset_phrase(&flooding);
    char *where = flood->of == MESSAGES ? busiest_site(profile, &site)
                                        : busiest_file(profile, flood->of == WRITES, &site);
    profile_add_finding(profile,
                        (struct finding){flood->kind, .ranks = flooding, site,
                                         .stake_s = fmin(stake_s, profile->working_s)},
                        "A flood of tiny %s: %" PRIu64
                        " of under %d bytes on %s%s. Each has a fixed cost, "
                        "so gather them into fewer, larger ones%s.",
                        flood->what, calls, flood->under_bytes, ranks, where, flood->advice);
    free(ranks);
    free(where);
}

void find_floods(struct profile *profile)
{
    for (size_t i = 0; i < COUNT_OF(floods); i++)
        find_flood(profile, &floods[i]);
}

void find_serial_io(struct profile *profile)
{
    const struct spread *io_s = &profile->io_s;
    const struct rank_row *busiest = profile_rank(profile, io_s->max_rank);
    double bytes = 0, other_bytes = 0;
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        if (row != busiest)
            other_bytes = fmax(other_bytes, (double)row->io_bytes);
        bytes += (double)row->io_bytes;
    }
    double stake_s = io_s->max - io_s->avg;
    if (!busiest || !profile_stake_matters(profile, stake_s) ||
        (double)busiest->io_bytes < 0.8 * bytes || (double)busiest->io_bytes < 10 * other_bytes)
        return;
    /* Reading the input and keeping a log on one rank is sound, even if the disk once stalls. */
    if (stake_s < (busiest->io_bytes >= 1 << 20 ? 0.01 : 1))
        return;

    const struct file_row *file = profile->files, *end = file + profile->file_count;
    while (file < end && file->time_s.max_rank != busiest->rank)
        file++;
    struct rankset ranks = {0};
    rankset_add(&ranks, busiest->rank);
    profile_add_finding(
        profile,
        (struct finding){"serial_io", .ranks = ranks, file < end ? file_main_line(file) : NULL,
                         .stake_s = stake_s},
        "All I/O on one rank: rank %d reads or writes %.0f%% of the data, %s in %s%s%s. "
        "Let all ranks take part, through MPI-IO, parallel HDF5 or files of their own.",
        busiest->rank, 100 * (double)busiest->io_bytes / fmax(bytes, 1),
        text_bytes((double)busiest->io_bytes).text, text_seconds(busiest->io_s).text,
        file < end ? ", mostly in " : "", file < end ? file->path : "");
}
