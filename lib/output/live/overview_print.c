#include "output/live/overview_print.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/records_mpi.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { HEADING_LINES = 6, MOST_TOTALS = 5 };

/* Zone names are the user's text: none of it may reach the terminal as a command. */
__attribute__((format(printf, 3, 4))) static void print_line(FILE *out, int width,
                                                             const char *format, ...)
{
    char line[512];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    text_make_printable(line);
    int length = (int)strnlen(line, width);
    while (length && line[length - 1] == ' ')
        length--;
    fprintf(out, "%.*s\n", length, line);
}

/* With WHOLE above 0, the amounts are shown as shares of it. */
static void print_totals(FILE *out, int width, const char *title,
                         const struct overview_total *totals, size_t count, double whole)
{
    char *list;
    size_t size;
    FILE *text = open_memstream(&list, &size);
    for (size_t i = 0; i < count && i < MOST_TOTALS; i++)
        fprintf(text, "%s%.*s %.0f%s", i ? ", " : "", BEAT_NAME_SIZE, totals[i].name,
                whole > 0 ? 100 * totals[i].amount / whole : totals[i].amount,
                whole > 0 ? "%" : "");
    fclose(text);
    print_line(out, width, "%-8s%s", title, count ? list : "none");
    free(list);
}

static void print_heading(FILE *out, const struct overview *overview, const char *run, int width)
{
    print_line(out, width, "%s: %d rank%s on %zu node%s, %s %s", run, overview->job_ranks,
               overview->job_ranks == 1 ? "" : "s", overview->node_count,
               overview->node_count == 1 ? "" : "s", overview->live ? "running for" : "ended after",
               text_seconds(overview->wall_s).text);
    print_totals(out, width, "Now", overview->states, overview->state_count, 0);
    print_totals(out, width, "Zones", overview->zones, overview->zone_count,
                 overview->rank_seconds);
    print_line(out, width, "Median  %.0f%% in MPI, %s of memory (most %s)",
               100 * overview->median_mpi_share, text_bytes(overview->median_memory_bytes).text,
               text_bytes(overview->peak_memory_bytes).text);
    putc('\n', out);
    print_line(out, width, "%6s %-9s %-24s %8s %4s %9s  %s", "Rank", "Node", "Now", "For", "MPI",
               "Memory", "Zone");
}

static char *describe_state(const struct beat_rank *beat, const char *state)
{
    const struct mpi_call_info *call = mpi_call_info(beat->call);
    if (beat->state == BEAT_EXITED || beat->state == BEAT_SIGNALLED)
        return xasprintf("%s, %s %d", state, beat->state == BEAT_EXITED ? "status" : "signal",
                         beat->status);
    if (state != call->name || call->traits & IS_COLLECTIVE ||
        (beat->peer < 0 && beat->peer != PEER_ANY))
        return xstrdup(state);
    return beat->peer == PEER_ANY
               ? xasprintf("%s from any", state)
               : xasprintf("%s %s %d", state, call->kind == KIND_SEND ? "to" : "from", beat->peer);
}

static double state_seconds(const struct beat_rank *beat)
{
    return beat->call ? beat->call_s : *beat->zone.name ? beat->zone.seconds : beat->quiet_s;
}

static void print_row(FILE *out, const struct overview_row *row, int width)
{
    const struct beat_rank *beat = row->beat;
    char *state = describe_state(beat, row->state);
    const char *host = row->node->host;
    int short_host = (int)strcspn(host, ".");
    char trend[48] = "";
    if (beat->memory_trend > 0)
        snprintf(trend, sizeof trend, "(+%s/s) ", text_bytes(beat->memory_trend).text);
    print_line(out, width, "%6d %-9.*s %-24s %8s %3.0f%% %9s  %s%.*s%s%s", beat->rank, short_host,
               host, state, text_seconds(state_seconds(beat)).text, 100.0 * beat->mpi_share,
               text_bytes((double)beat->memory_bytes).text, trend, BEAT_NAME_SIZE, beat->zone.name,
               !row->reason       ? ""
               : *beat->zone.name ? " <- "
                                  : "<- ",
               row->reason ? row->reason : "");
    free(state);
}

size_t overview_print(FILE *out, const struct overview *overview, const char *run, size_t skip,
                      int height, int width)
{
    size_t room = height > HEADING_LINES + 1 ? height - HEADING_LINES - 1 : 1, shown = 0, odd = 0;
    print_heading(out, overview, run, width);
    for (size_t i = skip; i < overview->row_count; i++)
        if (shown < room)
            print_row(out, &overview->rows[skip + shown++], width);
        else
            odd += overview->rows[i].reason != NULL;
    if (skip + shown < overview->row_count)
        print_line(out, width, "   and %zu more, of which %zu differ from the rest",
                   overview->row_count - skip - shown, odd);
    return shown;
}

json_t *overview_json(const struct overview *overview)
{
    json_t *ranks = json_array(), *zones = json_array();
    for (const struct overview_row *row = overview->rows;
         row < overview->rows + overview->row_count; row++) {
        const struct beat_rank *beat = row->beat;
        json_array_append_new(
            ranks,
            json_pack("{si so si ss so so so so sI so so}", "rank", beat->rank, "host",
                      json_text(row->node->host), "pid", beat->pid, "state", row->state, "peer",
                      beat->call && beat->peer >= 0 ? json_integer(beat->peer) : json_null(),
                      "for_s", json_figure(state_seconds(beat)), "zone",
                      json_text(*beat->zone.name ? beat->zone.name : NULL), "mpi_share",
                      json_figure(beat->mpi_share), "memory_bytes", (json_int_t)beat->memory_bytes,
                      "memory_growth_bytes_per_s", json_figure(beat->memory_trend), "outlier",
                      json_text(row->reason)));
    }
    for (size_t i = 0; i < overview->zone_count; i++)
        json_array_append_new(
            zones, json_pack("{so so}", "name", json_text(overview->zones[i].name), "share",
                             json_figure(overview->zones[i].amount / overview->rank_seconds)));
    return json_pack("{sb so so so}", "running", overview->live, "wall_s",
                     json_figure(overview->wall_s), "zones", zones, "ranks", ranks);
}
