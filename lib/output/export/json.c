/* A profile, or a comparison of several, as JSON. Scripts rely on the keys: only ever add. */
#include "output/export/export.h"

#include "analysis/merge/compare.h"
#include "output/table/json_stream.h"

/* An array of objects, each filled in by PUT from one of COUNT ROWS. */
#define PUT_ROWS(json, key, put, rows, count)                                                      \
    do {                                                                                           \
        json_stream_open(json, key, '[');                                                          \
        for (size_t row = 0; row < (count); row++) {                                               \
            json_stream_open(json, NULL, '{');                                                     \
            put(json, &(rows)[row]);                                                               \
            json_stream_close(json, '}');                                                          \
        }                                                                                          \
        json_stream_close(json, ']');                                                              \
    } while (0)

static void put_spread(struct json_stream *json, const char *key, const struct spread *spread)
{
    json_stream_open(json, key, '{');
    json_stream_figure(json, "min", spread->min);
    json_stream_figure(json, "avg", spread->avg);
    json_stream_figure(json, "max", spread->max);
    json_stream_close(json, '}');
}

static void put_balance(struct json_stream *json, const struct spread *spread)
{
    json_stream_index(json, "slowest_rank", spread->max_rank);
    json_stream_figure(json, "imbalance_percent", spread_imbalance(spread));
}

static void put_ranks(struct json_stream *json, const char *key, const struct rankset *ranks)
{
    json_stream_open(json, key, '[');
    for (int32_t rank = -1; (rank = rankset_next(ranks, rank)) >= 0;)
        json_stream_index(json, NULL, rank);
    json_stream_close(json, ']');
}

static void put_place(struct json_stream *json, const struct frame *place)
{
    json_stream_text(json, "function", place->function);
    json_stream_text(json, "file", place->file);
    json_stream_index(json, "line", place->line > 0 ? place->line : -1);
    json_stream_text(json, "module", place->module);
}

static void put_zone(struct json_stream *json, const struct zone_row *zone)
{
    json_stream_text(json, "name", zone->name);
    json_stream_count(json, "calls", zone->calls);
    put_spread(json, "inclusive_s", &zone->inclusive_s);
    put_spread(json, "exclusive_s", &zone->exclusive_s);
    put_balance(json, &zone->exclusive_s);
    json_stream_count(json, "mpi_calls", zone->mpi_calls);
    put_spread(json, "mpi_s", &zone->mpi_s);
    json_stream_flag(json, "open", zone->open > 0);
}

static void put_totals(struct json_stream *json, const char *name, const struct mpi_totals *totals)
{
    json_stream_text(json, "name", name);
    json_stream_count(json, "calls", totals->calls);
    json_stream_count(json, "bytes_sent", totals->bytes_sent);
    json_stream_count(json, "bytes_received", totals->bytes_received);
    put_spread(json, "time_s", &totals->time_s);
    put_balance(json, &totals->time_s);
    json_stream_figure(json, "longest_call_s", totals->longest_s);
}

static void put_size(struct json_stream *json, uint64_t least, uint64_t limit, uint64_t calls)
{
    json_stream_count(json, "min_bytes", least);
    json_stream_index(json, "max_bytes", (int64_t)limit - 1);
    json_stream_count(json, "calls", calls);
}

