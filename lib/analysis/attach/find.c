/* Which of this node's processes are the ranks. */
#include "analysis/attach/attach.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/sort.h"
#include "launch/placement/placement.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct candidate {
    struct process process;
    bool has_mpi;
};

/* PID's rank by the launcher's variables; -1 if it has none, or JOB is above 0 and is not its own.
 */
static int32_t rank_of(int32_t pid, int64_t job)
{
    struct placement placement;
    bool wanted = launcher_placement_of(pid, &placement) && placement.launched &&
                  (!job || placement.job == job);
    return wanted ? placement.rank : -1;
}

static bool has_mpi(int32_t pid)
{
    char *maps = process_read(pid, "maps", NULL);
    bool found = maps && strstr(maps, "/libmpi");
    free(maps);
    return found;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->has_mpi != b->has_mpi)
        return b->has_mpi - a->has_mpi;
    if (a->process.rank != b->process.rank)
        return a->process.rank - b->process.rank;
    /* Of a rank and its forks, the rank; of a wrapper script and its program, the program. */
    return a->has_mpi ? a->process.pid - b->process.pid : b->process.pid - a->process.pid;
}

/* Wrapper scripts and the launcher's daemons have a rank's variables too, but not MPI itself. */
static size_t add_ranks(struct processes *found, int32_t ancestor, int64_t job)
{
    struct candidate *candidates = NULL;
    size_t count = 0, before = found->count;
    pid_t *all = process_list();
    for (size_t i = 0; all[i]; i++) {
        int32_t pid = all[i], rank;
        if (pid != getpid() && (job || pid == ancestor || process_descends_from(pid, ancestor)) &&
            (rank = rank_of(pid, job)) >= 0)
            *APPEND(candidates, count) = (struct candidate){{pid, rank}, has_mpi(pid)};
    }
    free(all);
    SORT(candidates, count, compare_candidates);
    for (size_t i = 0; i < count && candidates[i].has_mpi == candidates[0].has_mpi; i++)
        if (i == 0 || candidates[i].process.rank != candidates[i - 1].process.rank)
            *APPEND(found->items, found->count) = candidates[i].process;
    free(candidates);
    return found->count - before;
}

void processes_add_pid(struct processes *found, int32_t pid)
{
    int32_t rank = rank_of(pid, 0);
    if ((rank >= 0 && has_mpi(pid)) || add_ranks(found, pid, 0) == 0)
        *APPEND(found->items, found->count) = (struct process){pid, rank};
}

void processes_add_job(struct processes *found, int64_t job)
{
    add_ranks(found, 0, job);
}
