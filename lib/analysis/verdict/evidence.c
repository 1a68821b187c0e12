#include "analysis/verdict/evidence.h"

#include "analysis/logs/gdb_log.h"
#include "analysis/merge/merge.h"
#include "analysis/verdict/order.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "rundir/live/live.h"
#include "rundir/runs/reader.h"
#include "rundir/status/status.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void add_gap(struct evidence *evidence, enum gap_kind kind, const struct error *err)
{
    *APPEND(evidence->gaps, evidence->gap_count) = (struct gap){kind, xstrdup(err->text)};
}

static int read_launcher_status(const char *folder)
{
    struct error ignored;
    int64_t status;
    char *path = xasprintf("%s/" RUNFILE_EXIT_STATUS, folder),
         *text = file_read(path, 64, NULL, &ignored);
    bool known = text && text_to_integer(text_trim(text), &status) && status >= 0 && status < 256;
    free(text);
    free(path);
    return known ? (int)status : -1;
}

/* A live run is asked for fresh stacks, since its last save may be minutes old. */
static bool refresh_if_live(struct evidence *evidence)
{
    struct heartbeats beats = {0};
    struct error err;
    bool is_live =
        heartbeats_read(&beats, evidence->folder, &err) == 0 && heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    if (is_live && live_ask_stacks(evidence->folder, NULL, &err) < 0)
        add_gap(evidence, GAP_STALE, &err);
    return is_live;
}

static int visit_rank(const struct view *view, void *context, struct error *err)
{
    struct evidence *evidence = context;
    (void)err;
    endings_add(&evidence->endings, view);
    waits_add(evidence->waits, view);
    gpu_evidence_add(&evidence->gpu, evidence->symbols, view);
    python_evidence_add(&evidence->python, evidence->symbols, view);
    return 0;
}

static int visit_nothing(const struct view *view, void *context, struct error *err)
{
    (void)view, (void)context, (void)err;
    return 0;
}

static void forget_ranks(struct evidence *evidence)
{
    endings_clear(&evidence->endings);
    waits_destroy(evidence->waits);
    gpu_evidence_clear(&evidence->gpu);
    python_evidence_clear(&evidence->python);
    evidence->endings.symbols = evidence->symbols;
    evidence->waits = waits_create(evidence->symbols);
}

static bool merge_run(struct evidence *evidence, const struct run_files *run, struct error *err)
{
    const struct merge_options options = {
        .symbols = evidence->symbols, .also_visit = visit_rank, .also_context = evidence};
    evidence->profile = profile_merge(run, &options, err);
    if (!evidence->profile)
        forget_ranks(evidence);
    return evidence->profile;
}

/* One damaged file must not cost the verdict on all the others. */
static void list_sound_profiles(struct evidence *evidence, struct run_list *list)
{
    enum { MOST_NAMED = 3 };
    struct words names = {0};
    size_t damaged = 0;
    file_list(&names, evidence->folder, "[!.]*" RUNFILE_PROFILE);
    for (size_t i = 0; i < names.count; i++) {
        struct error err;
        char *path = xasprintf("%s/%s", evidence->folder, names.items[i]);
        struct run_files alone = {.name = basename(path), .paths = &path, .path_count = 1};
        if ((run_read(&alone, visit_nothing, NULL, NULL, &err) < 0 ||
             run_list_add(list, path, &err) < 0) &&
            damaged++ < MOST_NAMED)
            add_gap(evidence, GAP_LEFT_OUT, &err);
        free(path);
    }
    words_clear(&names);
}

static void read_profiles(struct evidence *evidence)
{
    struct run_list list = {0};
    struct error err;
    int listed = run_list_add(&list, evidence->folder, &err);
    if ((listed < 0 && errno != ENOENT) ||
        (listed == 0 && !merge_run(evidence, &list.runs[list.count - 1], &err))) {
        run_list_clear(&list);
        list_sound_profiles(evidence, &list);
        if (list.count && !merge_run(evidence, &list.runs[list.count - 1], &err))
            add_gap(evidence, GAP_OTHER, &err);
    }
    run_list_clear(&list);
    if (!evidence->profile)
        return;
    evidence->ranks = evidence->profile->ranks;
    evidence->missing = evidence->profile->missing;
}

/* Slurm's own messages are in job.log, which has all that output.log has. */
static void read_log(struct evidence *evidence)
{
    static const char *const names[] = {RUNFILE_LOG, RUNFILE_OUTPUT, "stderr.txt"};
    for (size_t i = 0; i < COUNT_OF(names) && !evidence->log_name; i++) {
        char *path = xasprintf("%s/%s", evidence->folder, names[i]);
        if (job_log_read(&evidence->log, path, evidence->endings.program))
            evidence->log_name = names[i];
        free(path);
    }
}

/* Then only the log can have its stack: the runtime cannot be loaded into a static program. */
static bool failed_unrecorded(const struct endings *endings)
{
    for (size_t i = 0; i < endings->count; i++)
        if (!ending_is_clean(&endings->items[i]) && !endings->items[i].stack)
            return true;
    return endings->count == 0;
}

