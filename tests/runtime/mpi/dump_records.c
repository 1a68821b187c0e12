/* dump_records PATH: the MPI and I/O records of a run, as a JSON array in the order of the ranks.
 * It lets tests see what merge-profiles sums up or leaves to the hang diagnosis. */
#include "analysis/symbols/symbols.h"
#include "common/error.h"
#include "common/json.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/runs/reader.h"

#include <inttypes.h>
#include <string.h>

typedef json_int_t big;

static struct symbols *symbols;

static json_t *site_json(const struct view *view, uint64_t code)
{
    const struct frame *frame = code ? place_own_frame(symbols_in_view(symbols, view, code)) : NULL;
    return frame && frame->file ? json_sprintf("%s:%d", basename(frame->file), frame->line)
                                : json_null();
}

static json_t *identity_json(const struct comm_record *comm)
{
    return comm ? json_sprintf("%" PRIx64, comm->identity) : json_null();
}

static json_t *operation_json(const struct view *view, const struct operation *operation)
{
    if (!operation->call)
        return json_null();
    return json_pack("{ss so so si si sI}", "call", mpi_call_info(operation->call)->name, "site",
                     site_json(view, operation->site), "comm",
                     identity_json(VIEW_GET(view, comm, operation->comm)), "peer", operation->peer,
                     "tag", operation->tag, "sequence", (big)operation->sequence);
}

static const char *region_name(const struct view *view, uint32_t id)
{
    const struct region_record *region = VIEW_GET(view, region, id);
    if (!region)
        return "";
    return region->name ? view_text(view, region->name) : region_name(view, region->parent);
}

static json_t *mpi_json(const struct view *view, const struct mpi_record *mpi)
{
    const struct zone_record *zone = VIEW_GET(view, zone, mpi->zone);
    return json_pack("{ss so ss so si sI sI sI sf}", "call", mpi_call_info(mpi->call)->name, "site",
                     site_json(view, mpi->site), "zone", zone ? view_text(view, zone->name) : "",
                     "region", json_text(region_name(view, mpi->region)), "class", mpi->size_class,
                     "calls", (big)mpi->calls, "sent", (big)mpi->bytes_sent, "received",
                     (big)mpi->bytes_received, "time_s", view_seconds(view, mpi->ticks));
}

static json_t *peer_json(const struct view *view, const struct peer_record *peer)
{
    (void)view;
    return json_pack("{si sI sI sI sI}", "rank", peer->rank, "messages", (big)peer->messages,
                     "bytes", (big)peer->bytes, "begun", (big)peer->sends_begun, "finished",
                     (big)peer->receives_finished);
}

static json_t *region_json(const struct view *view, const struct region_record *region)
{
    if (!region->name)
        return NULL;
    return json_pack("{so so sI sb}", "name", json_text(view_text(view, region->name)), "parent",
                     json_text(region_name(view, region->parent)), "entries", (big)region->entries,
                     "open", region->opened != 0);
}

static json_t *members_json(const struct view *view, struct member_list list)
{
    json_t *ranks = json_array();
    for (uint32_t id = list.first; id < list.first + list.count; id++) {
        const struct members_record *run = VIEW_GET(view, members, id);
        for (int i = 0; i < run->count; i++)
            json_array_append_new(ranks, json_integer(run->first + i * run->stride));
    }
    return ranks;
}

static json_t *comm_json(const struct view *view, const struct comm_record *comm)
{
    return json_pack("{so ss so so so so}", "identity", identity_json(comm), "name",
                     view_text(view, comm->name), "members", members_json(view, comm->members),
                     "remote", members_json(view, comm->remote), "made_at",
                     site_json(view, comm->made_at), "last",
                     operation_json(view, &comm->last_collective));
}

static json_t *request_json(const struct view *view, const struct request_record *request)
{
    if (!request->started.call)
        return NULL;
    bool awaited = false;
    VIEW_EACH (view, activity, activity)
        awaited |= activity->thread == request->awaited_by &&
                   (uint32_t)activity->progress == request->awaited_at;
    json_t *json = operation_json(view, &request->started);
    json_object_set_new(json, "awaited", json_boolean(awaited));
    return json;
}

static json_t *activity_json(const struct view *view, const struct activity_record *activity)
{
    json_t *sends = json_array();
    uint32_t first = activity->sends > RECENT_SENDS ? activity->sends - RECENT_SENDS : 0;
    for (uint32_t i = first; i < activity->sends; i++)
        json_array_append_new(sends,
                              operation_json(view, &activity->recent_sends[i % RECENT_SENDS]));
    return json_pack("{so so so sI}", "current", operation_json(view, &activity->current), "polled",
                     operation_json(view, &activity->polled), "sends", sends, "progress",
                     (big)activity->progress);
}

static json_t *io_json(const struct view *view, const struct io_totals *totals)
{
    json_t *sizes = json_array();
    for (int i = 0; i < IO_SIZE_CLASSES; i++)
        json_array_append_new(sizes, json_integer((big)totals->sizes[i]));
    return json_pack("{sI sI sI so sf}", "calls", (big)totals->calls, "bytes", (big)totals->bytes,
                     "buffered", (big)totals->buffered, "sizes", sizes, "time_s",
                     view_seconds(view, totals->ticks));
}

static json_t *file_json(const struct view *view, const struct file_record *file)
{
    return json_pack("{so si sI sf sf so so}", "path", json_text(view_text(view, file->path)),
                     "opens", file->opens, "busy", (big)file->busy, "in_mpi_s",
                     view_seconds(view, file->in_mpi_ticks), "independent_s",
                     view_seconds(view, file->independent_ticks), "read",
                     io_json(view, &file->read), "written", io_json(view, &file->written));
}

static int add_rank(const struct view *view, void *ranks, struct error *err)
{
    (void)err;
    json_t *rank =
        json_pack("{si si sb sb}", "rank", view->rank.rank, "ranks", view->rank.ranks, "complete",
                  view_is_complete(view), "wraps_mpi", view->rank.flags & RANK_WRAPS_MPI);
#define ADD(table)                                                                                 \
    json_object_set_new(rank, #table, json_array());                                               \
    VIEW_EACH (view, table, record)                                                                \
    json_array_append_new(json_object_get(rank, #table), table##_json(view, record))
    ADD(mpi);
    ADD(peer);
    ADD(region);
    ADD(comm);
    ADD(request);
    ADD(activity);
    ADD(file);
    while (json_array_size(ranks) <= (size_t)view->rank.rank)
        json_array_append_new(ranks, json_null());
    return json_array_set_new(ranks, view->rank.rank, rank);
}

int main(int argc, char **argv)
{
    struct error err = {"usage: dump_records PATH"};
    struct run_list list = {0};
    const struct run_files *run = NULL;
    json_t *ranks = json_array();
    symbols = symbols_open(NULL);
    if (argc != 2 || run_list_add(&list, argv[1], &err) < 0 ||
        !(run = run_list_choose(&list, NULL, &err)) ||
        run_read(run, add_rank, ranks, NULL, &err) < 0) {
        fprintf(stderr, "dump_records: %s\n", err.text);
        return 1;
    }
    json_print(stdout, ranks);
    return 0;
}