static void put_call(struct json_stream *json, const struct call_row *call)
{
    put_totals(json, call->name, &call->totals);
    json_stream_open(json, "sizes", '[');
    for (int i = 0; i < MESSAGE_SIZE_CLASSES; i++) {
        if (!call->sizes[i].calls)
            continue;
        json_stream_open(json, NULL, '{');
        put_size(json, (1ULL << i) / 2, i + 1 < MESSAGE_SIZE_CLASSES ? 1ULL << i : 0,
                 call->sizes[i].calls);
        json_stream_figure(json, "total_time_s", call->sizes[i].time_s);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

static void put_site(struct json_stream *json, const struct site_row *site)
{
    put_totals(json, site->name, &site->totals);
    put_place(json, &site->place);
}

static void put_region_call(struct json_stream *json, const struct region_call *call)
{
    put_totals(json, call->name, &call->totals);
}

static void put_region(struct json_stream *json, const struct region_row *region)
{
    json_stream_text(json, "name", region->name);
    json_stream_text(json, "path", region->path);
    json_stream_count(json, "entries", region->entries);
    put_spread(json, "wall_s", &region->wall_s);
    put_spread(json, "mpi_s", &region->mpi_s);
    PUT_ROWS(json, "mpi", put_region_call, region->calls, region->call_count);
    if (region->zones.count)
        PUT_ROWS(json, "zones", put_zone, region->zones.rows, region->zones.count);
}

static void put_pending(struct json_stream *json, const struct pending_call *call)
{
    json_stream_text(json, "name", call->name);
    put_place(json, &call->place);
    put_ranks(json, "ranks", &call->ranks);
    json_stream_figure(json, "longest_call_s", call->longest_s);
}

static void put_access_sizes(struct json_stream *json, const char *key,
                             const struct file_traffic *traffic)
{
    json_stream_open(json, key, '[');
    for (int i = 0; i < IO_SIZE_CLASSES; i++) {
        if (!traffic->sizes[i])
            continue;
        json_stream_open(json, NULL, '{');
        put_size(json, i ? profile_io_size_limit(i - 1) : 0,
                 i + 1 < IO_SIZE_CLASSES ? profile_io_size_limit(i) : 0, traffic->sizes[i]);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

static void put_file(struct json_stream *json, const struct file_row *file)
{
    json_stream_text(json, "path", file->path);
    json_stream_count(json, "bytes_read", file->read.bytes);
    json_stream_count(json, "bytes_written", file->written.bytes);
    json_stream_count(json, "opens", file->opens);
    json_stream_count(json, "reads", file->read.calls);
    json_stream_count(json, "writes", file->written.calls);
    json_stream_index(json, "ranks", file->time_s.count);
    put_spread(json, "time_s", &file->time_s);
    put_access_sizes(json, "read_sizes", &file->read);
    put_access_sizes(json, "write_sizes", &file->written);
}

static void put_link(struct json_stream *json, const struct link *link)
{
    json_stream_index(json, "from", link->from);
    json_stream_index(json, "to", link->to);
    json_stream_count(json, "messages", link->messages);
    json_stream_count(json, "bytes", link->bytes);
}

static void put_function(struct json_stream *json, const struct function_row *function)
{
    json_stream_text(json, "name", function->name);
    put_spread(json, "self_s", &function->self_s);
    put_spread(json, "total_s", &function->total_s);
    put_balance(json, &function->self_s);
    json_stream_figure(json, "blocked_share",
                       function->self_s.sum > 0 ? function->blocked_s / function->self_s.sum : 0);
    json_stream_text(json, "signature", function->place.signature);
    json_stream_text(json, "file", function->place.file);
    json_stream_text(json, "module", function->place.module);
}

static void put_line(struct json_stream *json, const struct line_row *line)
{
    put_place(json, &line->place);
    json_stream_text(json, "text", line->text);
    put_spread(json, "time_s", &line->time_s);
    put_balance(json, &line->time_s);
    json_stream_figure(json, "mpi_share", line->mpi_s / line->time_s.sum);
    json_stream_figure(json, "blocked_share", line->blocked_s / line->time_s.sum);
}

static void put_samples(struct json_stream *json, const struct samples *samples)
{
    PUT_ROWS(json, "functions", put_function, samples->functions, samples->function_count);
    PUT_ROWS(json, "lines", put_line, samples->lines, samples->line_count);
    json_stream_open(json, "tree", '[');
    for (size_t i = 0; i < samples->node_count; i++) {
        const struct tree_node *node = &samples->nodes[i];
        json_stream_open(json, NULL, '{');
        json_stream_text(json, "name", samples->functions[node->function].name);
        json_stream_count(json, "depth", node->depth);
        put_spread(json, "total_s", &node->total_s);
        json_stream_figure(json, "self_share", node->self_s / node->total_s.sum);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    json_stream_open(json, "sampling", '{');
    json_stream_figure(json, "asked_hz", samples->asked_hz);
    json_stream_figure(json, "achieved_hz", samples->achieved_hz);
    json_stream_count(json, "samples", samples->taken);
    json_stream_count(json, "whole_stacks", samples->rooted);
    json_stream_count(json, "dropped", samples->lost);
    put_spread(json, "time_s", &samples->time_s);
    json_stream_figure(json, "total_blocked_s", samples->blocked_s);
    json_stream_figure(json, "total_idle_s", samples->idle_s);
    json_stream_close(json, '}');
}

static void put_rank(struct json_stream *json, const struct rank_row *rank)
{
    json_stream_index(json, "rank", rank->rank);
    json_stream_text(json, "host", rank->host);
    json_stream_text(json, "cores", rank->cores);
    json_stream_flag(json, "complete", rank->complete);
    json_stream_figure(json, "wall_s", rank->wall_s);
    if (rank->recorded) {
        json_stream_figure(json, "compute_s", rank->compute_s);
        json_stream_figure(json, "mpi_s", rank->mpi_s);
        json_stream_figure(json, "io_s", rank->io_s);
        json_stream_figure(json, "startup_s", rank->startup_s);
    }
    json_stream_figure(json, "cpu_s", rank->cpu_s);
    json_stream_figure(json, "queued_s", rank->queued_s);
    json_stream_count(json, "peak_memory_bytes", rank->peak_memory_bytes);
}

static void put_finding(struct json_stream *json, const struct finding *finding)
{
    json_stream_text(json, "kind", finding->kind);
    json_stream_text(json, "text", finding->text);
    json_stream_figure(json, "stake_s", finding->stake_s);
    put_ranks(json, "ranks", &finding->ranks);
}

static void put_overview(struct json_stream *json, const struct profile *profile)
{
    json_stream_text(json, "run", profile->run);
    json_stream_text(json, "command", profile->command);
    json_stream_index(json, "ranks", profile->ranks ? profile->ranks : -1);
    json_stream_flag(json, "complete", profile->complete);
    put_spread(json, "wall_s", &profile->wall_s);
    if (profile->imported)
        return;
    json_stream_flag(json, "mpi_seen", profile->has_mpi);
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
    struct json_stream *json = &(struct json_stream){.out = out};
    json_stream_open(json, NULL, '{');
    put_overview(json, profile);
    put_ranks(json, "missing_ranks", &profile->missing);
    put_ranks(json, "incomplete_ranks", &profile->cut_short);
    json_stream_open(json, "notes", '[');
    for (size_t i = 0; i < profile->note_count; i++)
        json_stream_text(json, NULL, profile->notes[i]);
    json_stream_close(json, ']');
    PUT_ROWS(json, "findings", put_finding, profile->findings, profile->finding_count);
    PUT_ROWS(json, "zones", put_zone, profile->zones.rows, profile->zones.count);
    PUT_ROWS(json, "mpi", put_call, profile->calls, profile->call_count);
    PUT_ROWS(json, "sites", put_site, profile->sites, profile->site_count);
    PUT_ROWS(json, "in_progress", put_pending, profile->pending, profile->pending_count);
    PUT_ROWS(json, "regions", put_region, profile->regions, profile->region_count);
    PUT_ROWS(json, "io", put_file, profile->files, profile->file_count);
    put_samples(json, &profile->samples);
    json_stream_count(json, "traffic_pairs", profile->traffic.all_links);
    PUT_ROWS(json, "traffic", put_link, profile->traffic.links, profile->traffic.link_count);
    PUT_ROWS(json, "per_rank", put_rank, profile->rank_rows, profile->rank_count);
    json_stream_close(json, '}');
    return 0;
}

static void put_compared_run(struct json_stream *json, const struct compared_run *run)
{
    put_overview(json, run->profile);
    json_stream_figure(json, "working_s", run->working_s);
    json_stream_figure(json, "speedup", run->speedup);
    json_stream_figure(json, "efficiency", run->efficiency);
}

static void put_compared_row(struct json_stream *json, const struct compared_row *row, size_t runs)
{
    json_stream_text(json, "kind", compared_kind_names[row->kind]);
    json_stream_text(json, "name", row->name);
    json_stream_open(json, "time_s", '[');
    for (size_t run = 0; run < runs; run++)
        if (row->cells[run].present)
            json_stream_figure(json, NULL, row->cells[run].time_s);
        else
            json_stream_text(json, NULL, NULL);
    json_stream_close(json, ']');
    json_stream_open(json, "calls", '[');
    for (size_t run = 0; run < runs; run++)
        json_stream_count(json, NULL, row->cells[run].calls);
    json_stream_close(json, ']');
}

void export_json_comparison(FILE *out, const struct run_comparison *comparison)
{
    struct json_stream *json = &(struct json_stream){.out = out};
    json_stream_open(json, NULL, '{');
    PUT_ROWS(json, "runs", put_compared_run, comparison->runs, comparison->run_count);
    json_stream_open(json, "rows", '[');
    for (size_t i = 0; i < comparison->row_count; i++) {
        json_stream_open(json, NULL, '{');
        put_compared_row(json, &comparison->rows[i], comparison->run_count);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    json_stream_open(json, "regressions", '[');
    for (size_t i = 0; i < comparison->regression_count; i++)
        json_stream_text(json, NULL, comparison->regressions[i]);
    json_stream_close(json, ']');
    json_stream_close(json, '}');
}