static void read_backtraces(struct evidence *evidence)
{
    struct error err;
    struct backtraces *all = &evidence->backtraces;
    all->symbols = evidence->symbols;
    all->program = evidence->endings.program;
    bool with_logs = !evidence->is_live && failed_unrecorded(&evidence->endings);
    if (backtraces_read_folder(all, evidence->folder, with_logs, &err) < 0)
        add_gap(evidence, GAP_OTHER, &err);
    backtraces_finish(all);
    for (size_t i = 0; i < all->count && !evidence->ranks; i++)
        evidence->ranks = all->items[i].ranks;
}

static void list_tool_logs(struct evidence *evidence)
{
    struct words names = {0};
    file_list(&names, evidence->folder, "[0-9]*.log");
    for (size_t i = 0; i < names.count; i++) {
        char *suffix;
        long rank = strtol(names.items[i], &suffix, 10);
        if (rank < RANK_LIMIT && strcmp(suffix, RUNFILE_GDB_LOG) == 0)
            rankset_add(&evidence->debugged, (int32_t)rank);
        else if (rank < RANK_LIMIT && strcmp(suffix, RUNFILE_MEMCHECK_LOG) == 0)
            rankset_add(&evidence->checked, (int32_t)rank);
    }
    words_clear(&names);
}

char *evidence_read_log(struct evidence *evidence, int32_t rank, const char *ending)
{
    enum { LARGEST_LOG = 256 << 20 };
    struct error err;
    char *path = xasprintf("%s/%d%s", evidence->folder, rank, ending);
    char *text = file_read(path, LARGEST_LOG, NULL, &err);
    if (!text)
        add_gap(evidence, GAP_LEFT_OUT, &err);
    free(path);
    return text;
}

/* Give ranks that have no stack of their own the one that gdb saw. */
static void borrow_gdb_stacks(struct evidence *evidence)
{
    struct endings *endings = &evidence->endings;
    EACH_ENDING (endings, end) {
        /* At a fault, gdb's stack is better than the last sample. */
        bool has_better = end->backtrace || (end->stack && !end->trapped_unix_ns);
        if (ending_is_clean(end) || has_better || !rankset_has(&evidence->debugged, end->rank))
            continue;
        struct gdb_report report = {0};
        char *text = evidence_read_log(evidence, end->rank, RUNFILE_GDB_LOG);
        if (text)
            gdb_report_parse(&report, evidence->symbols, text);
        if (report.stack.count) {
            end->stack =
                &stack_groups_add(&endings->stacks, -1, ROLE_BYSTANDER, &report.stack)->stack;
            end->stack_is_exit = true;
        }
        gdb_report_clear(&report);
        free(text);
    }
}

void evidence_gather(struct evidence *evidence, const char *folder, struct symbols *symbols,
                     int launcher_status)
{
    *evidence =
        (struct evidence){.folder = folder, .symbols = symbols, .launcher_status = launcher_status};
    if (launcher_status < 0)
        evidence->launcher_status = read_launcher_status(folder);
    struct job_status job;
    evidence->is_batch_job = record_read_status(folder, &job);
    evidence->job_cause = *job.cause && job.state > JOB_RUNNING ? xstrdup(job.cause) : NULL;
    bool only_job_knows = evidence->is_batch_job && evidence->launcher_status < 0;
    /* A job that was killed may have had no time to note its status. */
    if (only_job_knows && job.state > JOB_RUNNING && (job.exit_status || job.state != JOB_KILLED))
        evidence->launcher_status = job.exit_status;
    evidence->is_live = evidence->launcher_status < 0 && refresh_if_live(evidence);
    forget_ranks(evidence);
    read_profiles(evidence);
    read_log(evidence);
    read_backtraces(evidence);
    endings_finish(&evidence->endings, &evidence->backtraces);
    evidence->is_waiting = only_job_knows && job.state <= JOB_RUNNING && !evidence->endings.count;
    list_tool_logs(evidence);
    borrow_gdb_stacks(evidence);
    evidence->stop = order_find_stop(&evidence->endings);
    evidence->first =
        order_find_first(&evidence->endings, evidence->stop, job_log_says_stopped(&evidence->log));
}

void evidence_clear(struct evidence *evidence)
{
    free(evidence->job_cause);
    endings_clear(&evidence->endings);
    backtraces_clear(&evidence->backtraces);
    waits_destroy(evidence->waits);
    gpu_evidence_clear(&evidence->gpu);
    python_evidence_clear(&evidence->python);
    rankset_clear(&evidence->debugged);
    rankset_clear(&evidence->checked);
    job_log_clear(&evidence->log);
    profile_destroy(evidence->profile);
    for (size_t i = 0; i < evidence->gap_count; i++)
        free(evidence->gaps[i].error);
    free(evidence->gaps);
}
