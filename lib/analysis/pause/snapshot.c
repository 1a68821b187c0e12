#include "analysis/pause/pause.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "rundir/live/live.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/runs/reader.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

struct taking {
    struct snapshot *snapshot;
    const struct target *target;
    struct symbols *symbols;
    struct waits *waits;
};

static struct sighting *add_sighting(struct snapshot *snapshot, int32_t rank, int32_t pid,
                                     const char *host, int32_t tid)
{
    struct sighting *sighting = APPEND(snapshot->sightings, snapshot->count);
    *sighting = (struct sighting){.rank = rank, .pid = pid, .main_thread = tid == pid};
    snprintf(sighting->host, sizeof sighting->host, "%s", host);
    return sighting;
}

/* A stack that comes from a sample begins at the line that called MPI. */
static void add_mpi_call(struct stack *stack, struct symbols *symbols, const struct view *view,
                         const struct stack_record *record)
{
    VIEW_EACH (view, activity, activity) {
        if (activity->thread != record->thread || !activity->current.call ||
            activity->current.site != record->frames[0])
            continue;
        struct frame call =
            symbols_frame(symbols, mpi_call_info(activity->current.call)->name, NULL, 0, NULL);
        call.own = false;
        stack_add_frame(stack, &call);
    }
}

static int add_recorded_rank(const struct view *view, void *context, struct error *err)
{
    (void)err;
    struct taking *taking = context;
    const struct rank_record *rank = &view->rank;
    waits_add(taking->waits, view);
    VIEW_EACH (view, stack, record) {
        if (rank->state != RANK_RUNNING || !record->count ||
            (!taking->target->all_threads && record->flags & STACK_HELPER))
            continue;
        struct stack *stack =
            &add_sighting(taking->snapshot, rank->rank, rank->pid, rank->host, record->tid)->stack;
        add_mpi_call(stack, taking->symbols, view, record);
        stack_add_record(stack, taking->symbols, view, record);
    }
    return 0;
}

static int ask_runtime(struct taking *taking, struct error *err)
{
    const char *folder = taking->target->folder;
    struct rankset unanswered = {0};
    struct run_list runs = {0};
    taking->waits = waits_create(taking->symbols);
    int status =
        live_ask_stacks(folder, &unanswered, err) < 0 || run_list_add(&runs, folder, err) < 0
            ? -1
            : run_read(&runs.runs[runs.count - 1], add_recorded_rank, taking, NULL, err);
    if (status == 0)
        hang_diagnose(&taking->snapshot->hang, taking->waits);
    if (unanswered.range_count) {
        char *ranks = rankset_phrase(&unanswered);
        warnx("no answer from %s; what is shown of them is from their last save", ranks);
        free(ranks);
    }
    waits_destroy(taking->waits);
    rankset_clear(&unanswered);
    run_list_clear(&runs);
    return status;
}

/* The fields of a `frame` line (attach/attach.h). */
enum { RANK, PID, HOST, TID, ADDRESS, BUILD_ID, PATH, FIELDS };

struct frame_line {
    char *fields[FIELDS];
    long pid, tid;
    size_t position;
};

static int compare_lines(const void *left, const void *right)
{
    const struct frame_line *a = left, *b = right;
    int order = strcmp(a->fields[HOST], b->fields[HOST]);
    if (order || a->tid != b->tid)
        return order ? order : a->tid < b->tid ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static bool split_frame_line(char *text, struct frame_line *line)
{
    for (int i = 0; i < PATH; i++)
        line->fields[i] = strsep(&text, " ");
    if (!(line->fields[PATH] = text))
        return false;
    line->pid = strtol(line->fields[PID], NULL, 10);
    line->tid = strtol(line->fields[TID], NULL, 10);
    return true;
}

static void add_frames(struct taking *taking, struct frame_line *lines, size_t count)
{
    struct sighting *sighting = NULL;
    qsort(lines, count, sizeof *lines, compare_lines);
    for (const struct frame_line *line = lines; line < lines + count; line++) {
        char *const *fields = line->fields;
        if (!sighting || line->tid != line[-1].tid ||
            strcmp(fields[HOST], line[-1].fields[HOST]) != 0)
            sighting = add_sighting(taking->snapshot, (int32_t)strtol(fields[RANK], NULL, 10),
                                    (int32_t)line->pid, fields[HOST], (int32_t)line->tid);
        struct binary *binary =
            strcmp(fields[PATH], "-") == 0
                ? NULL
                : symbols_binary(taking->symbols, fields[PATH],
                                 *fields[BUILD_ID] == '-' ? NULL : fields[BUILD_ID], 0);
        stack_add_place(&sighting->stack,
                        symbols_at(taking->symbols, binary, strtoull(fields[ADDRESS], NULL, 16)));
    }
}

/* Whatever is not a frame says why one is missing: ours, or srun's. */
static int read_answer(struct taking *taking, char *answer, struct error *err)
{
    enum { MOST_REMARKS = 5 };
    struct frame_line *lines = NULL;
    const char *remarks[MOST_REMARKS];
    size_t count = 0, remark_count = 0;
    for (char *text; (text = text_next_line(&answer));) {
        struct frame_line line = {.position = count};
        if (text_starts_with(text, "frame ") && split_frame_line(strchr(text, ' ') + 1, &line))
            *APPEND(lines, count) = line;
        else if (remark_count < MOST_REMARKS)
            remarks[remark_count++] =
                text_starts_with(text, "refused ") ? strchr(text, ' ') + 1 : text;
    }
    if (!lines)
        return error_set(err, "%s",
                         remark_count ? remarks[0] : "the job has no ranks running at the moment");
    for (size_t i = 0; i < remark_count; i++)
        warnx("%s", remarks[i]);
    add_frames(taking, lines, count);
    free(lines);
    return 0;
}

static int attach(struct taking *taking, struct error *err)
{
    enum { PATIENCE_S = 120 };
    const struct target *target = taking->target;
    char *self = layout_find("bin/pause-ranks", err), *pids = rankset_text(&target->pids, 0);
    char *nodes = xasprintf("%d", target->job_nodes), *answer = NULL;
    struct words command = {0};
    if (target->job)
        words_append(&command, "srun", "--jobid", target->job, "--overlap", "--nodes", nodes,
                     "--ntasks", nodes, "--ntasks-per-node=1", "--cpu-bind=none", "--mpi=none",
                     "--input=none", "--quiet", self, "--raw", "--job", target->job, NULL);
    else
        words_append(&command, self, "--raw", pids, NULL);
    if (self && !(answer = process_output(command.items, PATIENCE_S)))
        error_set(err, "%s did not start, or gave no answer in %d s", command.items[0], PATIENCE_S);
    int status = answer ? read_answer(taking, answer, err) : -1;
    free(answer);
    words_clear(&command);
    free(nodes);
    free(pids);
    free(self);
    return status;
}

static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank
           : a->pid != b->pid ? a->pid - b->pid
                              : b->main_thread - a->main_thread;
}

