#include "launch/supervisor/recordings.h"

#include "common/process.h"
#include "common/sigsafe/safe_text.h"
#include "launch/placement/placement.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int recordings_begin(struct recordings *recordings, const struct placement *placement,
                     char *const *program)
{
    int fd;
    struct segment *segment = segment_create(&fd);
    if (!segment)
        return -1;
    char bytes[1024];
    struct safe_text command = safe_text_on(bytes, sizeof bytes);
    for (char *const *word = program; *word; word++)
        safe_join(&command, word == program ? "" : " ", *word, NULL);
    segment->rank.command = segment_add_text(segment, command.bytes);
    segment->rank.rank = placement->rank;
    segment->rank.ranks = placement->ranks;
    segment->rank.flags = RANK_SUPERVISED;
    *recordings = (struct recordings){
        .all = {{.segment = segment, .fd = fd}}, .count = 1, .launcher_key = placement->key};
    return 0;
}

void recordings_stand_in_for(struct recordings *recordings, int32_t pid)
{
    struct rank_record *record = &recordings->all[0].segment->rank;
    recordings->program = pid;
    if (!(record->flags & RANK_RECORDED))
        record->pid = pid;
}

static bool has_started_mpi(const struct segment *segment)
{
    return segment->rank.flags & RANK_MPI_STARTED;
}

static bool is_alive(const struct segment *segment)
{
    return segment->rank.state == RANK_RUNNING && process_state(segment->rank.pid);
}

static int merit(const struct segment *segment)
{
    if (has_started_mpi(segment))
        return 4;
    if (segment_count(segment, TABLE_activity)) /* It is in MPI_Init. */
        return 3;
    if (segment_count(segment, TABLE_zone))
        return 2;
    return segment->rank.flags & RANK_RECORDED ? 1 : 0;
}

static bool has_failed(const struct segment *segment)
{
    return segment->rank.state != RANK_RUNNING && segment->rank.status;
}

/* A script may try a program again, and the last try is the one that counts. Of the ranks of a
 * launch that it makes, one that failed by itself says most. */
static bool supersedes(const struct recording *later, const struct recording *earlier)
{
    const struct rank_record *one = &later->segment->rank, *other = &earlier->segment->rank;
    if (!has_started_mpi(later->segment))
        return false;
    if (later->inner_launch != earlier->inner_launch)
        return later->inner_launch;
    if (later->inner_launch)
        return has_failed(later->segment) &&
               (!has_failed(earlier->segment) || one->end.monotonic_ns < other->end.monotonic_ns);
    return has_failed(earlier->segment) && one->start.monotonic_ns > other->end.monotonic_ns;
}

/* Otherwise, among equals, the first: those after it are its helpers. */
const struct recording *recordings_rank(const struct recordings *recordings)
{
    const struct recording *best = recordings->all;
    for (uint32_t i = 0; i < recordings->count; i++)
        segment_check(recordings->all[i].segment);
    for (uint32_t i = 1; i < recordings->count; i++)
        if (merit(recordings->all[i].segment) > merit(best->segment) ||
            supersedes(&recordings->all[i], best))
            best = &recordings->all[i];
    return best;
}

bool recordings_in_doubt(const struct recordings *recordings)
{
    const struct recording *rank = recordings_rank(recordings);
    for (uint32_t i = 0; i < recordings->count && !has_started_mpi(rank->segment); i++)
        if (&recordings->all[i] != rank && is_alive(recordings->all[i].segment))
            return true;
    return false;
}

static void drop(struct recordings *recordings, uint32_t index)
{
    struct recording *gone = &recordings->all[index];
    segment_close(gone->segment);
    close(gone->fd);
    memmove(gone, gone + 1, (--recordings->count - index) * sizeof *gone);
}

/* The stand-in, a process that has ended, and one that has since run another program in its place
 * give way to NEWEST, unless they have something to show. */
static bool gives_way(const struct segment *old, const struct segment *newest)
{
    return merit(old) == 0 ||
           (merit(old) == 1 && (old->rank.pid == newest->rank.pid || !is_alive(old)));
}

int recordings_add(struct recordings *recordings, int fd)
{
    struct segment *segment = segment_open(fd);
    if (!segment) {
        close(fd);
        return -1;
    }
    for (uint32_t i = recordings->count; i-- > 0;)
        if (gives_way(recordings->all[i].segment, segment))
            drop(recordings, i);
    if (recordings->count == MOST_RECORDINGS) {
        bool last_is_rank = recordings_rank(recordings) == &recordings->all[MOST_RECORDINGS - 1];
        drop(recordings, MOST_RECORDINGS - 1 - last_is_rank);
    }
    struct placement its;
    bool is_inner = segment->rank.pid != recordings->program &&
                    launcher_placement_of(segment->rank.pid, &its) && its.launched &&
                    its.key != recordings->launcher_key;
    recordings->all[recordings->count++] =
        (struct recording){segment, fd, ++recordings->added, is_inner ? its.key : 0};
    return 0;
}
