/* replicate_ranks PROFILE RANKS RANKS_PER_FILE OUT: a run of any size from a small real one.
 *
 * Each new rank is a copy of a real rank, on a node of RANKS_PER_FILE, with six neighbours for
 * peers and its number in place of each "rank0" in a file's name. The run is OUT/replica. */
#include "common/cli.h"
#include "common/error.h"
#include "common/memory.h"
#include "rundir/records/segment.h"
#include "rundir/records/stored.h"
#include "rundir/runs/reader.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct segment **originals;
static size_t original_count;

static struct segment *create_segment(void)
{
    struct segment *segment = segment_create(NULL);
    if (!segment)
        err(EXIT_FAILURE, "creating a segment");
    return segment;
}

static void copy_into(struct segment *segment, const struct view *view)
{
    segment->rank = view->rank;
    for (int table = 0; table < TABLE_COUNT; table++) {
        uint32_t count = table == TABLE_peer ? 0 : view->tables[table].count;
        segment->tables[table].count = 0;
        void *records = count ? segment_add(segment, table, count) : NULL;
        if (records)
            memcpy(records, view->tables[table].records,
                   (size_t)count * table_shapes[table].record_size);
    }
}

static int keep_original(const struct view *view, void *context, struct error *error)
{
    (void)context, (void)error;
    struct segment *segment = create_segment();
    copy_into(segment, view);
    if (VIEW_COUNT(view, peer))
        segment_add(segment, TABLE_peer, 6);
    *APPEND(originals, original_count) = segment;
    return 0;
}

static void renumber_files(struct segment *segment, int32_t rank)
{
    for (uint32_t i = 0; i < segment_count(segment, TABLE_file); i++) {
        struct file_record *file = &SEGMENT_RECORDS(segment, file)[i];
        const char *path = &SEGMENT_RECORDS(segment, text)[file->path].byte;
        const char *mark = strstr(path, "rank0");
        if (mark) {
            char *renamed = xasprintf("%.*srank%d%s", (int)(mark - path), path, rank, mark + 5);
            file->path = segment_add_text(segment, renamed);
            free(renamed);
        }
    }
}

/* Each copy of the original ranks exchanges its single messages among itself. A window is cut as
 * the runtime would cut it in a job of that size. */
static void fit_windows(struct segment *segment)
{
    enum { WINDOWS = 16 };
    uint32_t count = segment_count(segment, TABLE_window), kept = 0, first = 0;
    uint32_t quota = window_room(segment->rank.ranks) / WINDOWS;
    struct window_record *records = count ? SEGMENT_RECORDS(segment, window) : NULL;
    uint64_t ended = 0;
    for (uint32_t i = 0; quota && i < count; i++) {
        struct window_record record = records[i];
        bool fits = kept - first + 1 < quota;
        if (record.kind == WINDOW_SENT || record.kind == WINDOW_RECEIVED)
            record.message.peer += segment->rank.rank - segment->rank.rank % (int)original_count;
        if (record.kind == WINDOW_CALL && fits)
            ended = record.ended;
        if (record.kind == WINDOW_GAP) {
            record.gap.from = ended;
            first = kept + 1;
        }
        if (fits || record.kind == WINDOW_GAP)
            records[kept++] = record;
    }
    segment->tables[TABLE_window].count = kept;
}

static void replicate(struct segment *segment, int32_t rank, int32_t ranks, int32_t node)
{
    const struct segment *original = originals[(size_t)rank % original_count];
    struct view view;
    view_segment(&view, original);
    copy_into(segment, &view);
    segment->rank.rank = rank;
    segment->rank.ranks = ranks;
    fit_windows(segment);
    if (!rank_keeps_history(rank, ranks))
        segment->tables[TABLE_moment].count = segment->tables[TABLE_progress].count = 0;
    snprintf(segment->rank.host, sizeof segment->rank.host, "node%d", node);
    snprintf(segment->rank.cores, sizeof segment->rank.cores, "%d", rank % 4096);
    int32_t side = (int32_t)cbrt(ranks);
    const int32_t steps[] = {1, -1, side, -side, side * side, -side * side};
    for (uint32_t i = 0; i < VIEW_COUNT(&view, peer); i++)
        *SEGMENT_ADD(segment, peer) =
            (struct peer_record){.rank = (rank + ranks + steps[i]) % ranks,
                                 .thread = 1,
                                 .messages = 1000,
                                 .bytes = 8000000 + rank % 997 * 8};
    renumber_files(segment, rank);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(EXIT_MISUSE, "usage: replicate_ranks PROFILE RANKS RANKS_PER_FILE OUT");
    int32_t ranks = (int32_t)strtol(argv[2], NULL, 10),
            per_file = (int32_t)strtol(argv[3], NULL, 10);
    struct error error;
    struct run_list list = {0};
    const struct run_files *source;
    if (run_list_add(&list, argv[1], &error) < 0 ||
        !(source = run_list_choose(&list, NULL, &error)) ||
        run_read(source, keep_original, NULL, NULL, &error) < 0)
        return cli_fail(&error);
    struct run run;
    if (run_choose(&run, argv[4], "replica", NULL) < 0 || run_open(&run, NULL) < 0)
        err(EXIT_FAILURE, "%s", argv[4]);

    struct segment **segments = xcalloc((size_t)per_file, sizeof *segments);
    for (int32_t i = 0; i < per_file; i++)
        segments[i] = create_segment();
    for (int32_t rank = 0, node = 0; rank < ranks; node++) {
        uint32_t count = 0;
        while (count < (uint32_t)per_file && rank < ranks)
            replicate(segments[count++], rank++, ranks, node);
        if (stored_save(&run, segments[0]->rank.host, segments, count, SAVE_QUICKLY) < 0)
            err(EXIT_FAILURE, "%s", run.folder);
    }
    for (int32_t i = 0; i < per_file; i++)
        segment_close(segments[i]);
    free(segments);
    return 0;
}
