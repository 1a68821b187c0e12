/* Orders of events that a real run gives only now and then. */
#include "../../../support/unit.h"

#include "analysis/verdict/verdict.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "output/verdict/summary.h"
#include "output/verdict/verdict_text.h"
#include "rundir/records/segment.h"
#include "rundir/records/stored.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { RANKS = 3, ABSENT = 99, LOOSE = 1 /* no supervisor */, FINALIZED = 2 };

/* Times are milliseconds into the run. */
struct fate {
    int state, status, end, traits;
    struct {
        int cause, signal, at;
    } stop;
    const char *backtrace; /* its kind; it is written at the end */
};

#define STOPPED(cause, at)                                                                         \
    {                                                                                              \
        RANK_SIGNALLED, SIGTERM, (at) + 100, 0, {cause, SIGTERM, at}, NULL                         \
    }
#define ENDED(state, status, end, traits)                                                          \
    {                                                                                              \
        state, status, end, traits, {0, 0, 0}, NULL                                                \
    }
#define CRASHED(kind, end)                                                                         \
    {                                                                                              \
        RANK_SIGNALLED, SIGSEGV, end, 0, {0, 0, 0}, kind                                           \
    }
#define EXITED(status) ENDED(RANK_EXITED, status, 9, FINALIZED)
#define UNSAVED ENDED(RANK_RUNNING, 0, 100, 0)
#define WELL ENDED(RANK_EXITED, 0, 900, FINALIZED)

