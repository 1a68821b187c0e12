#include "analysis/pause/pause.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "launch/slurm/enter.h"
#include "launch/slurm/messages.h"
#include "rundir/live/live.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* gdb takes about a second a process, with that process stopped. */
enum { MOST_PLACES = 6, MOST_FRAMES = 3, TIMEOUT_S = 120 };

struct spot {
    const struct paused_thread *example;
    const struct frame *where;
    size_t ranks;
};

/* The Slurm job to reach other nodes through, or 0. */
static int64_t find_job(const struct target *target)
{
    if (target->job || !target->folder)
        return target->job;
    struct heartbeats beats = {0};
    struct error ignored;
    heartbeats_read(&beats, target->folder, &ignored);
    int64_t job = beats.count && beats.nodes[0]->slurm_job > 0 ? beats.nodes[0]->slurm_job : 0;
    heartbeats_clear(&beats);
    return job;
}

static bool has_python(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].frame.python)
            return true;
    return false;
}

/* NULL if the node cannot be reached, or gdb cannot be run. */
static char *run_gdb(const struct paused_thread *thread, int64_t job)
{
    char here[sizeof thread->host] = "";
    gethostname(here, sizeof here - 1);
    bool remote = strcmp(here, thread->host) != 0;
    if (remote && !job)
        return NULL;
    char *pid = xasprintf("%d", thread->pid),
         *node = xstrndup(thread->host, strcspn(thread->host, "."));
    struct words command = {0};
    if (remote)
        slurm_enter_job(&command, (struct slurm_entry){.job = job, .host = node});
    struct error ignored;
    char *reader = layout_find("bin/debug-ranks", &ignored);
    words_append(&command, "env", "DEBUGINFOD_URLS=", NULL);
    words_add(&command, "RANKWISE_READER=%s", reader ? reader : "true");
    words_append(&command, "gdb", "-nx", "-batch", "-iex", "set print elements 24", "-p", pid,
                 "-ex", "bt full 64", NULL);
    if (has_python(&thread->stack))
        words_append(&command, "-ex", "pipe thread | \"$RANKWISE_READER\" --print-python", NULL);
    free(reader);
    char *answer = process_output(command.items, TIMEOUT_S);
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

/* gdb indents a frame's locals under its "#N" line. */
static void take_own_frames(struct rank_locals *locals, char *answer)
{
    int frames = 0;
    bool taking = false;
    for (char *line; (line = text_next_line(&answer));) {
        if (*line != ' ')
            taking = *line == '#' && is_own_frame(line, &locals->thread->stack) &&
                     frames++ < MOST_FRAMES;
        if (taking)
            words_add(&locals->lines, "%s", line);
        else if (!locals->error && (strstr(line, "ptrace:") || text_starts_with(line, "env:") ||
                                    slurm_line_is_srun_error(line)))
            locals->error = xstrdup(line);
    }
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
    for (const struct paused_thread *thread = snapshot->threads;
         thread < snapshot->threads + snapshot->count; thread++) {
        const struct frame *where = stack_where(&thread->stack);
        if (!where || !thread->main_thread)
            continue;
        size_t i = 0;
        while (i < count &&
               (spots[i].where->function != where->function || spots[i].where->line != where->line))
            i++;
        if (i == count)
            spots[count++] = (struct spot){thread, where, 0};
        spots[i].ranks++;
    }
    qsort(spots, count, sizeof *spots, compare_rarity);
    *result = spots;
    return count;
}

size_t snapshot_locals(struct rank_locals **locals, const struct snapshot *snapshot,
                       const struct target *target)
{
    struct spot *spots;
    size_t found = find_spots(snapshot, &spots), count = 0;
    int64_t job = find_job(target);
    for (*locals = NULL; count < found && count < MOST_PLACES;) {
        const struct paused_thread *example = spots[count].example;
        struct rank_locals *item = APPEND(*locals, count);
        char *answer = run_gdb(example, job);
        *item = (struct rank_locals){.thread = example, .unreachable = !answer};
        if (answer)
            take_own_frames(item, answer);
        free(answer);
    }
    free(spots);
    return count;
}

void locals_free(struct rank_locals *locals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        words_clear(&locals[i].lines);
        free(locals[i].error);
    }
    free(locals);
}
