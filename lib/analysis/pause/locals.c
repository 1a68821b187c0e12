#include "analysis/pause/pause.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "rundir/live/live.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* gdb takes about a second a process, with that process stopped. */
enum { MOST_PLACES = 6, MOST_FRAMES = 3, PATIENCE_S = 120 };

struct spot {
    const struct sighting *example;
    const struct frame *where;
    size_t ranks;
};

/* The Slurm job to reach other nodes through, or NULL. The caller frees it. */
static char *find_job(const struct target *target)
{
    if (target->job || !target->folder)
        return target->job ? xstrdup(target->job) : NULL;
    struct heartbeats beats = {0};
    struct error ignored;
    heartbeats_read(&beats, target->folder, &ignored);
    char *job = beats.count && beats.nodes[0]->slurm_job >= 0
                    ? xasprintf("%lld", (long long)beats.nodes[0]->slurm_job)
                    : NULL;
    heartbeats_clear(&beats);
    return job;
}

/* NULL if the node cannot be reached, or gdb cannot be run. */
static char *run_gdb(const struct sighting *sighting, char *job)
{
    char here[sizeof sighting->host] = "";
    gethostname(here, sizeof here - 1);
    bool remote = strcmp(here, sighting->host) != 0;
    if (remote && !job)
        return NULL;
    char *pid = xasprintf("%d", sighting->pid),
         *node = xstrndup(sighting->host, strcspn(sighting->host, "."));
    struct words command = {0};
    if (remote)
        words_append(&command, "srun", "--jobid", job, "--overlap", "--nodes=1", "--ntasks=1",
                     "--nodelist", node, "--cpu-bind=none", "--mpi=none", "--input=none", "--quiet",
                     NULL);
    words_append(&command, "env", "DEBUGINFOD_URLS=", "gdb", "-nx", "-batch", "-iex",
                 "set print elements 24", "-p", pid, "-ex", "bt full 64", NULL);
    char *answer = process_output(command.items, PATIENCE_S);
    words_clear(&command);
    free(node);
    free(pid);
    return answer;
}

static bool is_own_frame(const char *heading, const struct stack *stack)
{
    const char *at = strrchr(heading, '/') ? strrchr(heading, '/') : strrchr(heading, ' ');
    for (size_t i = 0; at && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i].frame;
        if (frame->own && frame->file && text_starts_with(at + 1, basename(frame->file)))
            return true;
    }
    return false;
}

/* gdb indents a frame's locals under its "#N" line. Returns whether there were any such frames. */
static bool print_own_frames(FILE *out, char *answer, const struct stack *stack,
                             const char **complaint)
{
    int frames = 0;
    bool printing = false;
    for (char *line; (line = text_next_line(&answer));) {
        if (*line != ' ')
            printing = *line == '#' && is_own_frame(line, stack) && frames++ < MOST_FRAMES;
        if (printing)
            fprintf(out, "  %s\n", line);
        else if (strstr(line, "ptrace:") || text_starts_with(line, "env:") ||
                 text_starts_with(line, "srun: error"))
            *complaint = *complaint ? *complaint : line;
    }
    return frames;
}

static int compare_rarity(const void *left, const void *right)
{
    const struct spot *a = left, *b = right;
    return a->ranks != b->ranks ? (a->ranks < b->ranks ? -1 : 1)
                                : a->example->rank - b->example->rank;
}

static size_t find_spots(const struct snapshot *snapshot, struct spot **result)
{
    struct spot *spots = xcalloc(snapshot->count, sizeof *spots);
    size_t count = 0;
    for (const struct sighting *sighting = snapshot->sightings;
         sighting < snapshot->sightings + snapshot->count; sighting++) {
        const struct frame *where = stack_where(&sighting->stack);
        if (!where || !sighting->main_thread)
            continue;
        size_t i = 0;
        while (i < count &&
               (spots[i].where->function != where->function || spots[i].where->line != where->line))
            i++;
        if (i == count)
            spots[count++] = (struct spot){sighting, where, 0};
        spots[i].ranks++;
    }
    qsort(spots, count, sizeof *spots, compare_rarity);
    *result = spots;
    return count;
}

void snapshot_print_locals(FILE *out, const struct snapshot *snapshot, const struct target *target)
{
    struct spot *spots;
    size_t count = find_spots(snapshot, &spots);
    char *job = find_job(target);
    for (size_t i = 0; i < count && i < MOST_PLACES; i++) {
        const struct sighting *example = spots[i].example;
        const char *noun = snapshot->by_pid ? "pid" : "rank", *complaint = NULL;
        char *answer = run_gdb(example, job);
        fprintf(out, "\nLocals of %s %d:\n", noun, example->rank);
        if (!answer)
            warnx("no locals of %s %d: run this on its node, %s", noun, example->rank,
                  example->host);
        else if (!print_own_frames(out, answer, &example->stack, &complaint))
            warnx("no locals of %s %d: %s", noun, example->rank,
                  complaint ? complaint : "its code was built without -g");
        free(answer);
    }
    free(job);
    free(spots);
}