static const struct story {
    const char *outcome, *at_fault, *words;
    int launcher_status;
    struct fate fates[RANKS];
} stories[] = {
    {"crashed",
     "2",
     "rank 2 crashed first",
     1,
     {CRASHED("signal", 900), STOPPED(STOP_OTHER_RANK, 110), CRASHED("signal", 100)}},
    {"crashed",
     "0-2",
     "rank 1 crashed first; ranks 0,2 ended in the same way",
     1,
     {CRASHED("abort", 105), CRASHED("abort", 100), CRASHED("abort", 110)}},
    /* A peer notices a death before the supervisor does. */
    {"killed",
     "1",
     "rank 1 was killed by SIGKILL",
     1,
     {CRASHED("mpi_error", 100), ENDED(RANK_SIGNALLED, SIGKILL, 300, 0),
      STOPPED(STOP_OTHER_RANK, 110)}},
    /* A crash while the job is being ended is not why it ended. */
    {"timeout",
     "",
     "time limit",
     1,
     {STOPPED(STOP_TIME_LIMIT, 100), STOPPED(STOP_SIGNAL, 90), CRASHED("signal", 900)}},
    {"hung",
     "",
     "the job hung",
     124,
     {STOPPED(STOP_SIGNAL, 100), STOPPED(STOP_WATCHDOG, 110),
      ENDED(RANK_SIGNALLED, SIGKILL, 900, 0)}},
    /* It died of the job's signal before its supervisor heard of it. */
    {"killed",
     "",
     "stopped from outside by SIGTERM",
     1,
     {ENDED(RANK_SIGNALLED, SIGTERM, 100, 0), STOPPED(STOP_SIGNAL, 150),
      STOPPED(STOP_SIGNAL, 150)}},
    {"killed",
     "0",
     "rank 0 was killed by SIGTERM",
     1,
     {ENDED(RANK_SIGNALLED, SIGTERM, 100, 0), STOPPED(STOP_OTHER_RANK, 150),
      STOPPED(STOP_OTHER_RANK, 150)}},
    {"killed",
     "1",
     "rank 1 was ended from its debugger",
     1,
     {STOPPED(STOP_OTHER_RANK, 150),
      {RANK_SIGNALLED, SIGKILL, 110, 0, {STOP_DEBUGGER, SIGKILL, 100}, NULL},
      STOPPED(STOP_OTHER_RANK, 150)}},
    /* The launcher clears up quickly after a rank is killed. */
    {"killed",
     "2",
     "rank 2 was killed by SIGKILL",
     1,
     {STOPPED(STOP_SIGNAL, 101), STOPPED(STOP_SIGNAL, 101),
      ENDED(RANK_SIGNALLED, SIGKILL, 100, 0)}},
    {"killed",
     "1",
     "rank 1 vanished",
     -1,
     {ENDED(RANK_SIGNALLED, SIGTERM, 900, LOOSE), ENDED(ABSENT, 0, 0, 0),
      ENDED(RANK_SIGNALLED, SIGTERM, 900, LOOSE)}},
    {"killed",
     "2",
     "rank 2 vanished",
     1,
     {STOPPED(STOP_SIGNAL, 900), STOPPED(STOP_SIGNAL, 900), ENDED(RANK_RUNNING, 0, 100, 0)}},
    {"killed",
     "",
     "SIGKILL",
     -1,
     {ENDED(RANK_RUNNING, 0, 100, 0), ENDED(RANK_RUNNING, 0, 100, 0),
      ENDED(RANK_RUNNING, 0, 100, 0)}},
    {"failed",
     "0,2",
     "rank 2 exited with status 1",
     1,
     {ENDED(RANK_EXITED, 1, 900, FINALIZED), WELL, ENDED(RANK_EXITED, 1, 100, FINALIZED)}},
    {"ok",
     "",
     "checkpoint",
     75,
     {EXITED(75), EXITED(75), {RANK_EXITED, 75, 9, FINALIZED, {STOP_SIGNAL, SIGUSR1, 5}, NULL}}},
    /* Nobody asked for one. */
    {"failed", "0-2", "exited with status 75", 75, {EXITED(75), EXITED(75), EXITED(75)}},
    /* The disk filled up, so the last saves failed. */
    {"ok", "", "the end of ranks 0-2 was not saved", 0, {UNSAVED, UNSAVED, UNSAVED}},
    {"ok", "", "the end of rank 1 was not saved", 0, {WELL, UNSAVED, WELL}},
    {"ok",
     "",
     "no rank left a record",
     0,
     {ENDED(ABSENT, 0, 0, 0), ENDED(ABSENT, 0, 0, 0), ENDED(ABSENT, 0, 0, 0)}},
    /* A script can hide a rank's failure from the launcher. */
    {"crashed", "1", "rank 1 crashed", 0, {UNSAVED, CRASHED("signal", 100), UNSAVED}},
    {"ok",
     "",
     "all 3 ranks finished",
     0,
     {WELL, WELL, {RANK_EXITED, 0, 900, FINALIZED, {STOP_SIGNAL, SIGTERM, 5}, NULL}}},
    {"timeout",
     "",
     "time limit",
     0,
     {WELL, WELL, {RANK_EXITED, 0, 900, FINALIZED, {STOP_TIME_LIMIT, SIGTERM, 5}, NULL}}},
    {"killed",
     "",
     "the launcher was killed by SIGKILL",
     137,
     {ENDED(RANK_EXITED, 195, 100, 0), ENDED(RANK_EXITED, 195, 100, 0),
      STOPPED(STOP_OTHER_RANK, 110)}},
    {"killed",
     "",
     "the launcher died",
     -1,
     {ENDED(RANK_EXITED, 195, 100, 0), STOPPED(STOP_LAUNCHER, 110), STOPPED(STOP_SIGNAL, 105)}},
    {"crashed",
     "0",
     "rank 0 crashed",
     137,
     {CRASHED("signal", 100), STOPPED(STOP_LAUNCHER, 110), STOPPED(STOP_LAUNCHER, 110)}},
    /* Here the launcher only passes on how a rank ended. */
    {"killed",
     "1",
     "rank 1 was killed by SIGKILL",
     137,
     {STOPPED(STOP_OTHER_RANK, 110), ENDED(RANK_SIGNALLED, SIGKILL, 100, 0),
      STOPPED(STOP_OTHER_RANK, 110)}},
    {"failed", "0-2", "exited with status 137", 137, {EXITED(137), EXITED(137), EXITED(137)}},
    {"ok", "", "2 of 3 ranks finished", 0, {WELL, ENDED(ABSENT, 0, 0, 0), WELL}},
    {"failed", "", "but the job exited with status 5", 5, {WELL, WELL, WELL}},
    /* The program's own handler recovered. */
    {"ok",
     "",
     "all 3 ranks finished",
     0,
     {WELL, WELL, {RANK_EXITED, 0, 900, FINALIZED, {0, 0, 0}, "signal"}}},
    /* The ranks finished as they were asked to, by a signal that they handle. */
    {"ok",
     "",
     "all 3 ranks finished",
     0,
     {WELL, WELL, {RANK_EXITED, 0, 900, FINALIZED, {STOP_SIGNAL, SIGUSR1, 5}, NULL}}},
};

