/* unlike_ranks RANKS RANKS_PER_FILE PEERS OUT RUN...: runs in which no two ranks have the same
 * zones, regions, files, peers or call tree. The code that they name is this program's own. */
#include "common/cli.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/segment.h"
#include "rundir/records/stored.h"

#include <err.h>
#include <stdlib.h>

enum { NAMES = 8, SAMPLES = 200, ADDRESSES = 4000, CALLEES = 8, WALL_NS = 1000000000 };

extern const char __executable_start[], etext[]; // NOLINT(bugprone-reserved-identifier)

static uint32_t random_below(uint64_t limit)
{
    static uint64_t state;
    return (uint32_t)((state = hash_number(state, 0)) % limit);
}

/* One of the few places that CALLER leads to. */
static uint64_t random_code(uint64_t caller)
{
    uint64_t place = hash_number(caller, random_below(CALLEES)) % ADDRESSES;
    return code_make(1, (etext - __executable_start) * place / ADDRESSES);
}

static uint32_t own_name(struct segment *segment, const char *stem, uint32_t number)
{
    char name[64];
    snprintf(name, sizeof name, "%s%d.%u", stem, segment->rank.rank, number);
    return segment_add_text(segment, name);
}

static void add_names(struct segment *segment)
{
    for (uint32_t id = 1; id <= NAMES; id++) {
        uint64_t ticks = random_below(WALL_NS / NAMES / 2);
        *SEGMENT_ADD(segment, zone) =
            (struct zone_record){id, own_name(segment, "block", id), 1, .calls = 1, ticks, ticks};
        *SEGMENT_ADD(segment, region) = (struct region_record){
            .name = own_name(segment, "phase", id), random_below(id), 1, ticks};
        *SEGMENT_ADD(segment, file) = (struct file_record){
            own_name(segment, "/data/", id), 1, .written = {.calls = 1, 1000, ticks / 100}};
        *SEGMENT_ADD(segment, mpi) = (struct mpi_record){random_code(random_below(NAMES)),
                                                         CALL_Send,
                                                         10,
                                                         id,
                                                         id,
                                                         1,
                                                         .calls = 1,
                                                         ticks / 2,
                                                         ticks / 2,
                                                         1000};
    }
}

/* SEGMENT is used again, since making one takes far longer than filling it. */
static struct segment *make_rank(struct segment *segment, int32_t rank, int32_t ranks, int32_t node,
                                 int32_t peers)
{
    static char program[PATH_MAX];
    segment = segment ? segment : segment_create(NULL);
    if (!segment || (!*program && !realpath("/proc/self/exe", program)))
        err(EXIT_FAILURE, "creating a rank");
    for (int table = 0; table < TABLE_COUNT; table++)
        segment->tables[table].count = table == TABLE_text; /* the empty text */
    segment->rank = (struct rank_record){
        .rank = rank,
        .ranks = ranks,
        .flags = RANK_RECORDED | RANK_WRAPS_MPI | RANK_MPI_STARTED | RANK_MPI_FINISHED,
        .state = RANK_EXITED,
        .start_unix_ns = clock_ns(CLOCK_REALTIME),
        .end = {WALL_NS, WALL_NS},
        .queued_ns = 1,
    };
    snprintf(segment->rank.host, sizeof segment->rank.host, "node%d", node);
    segment_add(segment, TABLE_thread, 1);
    SEGMENT_ADD(segment, module)->path = segment_add_text(segment, program);
    add_names(segment);
    for (int32_t i = 0, first = (int32_t)random_below(ranks); i < peers; i++)
        *SEGMENT_ADD(segment, peer) =
            (struct peer_record){(first + i) % ranks, 1, .messages = 1, random_below(1 << 30)};
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint32_t parent = i - random_below(i < 4 ? i + 1 : 4);
        uint64_t caller = parent ? SEGMENT_RECORDS(segment, sample)[parent - 1].code : 0;
        *SEGMENT_ADD(segment, sample) =
            (struct sample_record){random_code(caller), parent, .running_ns = WALL_NS / SAMPLES};
    }
    return segment;
}

static void save_run(const char *out, const char *name, int32_t ranks, int32_t per_file,
                     int32_t peers)
{
    struct run run;
    if (run_choose(&run, out, name, NULL) < 0 || run_open(&run, NULL) < 0)
        err(EXIT_FAILURE, "%s", out);
    struct segment **segments = xcalloc((size_t)per_file, sizeof *segments);
    for (int32_t rank = 0, node = 0; rank < ranks; node++) {
        uint32_t count = 0;
        for (; count < (uint32_t)per_file && rank < ranks; count++)
            segments[count] = make_rank(segments[count], rank++, ranks, node, peers);
        if (stored_save(&run, segments[0]->rank.host, segments, count, SAVE_QUICKLY) < 0)
            err(EXIT_FAILURE, "%s", run.folder);
    }
    for (int32_t i = 0; i < per_file; i++)
        segment_close(segments[i]);
    free(segments);
}

int main(int argc, char **argv)
{
    if (argc < 6)
        errx(EXIT_MISUSE, "usage: unlike_ranks RANKS RANKS_PER_FILE PEERS OUT RUN...");
    int32_t numbers[3];
    for (int i = 0; i < 3; i++)
        numbers[i] = (int32_t)strtol(argv[1 + i], NULL, 10);
    for (int i = 5; i < argc; i++)
        save_run(argv[4], argv[i], numbers[0], numbers[1], numbers[2]);
    return 0;
}
