/* A profile, or a comparison of several, as JSON. Scripts rely on the keys: only ever add. */
#include "export/export.h"

#include "export/json_stream.h"
#include "profile/compare.h"

/* An array of objects, each filled in by PUT from one of COUNT ROWS. */
#define PUT_ROWS(json, key, put, rows, count)                                                      \
    do {                                                                                           \
        stream_open(json, key, '[');                                                               \
        for (size_t row = 0; row < (count); row++) {                                               \
            stream_open(json, NULL, '{');                                                          \
            put(json, &(rows)[row]);                                                               \
            stream_close(json, '}');                                                               \
        }                                                                                          \
        stream_close(json, ']');                                                                   \
    } while (0)

static void put_spread(struct stream *json, const char *key, const struct spread *spread)
{
    stream_open(json, key, '{');
    stream_figure(json, "min", spread->min);
    stream_figure(json, "avg", spread->avg);
    stream_figure(json, "max", spread->max);
    stream_close(json, '}');
}

static void put_balance(struct stream *json, const struct spread *spread)
{
    stream_index(json, "slowest_rank", spread->max_rank);
    stream_figure(json, "imbalance_percent", spread_imbalance(spread));
}

static void put_ranks(struct stream *json, const char *key, const struct rankset *ranks)
{
    stream_open(json, key, '[');
    for (int32_t rank = -1; (rank = rankset_next(ranks, rank)) >= 0;)
        stream_index(json, NULL, rank);
    stream_close(json, ']');
}

static void put_place(struct stream *json, const struct frame *place)
{
    stream_text(json, "function", place->function);
    stream_text(json, "file", place->file);
    stream_index(json, "line", place->line > 0 ? place->line : -1);
    stream_text(json, "module", place->module);
}

static void put_zone(struct stream *json, const struct zone_row *zone)
{
    stream_text(json, "name", zone->name);
    stream_count(json, "calls", zone->calls);
    put_spread(json, "inclusive_s", &zone->inclusive_s);
    put_spread(json, "exclusive_s", &zone->exclusive_s);
    put_balance(json, &zone->exclusive_s);
    stream_count(json, "mpi_calls", zone->mpi_calls);
    put_spread(json, "mpi_s", &zone->mpi_s);
    stream_flag(json, "open", zone->open > 0);
}

static void put_totals(struct stream *json, const char *name, const struct mpi_totals *totals)
{
    stream_text(json, "name", name);
    stream_count(json, "calls", totals->calls);
    stream_count(json, "bytes_sent", totals->bytes_sent);
    stream_count(json, "bytes_received", totals->bytes_received);
    put_spread(json, "time_s", &totals->time_s);
    put_balance(json, &totals->time_s);
    stream_figure(json, "longest_call_s", totals->longest_s);
}

static void put_size(struct stream *json, uint64_t least, uint64_t limit, uint64_t calls)
{
    stream_count(json, "min_bytes", least);
    stream_index(json, "max_bytes", (int64_t)limit - 1);
    stream_count(json, "calls", calls);
}

static void put_call(struct stream *json, const struct call_row *call)
{
    put_totals(json, call->name, &call->totals);
    stream_open(json, "sizes", '[');
    for (int i = 0; i < MESSAGE_SIZE_CLASSES; i++) {
        if (!call->sizes[i].calls)
            continue;
        stream_open(json, NULL, '{');
        put_size(json, (1ULL << i) / 2, i + 1 < MESSAGE_SIZE_CLASSES ? 1ULL << i : 0,
                 call->sizes[i].calls);
        stream_figure(json, "total_time_s", call->sizes[i].time_s);
        stream_close(json, '}');
    }
    stream_close(json, ']');
}

static void put_site(struct stream *json, const struct site_row *site)
{
    put_totals(json, site->name, &site->totals);
    put_place(json, &site->place);
}

static void put_region_call(struct stream *json, const struct region_call *call)
{
    put_totals(json, call->name, &call->totals);
}

static void put_region(struct stream *json, const struct region_row *region)
{
    stream_text(json, "name", region->name);
    stream_text(json, "path", region->path);
    stream_count(json, "entries", region->entries);
    put_spread(json, "wall_s", &region->wall_s);
    put_spread(json, "mpi_s", &region->mpi_s);
    PUT_ROWS(json, "mpi", put_region_call, region->calls, region->call_count);
    if (region->zones.count)
        PUT_ROWS(json, "zones", put_zone, region->zones.rows, region->zones.count);
}

