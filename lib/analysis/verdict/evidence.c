#include "analysis/verdict/evidence.h"

#include "analysis/profile/profile.h"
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

static int read_launcher_status(const char *folder)
{
    struct error ignored;
    int64_t status;
    char *path = xasprintf("%s/exit-status", folder), *text = file_read(path, 64, NULL, &ignored);
    bool known = text && text_to_integer(text_trim(text), &status) && status >= 0 && status < 256;
    free(text);
    free(path);
    return known ? (int)status : -1;
}

/* A live run is asked for fresh stacks, since its last save may be minutes old. */
static bool refresh_if_live(struct verdict *verdict)
{
    struct heartbeats beats = {0};
    struct error err;
    bool is_live =
        heartbeats_read(&beats, verdict->folder, &err) == 0 && heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    if (is_live && live_ask_stacks(verdict->folder, NULL, &err) < 0)
        verdict_add_note(verdict, xasprintf("this is as of the last save: %s", err.text));
    return is_live;
}

static int visit_rank(const struct view *view, void *context, struct error *err)
{
    struct evidence *evidence = context;
    (void)err;
    endings_add(&evidence->endings, view);
    waits_add(evidence->waits, view);
    return 0;
}

static int visit_nothing(const struct view *view, void *context, struct error *err)
{
    (void)view, (void)context, (void)err;
    return 0;
}

static void forget_ranks(struct evidence *evidence, struct symbols *symbols)
{
    endings_clear(&evidence->endings);
    waits_destroy(evidence->waits);
    evidence->endings.symbols = symbols;
    evidence->waits = waits_create(symbols);
}

static bool merge_run(struct evidence *evidence, struct verdict *verdict,
                      const struct run_files *run, struct error *err)
{
    const struct merge_options options = {
        .symbols = verdict->symbols, .also_visit = visit_rank, .also_context = evidence};
    verdict->profile = profile_merge(run, &options, err);
    if (!verdict->profile)
        forget_ranks(evidence, verdict->symbols);
    return verdict->profile;
}

/* One damaged file must not cost the verdict on all the others. */
static void list_sound_profiles(struct verdict *verdict, struct run_list *list)
{
    enum { MOST_NAMED = 3 };
    struct words names = {0};
    size_t damaged = 0;
    file_list(&names, verdict->folder, "[!.]*.prof");
    for (size_t i = 0; i < names.count; i++) {
        struct error err;
        char *path = xasprintf("%s/%s", verdict->folder, names.items[i]);
        struct run_files alone = {.name = verdict->run, .paths = &path, .path_count = 1};
        if ((run_read(&alone, visit_nothing, NULL, NULL, &err) < 0 ||
             run_list_add(list, path, &err) < 0) &&
            damaged++ < MOST_NAMED)
            verdict_add_note(verdict, xasprintf("left out %s", err.text));
        free(path);
    }
    words_clear(&names);
}

static void read_profiles(struct evidence *evidence, struct verdict *verdict)
{
    struct run_list list = {0};
    struct error err;
    int listed = run_list_add(&list, verdict->folder, &err);
    if ((listed < 0 && errno != ENOENT) ||
        (listed == 0 && !merge_run(evidence, verdict, &list.runs[list.count - 1], &err))) {
        run_list_clear(&list);
        list_sound_profiles(verdict, &list);
        if (list.count && !merge_run(evidence, verdict, &list.runs[list.count - 1], &err))
            verdict_add_note(verdict, xstrdup(err.text));
    }
    run_list_clear(&list);
    if (!verdict->profile)
        return;
    verdict->ranks = verdict->profile->ranks;
    evidence->missing = verdict->profile->missing;
}

/* Slurm's own messages are in job.log, which has all that output.log has. */
static void read_log(struct evidence *evidence, struct verdict *verdict)
{
    static const char *const names[] = {RECORD_LOG, "output.log", "stderr.txt"};
    for (size_t i = 0; i < COUNT_OF(names) && !verdict->log_name; i++) {
        char *path = xasprintf("%s/%s", verdict->folder, names[i]);
        if (job_log_read(&evidence->log, path, evidence->endings.program))
            verdict->log_name = xstrdup(names[i]);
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

static void read_backtraces(struct evidence *evidence, struct verdict *verdict)
{
    struct error err;
    struct backtraces *all = &evidence->backtraces;
    all->symbols = verdict->symbols;
    all->program = evidence->endings.program;
    bool with_logs = !evidence->is_live && failed_unrecorded(&evidence->endings);
    if (backtraces_read_folder(all, verdict->folder, with_logs, &err) < 0)
        verdict_add_note(verdict, xstrdup(err.text));
    backtraces_finish(all);
    for (size_t i = 0; i < all->count && !verdict->ranks; i++)
        verdict->ranks = all->items[i].ranks;
}

void evidence_gather(struct evidence *evidence, struct verdict *verdict, int launcher_status)
{
    *evidence = (struct evidence){.launcher_status = launcher_status};
    if (launcher_status < 0)
        evidence->launcher_status = read_launcher_status(verdict->folder);
    struct job_status job;
    bool is_job = evidence->launcher_status < 0 && record_read_status(verdict->folder, &job);
    if (is_job && job.state > JOB_RUNNING)
        evidence->launcher_status = job.exit_status;
    evidence->is_live = evidence->launcher_status < 0 && refresh_if_live(verdict);
    forget_ranks(evidence, verdict->symbols);
    read_profiles(evidence, verdict);
    read_log(evidence, verdict);
    read_backtraces(evidence, verdict);
    endings_finish(&evidence->endings, &evidence->backtraces);
    evidence->is_waiting = is_job && job.state <= JOB_RUNNING && !evidence->endings.count;
    list_tool_logs(evidence, verdict->folder);
    borrow_gdb_stacks(verdict, evidence);
}

void evidence_clear(struct evidence *evidence)
{
    endings_clear(&evidence->endings);
    backtraces_clear(&evidence->backtraces);
    waits_destroy(evidence->waits);
    rankset_clear(&evidence->debugged);
    rankset_clear(&evidence->checked);
    job_log_clear(&evidence->log);
}
