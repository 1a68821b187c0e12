#include "analysis/pause/pause.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "launch/slurm/enter.h"
#include "rundir/live/live.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/runs/reader.h"

#include <stdlib.h>
#include <string.h>

struct taking {
    struct snapshot *snapshot;
    const struct target *target;
    struct symbols *symbols;
    struct waits *waits;
};

static struct paused_thread *add_thread(struct snapshot *snapshot, int32_t rank, int32_t pid,
                                        const char *host, int32_t tid)
{
    struct paused_thread *thread = APPEND(snapshot->threads, snapshot->count);
    *thread = (struct paused_thread){.rank = rank, .pid = pid, .main_thread = tid == pid};
    snprintf(thread->host, sizeof thread->host, "%s", host);
    return thread;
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
            &add_thread(taking->snapshot, rank->rank, rank->pid, rank->host, record->tid)->stack;
        add_mpi_call(stack, taking->symbols, view, record);
        stack_add_record(stack, taking->symbols, view, record);
    }
    return 0;
}

static int ask_runtime(struct taking *taking, struct error *err)
{
    const char *folder = taking->target->folder;
    struct run_list runs = {0};
    taking->waits = waits_create(taking->symbols);
    int status = live_ask_stacks(folder, &taking->snapshot->unanswered, err) < 0 ||
                         run_list_add(&runs, folder, err) < 0
                     ? -1
                     : run_read(&runs.runs[runs.count - 1], add_recorded_rank, taking, NULL, err);
    if (status == 0)
        hang_diagnose(&taking->snapshot->hang, taking->waits);
    waits_destroy(taking->waits);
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
    struct paused_thread *thread = NULL;
    qsort(lines, count, sizeof *lines, compare_lines);
    for (const struct frame_line *line = lines; line < lines + count; line++) {
        char *const *fields = line->fields;
        if (!thread || line->tid != line[-1].tid ||
            strcmp(fields[HOST], line[-1].fields[HOST]) != 0)
            thread = add_thread(taking->snapshot, (int32_t)strtol(fields[RANK], NULL, 10),
                                (int32_t)line->pid, fields[HOST], (int32_t)line->tid);
        if (*fields[BUILD_ID] == '=') {
            const char *function = fields[BUILD_ID] + 1;
            stack_add_place(&thread->stack,
                            symbols_python(taking->symbols, *function ? function : fields[PATH],
                                           *function ? fields[PATH] : "",
                                           (int)strtol(fields[ADDRESS], NULL, 16),
                                           clock_ns(CLOCK_REALTIME)));
            continue;
        }
        struct binary *binary =
            strcmp(fields[PATH], "-") == 0
                ? NULL
                : symbols_binary(taking->symbols, fields[PATH],
                                 *fields[BUILD_ID] == '-' ? NULL : fields[BUILD_ID], 0);
        stack_add_place(&thread->stack,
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
        words_add(&taking->snapshot->refusals, "%s", remarks[i]);
    add_frames(taking, lines, count);
    free(lines);
    return 0;
}

static int attach(struct taking *taking, struct error *err)
{
    enum { TIMEOUT_S = 120 };
    const struct target *target = taking->target;
    char *self = layout_find("bin/pause-ranks", err), *pids = rankset_text(&target->pids, 0);
    char *answer = NULL;
    struct words command = {0};
    if (self && target->job) {
        slurm_enter_job(&command,
                        (struct slurm_entry){.job = target->job, .nodes = target->job_nodes});
        words_append(&command, self, "--raw", "--job", NULL);
        words_add(&command, "%lld", (long long)target->job);
    } else if (self) {
        words_append(&command, self, "--raw", pids, NULL);
    }
    if (self && !(answer = process_output(command.items, TIMEOUT_S)))
        error_set(err, "%s did not start, or gave no answer in %d s", command.items[0], TIMEOUT_S);
    int status = answer ? read_answer(taking, answer, err) : -1;
    free(answer);
    words_clear(&command);
    free(pids);
    free(self);
    return status;
}

static int compare_threads(const void *left, const void *right)
{
    const struct paused_thread *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank
           : a->pid != b->pid ? a->pid - b->pid
                              : b->main_thread - a->main_thread;
}

static void label_and_sort(struct snapshot *snapshot)
{
    struct paused_thread *threads = snapshot->threads;
    qsort(threads, snapshot->count, sizeof *threads, compare_threads);
    for (size_t i = 0; i < snapshot->count; i++)
        snapshot->by_pid |= threads[i].rank < 0 || (i && threads[i].rank == threads[i - 1].rank &&
                                                    threads[i].pid != threads[i - 1].pid);
    for (size_t i = 0; snapshot->by_pid && i < snapshot->count; i++)
        threads[i].rank = threads[i].pid;
    if (snapshot->by_pid)
        qsort(threads, snapshot->count, sizeof *threads, compare_threads);
}

static void keep_wanted(struct snapshot *snapshot, const struct target *target)
{
    size_t kept = 0;
    for (struct paused_thread *thread = snapshot->threads;
         thread < snapshot->threads + snapshot->count; thread++) {
        bool busy = thread->main_thread || target->all_threads || stack_where(&thread->stack);
        if (busy && (!target->only.range_count || rankset_has(&target->only, thread->rank)))
            snapshot->threads[kept++] = *thread;
        else
            stack_clear(&thread->stack);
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
        status = error_set(err, "no stack could be read from %s ranks",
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
        stack_clear(&snapshot->threads[i].stack);
    free(snapshot->threads);
    hang_clear(&snapshot->hang);
    rankset_clear(&snapshot->unanswered);
    words_clear(&snapshot->refusals);
    *snapshot = (struct snapshot){0};
}

void snapshot_group(const struct snapshot *snapshot, struct stack_groups *groups)
{
    for (const struct paused_thread *thread = snapshot->threads;
         thread < snapshot->threads + snapshot->count; thread++) {
        struct stack copy = {.cut = thread->stack.cut};
        for (size_t i = 0; i < thread->stack.count; i++)
            stack_add_frame(&copy, &thread->stack.frames[i].frame);
        struct stack_group *group =
            stack_groups_add(groups, snapshot->by_pid ? -1 : thread->rank, ROLE_BYSTANDER, &copy);
        if (snapshot->by_pid && (!group->heading || thread->main_thread)) {
            char *pids = xasprintf("%s %d", group->heading ? group->heading : "pid", thread->pid);
            free(group->heading);
            group->heading = pids;
        }
        group->first_unix_ns++; /* Groups are sorted by this, so the rarest come first. */
    }
    stack_groups_sort(groups);
    for (size_t i = 0; i < groups->count; i++)
        groups->items[i]->first_unix_ns = 0;
}