static void put_pending(struct stream *json, const struct pending_call *call)
{
    stream_text(json, "name", call->name);
    put_place(json, &call->place);
    put_ranks(json, "ranks", &call->ranks);
    stream_figure(json, "longest_call_s", call->longest_s);
}

static void put_access_sizes(struct stream *json, const char *key,
                             const struct file_traffic *traffic)
{
    stream_open(json, key, '[');
    for (int i = 0; i < IO_SIZE_CLASSES; i++) {
        if (!traffic->sizes[i])
            continue;
        stream_open(json, NULL, '{');
        put_size(json, i ? io_size_limit(i - 1) : 0, i + 1 < IO_SIZE_CLASSES ? io_size_limit(i) : 0,
                 traffic->sizes[i]);
        stream_close(json, '}');
    }
    stream_close(json, ']');
}

static void put_file(struct stream *json, const struct file_row *file)
{
    stream_text(json, "path", file->path);
    stream_count(json, "bytes_read", file->read.bytes);
    stream_count(json, "bytes_written", file->written.bytes);
    stream_count(json, "opens", file->opens);
    stream_count(json, "reads", file->read.calls);
    stream_count(json, "writes", file->written.calls);
    stream_index(json, "ranks", file->time_s.count);
    put_spread(json, "time_s", &file->time_s);
    put_access_sizes(json, "read_sizes", &file->read);
    put_access_sizes(json, "write_sizes", &file->written);
}

static void put_link(struct stream *json, const struct link *link)
{
    stream_index(json, "from", link->from);
    stream_index(json, "to", link->to);
    stream_count(json, "messages", link->messages);
    stream_count(json, "bytes", link->bytes);
}

static void put_function(struct stream *json, const struct function_row *function)
{
    stream_text(json, "name", function->name);
    put_spread(json, "self_s", &function->self_s);
    put_spread(json, "total_s", &function->total_s);
    put_balance(json, &function->self_s);
    stream_figure(json, "blocked_share",
                  function->self_s.sum > 0 ? function->blocked_s / function->self_s.sum : 0);
    stream_text(json, "signature", function->place.signature);
    stream_text(json, "file", function->place.file);
    stream_text(json, "module", function->place.module);
}

static void put_line(struct stream *json, const struct line_row *line)
{
    put_place(json, &line->place);
    stream_text(json, "text", line->text);
    put_spread(json, "time_s", &line->time_s);
    put_balance(json, &line->time_s);
    stream_figure(json, "mpi_share", line->mpi_s / line->time_s.sum);
    stream_figure(json, "blocked_share", line->blocked_s / line->time_s.sum);
}

static void put_samples(struct stream *json, const struct samples *samples)
{
    PUT_ROWS(json, "functions", put_function, samples->functions, samples->function_count);
    PUT_ROWS(json, "lines", put_line, samples->lines, samples->line_count);
    stream_open(json, "tree", '[');
    for (size_t i = 0; i < samples->node_count; i++) {
        const struct tree_node *node = &samples->nodes[i];
        stream_open(json, NULL, '{');
        stream_text(json, "name", samples->functions[node->function].name);
        stream_count(json, "depth", node->depth);
        put_spread(json, "total_s", &node->total_s);
        stream_figure(json, "self_share", node->self_s / node->total_s.sum);
        stream_close(json, '}');
    }
    stream_close(json, ']');
    stream_open(json, "sampling", '{');
    stream_figure(json, "asked_hz", samples->asked_hz);
    stream_figure(json, "achieved_hz", samples->achieved_hz);
    stream_count(json, "samples", samples->taken);
    stream_count(json, "whole_stacks", samples->rooted);
    stream_count(json, "dropped", samples->lost);
    put_spread(json, "time_s", &samples->time_s);
    stream_figure(json, "total_blocked_s", samples->blocked_s);
    stream_figure(json, "total_idle_s", samples->idle_s);
    stream_close(json, '}');
}

static void put_rank(struct stream *json, const struct rank_row *rank)
{
    stream_index(json, "rank", rank->rank);
    stream_text(json, "host", rank->host);
    stream_text(json, "cores", rank->cores);
    stream_flag(json, "complete", rank->complete);
    stream_figure(json, "wall_s", rank->wall_s);
    if (rank->recorded) {
        stream_figure(json, "compute_s", rank->compute_s);
        stream_figure(json, "mpi_s", rank->mpi_s);
        stream_figure(json, "io_s", rank->io_s);
        stream_figure(json, "startup_s", rank->startup_s);
    }
    stream_figure(json, "cpu_s", rank->cpu_s);
    stream_figure(json, "queued_s", rank->queued_s);
    stream_count(json, "peak_memory_bytes", rank->peak_memory_bytes);
}

