/* What a run holds, as JSON, and the calls of live.h, for the shell tests.
 *   peek ranks FOLDER | beats FOLDER | ask FOLDER | pid PID | job JOB */
#include "common/cli.h"
#include "common/error.h"
#include "common/json.h"
#include "launch/locate/locate.h"
#include "rundir/live/live.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/runs/reader.h"

#include <stdlib.h>
#include <string.h>

static const char *call_name(uint16_t call)
{
    return call ? mpi_call_info(call)->name : "";
}

static int add_rank(const struct view *view, void *ranks, struct error *err)
{
    (void)err;
    static const char *const states[] = {"running", "exited", "signalled"};
    static const char *const causes[] = {"",           "signal",   "time limit", "watchdog",
                                         "other rank", "debugger", "launcher"};
    const struct stop_record *stop = VIEW_GET(view, stop, 1);
    const struct activity_record *activity = VIEW_GET(view, activity, 1);
    const struct stack_record *stack = VIEW_GET(view, stack, 1);
    uint16_t call = !activity               ? 0
                    : activity->polled.call ? activity->polled.call
                                            : activity->current.call;
    while (json_array_size(ranks) < (size_t)view->rank.ranks)
        json_array_append_new(ranks, json_null());
    return json_array_set_new(
        ranks, view->rank.rank,
        json_pack("{ss si ss ss ss si sb sb si sI}", "state", states[view->rank.state], "status",
                  view->rank.status, "host", view->rank.host, "stop",
                  causes[stop ? stop->cause : 0], "call", call_name(call), "frames",
                  stack ? stack->count : 0, "mpi", view->rank.flags & RANK_MPI_STARTED, "complete",
                  view_is_complete(view), "memory_records", VIEW_COUNT(view, memory), "peak",
                  (json_int_t)view->rank.peak_memory_bytes));
}

static int print_ranks(const char *folder, struct error *err)
{
    struct run_list list = {0};
    json_t *ranks = json_array();
    if (run_list_add(&list, folder, err) < 0 || run_read(list.runs, add_rank, ranks, NULL, err) < 0)
        return -1;
    json_print(stdout, ranks);
    return 0;
}

static int print_beats(const char *folder, struct error *err)
{
    static const char *const states[] = {"computing", "mpi",    "polling",
                                         "paused",    "exited", "signalled"};
    struct heartbeats beats = {0};
    if (heartbeats_read(&beats, folder, err) < 0)
        return -1;
    json_t *ranks = json_array();
    for (size_t n = 0; n < beats.count; n++) {
        const struct beat_node *node = beats.nodes[n];
        for (const struct beat_rank *rank = node->ranks; rank < node->ranks + node->rank_count;
             rank++)
            json_array_append_new(
                ranks, json_pack("{si ss si ss ss sf sf sf ss ss}", "rank", rank->rank, "host",
                                 node->host, "pid", rank->pid, "state", states[rank->state], "call",
                                 call_name(rank->call), "wall_s", rank->wall_s, "quiet_s",
                                 rank->quiet_s, "waiting_s", rank->waiting_s, "zone",
                                 rank->zone.name, "hottest", rank->hottest[0].name));
    }
    json_print(stdout, ranks);
    return 0;
}

static int print_folder(char *folder)
{
    int result = folder ? puts(folder) : -1;
    free(folder);
    return result;
}

static int peek(const char *what, const char *where, struct error *err)
{
    static struct rankset unanswered;
    if (strcmp(what, "ranks") == 0)
        return print_ranks(where, err);
    if (strcmp(what, "beats") == 0)
        return print_beats(where, err);
    if (strcmp(what, "pid") == 0)
        return print_folder(live_find_pid((int32_t)strtol(where, NULL, 10), err));
    if (strcmp(what, "job") == 0)
        return print_folder(locate_job_run(where, err));
    if (live_ask_stacks(where, &unanswered, err) < 0)
        return -1;
    return unanswered.range_count ? error_set(err, "some ranks did not answer") : 0;
}

int main(int argc, char **argv)
{
    struct error err = {"usage: peek WHAT WHERE"};
    return argc != 3 || peek(argv[1], argv[2], &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
}
