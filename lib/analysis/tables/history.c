/* A rank's moments and progress, in terms that all ranks share. */
#include "analysis/tables/history.h"

#include "analysis/symbols/openmp_frames.h"
#include "analysis/tables/merger.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

/* What a sample record stands for, given its callers. */
struct meaning {
    uint32_t own, innermost; /* spots, plus one */
    bool in_io, in_mpi, in_openmp;
};

static bool is_file_function(const char *name)
{
    static const char *const names[] = {
        "read",  "write",  "pread", "pwrite", "pread64", "pwrite64",  "readv", "writev",
        "fread", "fwrite", "open",  "open64", "openat",  "close",     "fopen", "fclose",
        "fsync", "fflush", "stat",  "unlink", "rename",  "fdatasync", NULL};
    static const char *const prefixes[] = {"__GI_", "__libc_", "_IO_", "__"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        name += text_starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return text_is_among(name, names);
}

static struct meaning meaning_of(struct merger *merger, const struct sample_record *record,
                                 struct meaning meaning)
{
    if (meaning.in_mpi)
        return meaning;
    struct code code = merge_code_find(merger, record->code);
    for (uint32_t i = 0; i < code.count; i++) {
        uint32_t id = merger->code.code_spots[code.first + i];
        const struct spot *spot = &merger->code.spots[id];
        const struct frame *frame = spot->frame;
        meaning.innermost = id + 1;
        meaning.in_mpi = merger->profile->samples.functions[spot->function].is_mpi;
        meaning.in_openmp = frame_stays_in_openmp(frame, meaning.in_openmp);
        if (frame->own)
            meaning.own = frame->function ? id + 1 : 0;
        meaning.in_io = !frame->own &&
                        (meaning.in_io || (frame->function && is_file_function(frame->function)));
    }
    return meaning;
}

static uint32_t function_at(struct merger *merger, struct merge_history *history, uint32_t spot_id)
{
    const struct spot *spot = &merger->code.spots[spot_id];
    uint32_t id = pair_index_add(&history->function_ids, spot->function, 0);
    if (id == history->function_count)
        *APPEND(history->functions, history->function_count) = (struct history_function){
            merger->profile->samples.functions[spot->function].name, spot->frame};
    return id;
}

static enum activity activity_in(uint16_t call)
{
    enum mpi_kind kind = mpi_call_info(call)->kind;
    return kind == KIND_LIFECYCLE ? DOING_STARTUP : kind == KIND_FILE ? DOING_IO : DOING_MPI;
}

static void read_moments(struct merger *merger, struct merge_history *history,
                         struct rank_history *rank)
{
    const struct view *view = merger->view;
    struct meaning *meanings = xcalloc((size_t)VIEW_COUNT(view, sample) + 1, sizeof *meanings);
    VIEW_EACH (view, sample, sample) {
        uint32_t id = VIEW_ID(view, sample, sample);
        meanings[id] =
            meaning_of(merger, sample, meanings[sample->parent < id ? sample->parent : 0]);
    }
    rank->moments = xcalloc(VIEW_COUNT(view, moment), sizeof *rank->moments);
    VIEW_EACH (view, moment, moment) {
        const struct sample_record *sample = VIEW_GET(view, sample, moment->sample);
        if (!sample || !meanings[moment->sample].innermost)
            continue;
        struct meaning meaning = meanings[moment->sample];
        bool queued = sample->flags & SAMPLE_QUEUED;
        uint32_t spot = sample->call  ? merge_code_of_call(merger, sample->call)
                        : meaning.own ? meaning.own - 1
                                      : meaning.innermost - 1;
        rank->moments[rank->moment_count++] = (struct history_moment){
            queued ? INDEX_ABSENT : function_at(merger, history, spot),
            moment->after ? merge_code_find(merger, moment->after).site : INDEX_ABSENT,
            sample->call                                     ? activity_in(sample->call)
            : meaning.in_io                                  ? DOING_IO
            : moment->blocked || meaning.in_openmp || queued ? DOING_NOTHING
                                                             : DOING_COMPUTE,
            sample->call};
    }
    free(meanings);
}

static void add_point(struct rank_history *rank, struct history_point point)
{
    struct history_point last = rank->points[rank->point_count - 1];
    /* The watcher can read the totals between two of a call's stores. */
    point.mpi_s = fmin(fmax(point.mpi_s, last.mpi_s), last.mpi_s + point.at_s - last.at_s);
    point.calls = fmax(point.calls, last.calls);
    if (point.at_s > last.at_s)
        *APPEND(rank->points, rank->point_count) = point;
}

static void read_progress(const struct view *view, struct rank_history *rank)
{
    (void)APPEND(rank->points, rank->point_count);
    VIEW_EACH (view, progress, record) {
        add_point(rank, (struct history_point){
                            rank->wall_s - view_seconds_since(view, record->ticks),
                            view_seconds(view, record->mpi_ticks), (double)record->calls});
    }
    VIEW_EACH (view, activity, activity) {
        double in_call_s = activity->current.call ? view_seconds_since(view, activity->entered) : 0;
        if (activity->thread == 1)
            add_point(rank, (struct history_point){rank->wall_s,
                                                   view_seconds(view, activity->ticks) + in_call_s,
                                                   (double)activity->progress});
    }
}

void merge_history_add(struct merger *merger, struct merge_history *history)
{
    const struct view *view = merger->view;
    const struct mpi_start_record *start = VIEW_GET(view, mpi_start, 1);
    double wall_s = merger->row->wall_s;
    struct rank_history *rank = APPEND(history->ranks, history->rank_count);
    *rank = (struct rank_history){merger->rank, wall_s,
                                  start ? wall_s - view_seconds_since(view, start->ticks) : 0,
                                  start ? merger->row->span_s : 0};
    read_moments(merger, history, rank);
    read_progress(view, rank);
}

void merge_history_clear(struct merge_history *history)
{
    for (size_t i = 0; i < history->rank_count; i++) {
        free(history->ranks[i].moments);
        free(history->ranks[i].points);
    }
    free(history->ranks);
    free(history->functions);
    pair_index_clear(&history->function_ids);
    *history = (struct merge_history){0};
}