static void put_finding(struct stream *json, const struct finding *finding)
{
    stream_text(json, "kind", finding->kind);
    stream_text(json, "text", finding->text);
    stream_figure(json, "stake_s", finding->stake_s);
    put_ranks(json, "ranks", &finding->ranks);
}

static void put_overview(struct stream *json, const struct profile *profile)
{
    stream_text(json, "run", profile->run);
    stream_text(json, "command", profile->command);
    stream_index(json, "ranks", profile->ranks ? profile->ranks : -1);
    stream_flag(json, "complete", profile->complete);
    put_spread(json, "wall_s", &profile->wall_s);
    if (profile->imported)
        return;
    stream_flag(json, "mpi_seen", profile->has_mpi);
    put_spread(json, "compute_s", &profile->compute_s);
    put_spread(json, "mpi_s", &profile->mpi_s);
    put_spread(json, "io_s", &profile->io_s);
    put_spread(json, "startup_s", &profile->startup_s);
    put_spread(json, "cpu_s", &profile->cpu_s);
    put_spread(json, "peak_memory_bytes", &profile->peak_memory_bytes);
}

int export_json(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    const struct profile *profile = source->profile;
    struct stream *json = &(struct stream){.out = out};
    stream_open(json, NULL, '{');
    put_overview(json, profile);
    put_ranks(json, "missing_ranks", &profile->missing);
    put_ranks(json, "incomplete_ranks", &profile->cut_short);
    stream_open(json, "notes", '[');
    for (size_t i = 0; i < profile->note_count; i++)
        stream_text(json, NULL, profile->notes[i]);
    stream_close(json, ']');
    PUT_ROWS(json, "findings", put_finding, profile->findings, profile->finding_count);
    PUT_ROWS(json, "zones", put_zone, profile->zones.rows, profile->zones.count);
    PUT_ROWS(json, "mpi", put_call, profile->calls, profile->call_count);
    PUT_ROWS(json, "sites", put_site, profile->sites, profile->site_count);
    PUT_ROWS(json, "in_progress", put_pending, profile->pending, profile->pending_count);
    PUT_ROWS(json, "regions", put_region, profile->regions, profile->region_count);
    PUT_ROWS(json, "io", put_file, profile->files, profile->file_count);
    put_samples(json, &profile->samples);
    stream_count(json, "traffic_pairs", profile->traffic.all_links);
    PUT_ROWS(json, "traffic", put_link, profile->traffic.links, profile->traffic.link_count);
    PUT_ROWS(json, "per_rank", put_rank, profile->rank_rows, profile->rank_count);
    stream_close(json, '}');
    return 0;
}

static void put_compared_run(struct stream *json, const struct compared_run *run)
{
    put_overview(json, run->profile);
    stream_figure(json, "working_s", run->working_s);
    stream_figure(json, "speedup", run->speedup);
    stream_figure(json, "efficiency", run->efficiency);
}

static void put_compared_row(struct stream *json, const struct compared_row *row, size_t runs)
{
    stream_text(json, "kind", compared_kind_names[row->kind]);
    stream_text(json, "name", row->name);
    stream_open(json, "time_s", '[');
    for (size_t run = 0; run < runs; run++)
        if (row->cells[run].present)
            stream_figure(json, NULL, row->cells[run].time_s);
        else
            stream_text(json, NULL, NULL);
    stream_close(json, ']');
    stream_open(json, "calls", '[');
    for (size_t run = 0; run < runs; run++)
        stream_count(json, NULL, row->cells[run].calls);
    stream_close(json, ']');
}

void export_json_comparison(FILE *out, const struct run_comparison *comparison)
{
    struct stream *json = &(struct stream){.out = out};
    stream_open(json, NULL, '{');
    PUT_ROWS(json, "runs", put_compared_run, comparison->runs, comparison->run_count);
    stream_open(json, "rows", '[');
    for (size_t i = 0; i < comparison->row_count; i++) {
        stream_open(json, NULL, '{');
        put_compared_row(json, &comparison->rows[i], comparison->run_count);
        stream_close(json, '}');
    }
    stream_close(json, ']');
    stream_open(json, "regressions", '[');
    for (size_t i = 0; i < comparison->regression_count; i++)
        stream_text(json, NULL, comparison->regressions[i]);
    stream_close(json, ']');
    stream_close(json, '}');
}