static int64_t unix_ns(int milliseconds)
{
    return 1800000000000000000 + milliseconds * 1000000LL;
}

static struct segment *make_rank(int rank, const struct fate *fate)
{
    struct segment *segment = segment_create(NULL);
    uint64_t ticks = (uint64_t)fate->end * 1000000;
    segment->rank = (struct rank_record){
        .rank = rank,
        .ranks = RANKS,
        .state = fate->state,
        .status = fate->status,
        .flags = RANK_RECORDED | RANK_MPI_STARTED | (fate->traits & LOOSE ? 0 : RANK_SUPERVISED) |
                 (fate->traits & FINALIZED ? RANK_MPI_FINISHED : 0),
        .start_unix_ns = unix_ns(0),
        .end = {ticks, (int64_t)ticks}};
    if (fate->stop.cause)
        *SEGMENT_ADD(segment, stop) =
            (struct stop_record){fate->stop.cause, fate->stop.signal, unix_ns(fate->stop.at)};
    return segment;
}

static void write_rank(const char *folder, int rank, const struct fate *fate)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.prof", folder, rank);
    struct segment *segment = make_rank(rank, fate);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(stored_write(fd, "story", &segment, 1), 0);
    close(fd);
    segment_close(segment);
    if (!fate->backtrace)
        return;
    snprintf(path, sizeof path, "%s/Backtrace.%d", folder, rank);
    FILE *file = fopen(path, "w");
    fprintf(file,
            "Rankwise backtrace 1\ncause: boom\nkind: %s\nrank: %d\nranks: %d\ntime_ns: %" PRId64
            "\nend\n",
            fate->backtrace, rank, RANKS, unix_ns(fate->end));
    fclose(file);
}

static bool says(const struct verdict *verdict, const char *words)
{
    bool found = strstr(verdict->text, words);
    for (size_t i = 0; i < verdict->detail_count; i++)
        found |= strstr(verdict->details[i], words) != NULL;
    return found;
}

static void test_each_story_gets_its_verdict(void **state)
{
    (void)state;
    for (const struct story *story = stories; story < stories + COUNT_OF(stories); story++) {
        char folder[] = "/tmp/rankwise-blame.XXXXXX";
        struct error err;
        assert_non_null(mkdtemp(folder));
        for (int rank = 0; rank < RANKS; rank++)
            if (story->fates[rank].state != ABSENT)
                write_rank(folder, rank, &story->fates[rank]);
        struct symbols *symbols = symbols_open(NULL);
        struct verdict *verdict = verdict_make(folder, symbols, story->launcher_status);
        verdict_word(verdict);
        file_remove_tree(folder, &err);
        char *ranks = rankset_text(&verdict->at_fault, 0);
        if (strcmp(outcome_name(verdict->outcome), story->outcome) != 0 ||
            !says(verdict, story->words) || strcmp(ranks, story->at_fault) != 0)
            fail_msg("story %td: %s, ranks %s: %s", story - stories, outcome_name(verdict->outcome),
                     ranks, verdict->text);
        json_decref(verdict_json(verdict));
        free(ranks);
        verdict_destroy(verdict);
        symbols_close(symbols);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_story_gets_its_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