static void label_and_sort(struct snapshot *snapshot)
{
    struct sighting *sightings = snapshot->sightings;
    qsort(sightings, snapshot->count, sizeof *sightings, compare_sightings);
    for (size_t i = 0; i < snapshot->count; i++)
        snapshot->by_pid |=
            sightings[i].rank < 0 || (i && sightings[i].rank == sightings[i - 1].rank &&
                                      sightings[i].pid != sightings[i - 1].pid);
    for (size_t i = 0; snapshot->by_pid && i < snapshot->count; i++)
        sightings[i].rank = sightings[i].pid;
    if (snapshot->by_pid)
        qsort(sightings, snapshot->count, sizeof *sightings, compare_sightings);
}

static void keep_wanted(struct snapshot *snapshot, const struct target *target)
{
    size_t kept = 0;
    for (struct sighting *sighting = snapshot->sightings;
         sighting < snapshot->sightings + snapshot->count; sighting++) {
        bool busy = sighting->main_thread || target->all_threads || stack_where(&sighting->stack);
        if (busy && (!target->only.range_count || rankset_has(&target->only, sighting->rank)))
            snapshot->sightings[kept++] = *sighting;
        else
            stack_clear(&sighting->stack);
    }
    snapshot->count = kept;
}

int snapshot_take(struct snapshot *snapshot, const struct target *target, struct symbols *symbols,
                  struct error *err)
{
    struct taking taking = {snapshot, target, symbols, NULL};
    *snapshot = (struct snapshot){0};
    int status = target->folder ? ask_runtime(&taking, err) : attach(&taking, err);
    keep_wanted(snapshot, target);
    if (status == 0 && !snapshot->count)
        status = error_set(err, "none of %s ranks gave a stack",
                           target->only.range_count ? "the chosen" : "the");
    if (status == 0)
        label_and_sort(snapshot);
    else
        snapshot_clear(snapshot);
    return status;
}

void snapshot_clear(struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++)
        stack_clear(&snapshot->sightings[i].stack);
    free(snapshot->sightings);
    hang_clear(&snapshot->hang);
    *snapshot = (struct snapshot){0};
}

char *snapshot_phrase(const struct snapshot *snapshot, const struct rankset *ranks)
{
    if (!snapshot->by_pid)
        return rankset_phrase(ranks);
    char *list = rankset_text(ranks, 0),
         *phrase = xasprintf("pid%s %s", rankset_size(ranks) == 1 ? "" : "s", list);
    free(list);
    return phrase;
}

void snapshot_group(const struct snapshot *snapshot, struct stack_groups *groups)
{
    for (const struct sighting *sighting = snapshot->sightings;
         sighting < snapshot->sightings + snapshot->count; sighting++) {
        struct stack copy = {.cut = sighting->stack.cut};
        for (size_t i = 0; i < sighting->stack.count; i++)
            stack_add_frame(&copy, &sighting->stack.frames[i].frame);
        struct stack_group *group =
            stack_groups_add(groups, snapshot->by_pid ? -1 : sighting->rank, ROLE_BYSTANDER, &copy);
        if (snapshot->by_pid && (!group->heading || sighting->main_thread)) {
            char *pids = xasprintf("%s %d", group->heading ? group->heading : "pid", sighting->pid);
            free(group->heading);
            group->heading = pids;
        }
        group->first_unix_ns++; /* Groups are sorted by this, so the rarest come first. */
    }
    stack_groups_sort(groups);
    for (size_t i = 0; i < groups->count; i++)
        groups->items[i]->first_unix_ns = 0;
}
