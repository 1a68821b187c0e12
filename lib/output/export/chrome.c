/* A rank is a process and its regions are one more thread, since they need not nest with zones.
 * There can be millions of events but few names, so Jansson encodes each name just once. */
#include "output/export/export.h"

#include "analysis/symbols/symbols.h"
#include "analysis/timeline/clocks.h"
#include "analysis/timeline/events.h"
#include "common/error.h"
#include "common/index.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/words.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/runs/reader.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { REGION_TRACK = 0 };

struct writer {
    FILE *out;
    struct symbols *symbols;
    struct clocks *clocks;
    bool any_events;
    uint64_t dropped;
    struct rankset cut_ranks;
    /* Of the rank being written. */
    const struct view *view;
    struct pair_index label_ids;
    char **labels;    /* the fields that all beginnings of one zone, region or call site share */
    uint32_t *depths; /* by track */
    size_t messages;
};

static char *quoted(const char *text)
{
    json_t *value = json_text(text);
    char *encoded = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return encoded;
}

static char *call_fields(const struct writer *writer, const struct event *event)
{
    uint64_t site = code_make((uint32_t)event->call.module, event->call.offset);
    const char *name = mpi_call_info((uint32_t)event->call.id)->name;
    const struct place *place = symbols_call_site(writer->symbols, writer->view, site, name);
    char *phrase = frame_phrase(place_own_frame(place) ? place_own_frame(place) : place->frames);
    char *from = quoted(phrase);
    char *fields = xasprintf("\"ph\":\"B\",\"cat\":\"mpi\",\"name\":\"%s\",\"args\":{\"from\":%s}",
                             name, from);
    free(from);
    free(phrase);
    return fields;
}

static char *span_fields(const struct view *view, const struct event *event)
{
    bool is_zone = event->kind == EVENT_ZONE;
    const struct zone_record *zone = is_zone ? VIEW_GET(view, zone, (uint32_t)event->id) : NULL;
    const struct region_record *region =
        is_zone ? NULL : VIEW_GET(view, region, (uint32_t)event->id);
    char *name = quoted(view_text(view, zone ? zone->name : region ? region->name : 0));
    char *fields =
        xasprintf("\"ph\":\"B\",\"cat\":\"%s\",\"name\":%s", is_zone ? "zone" : "region", name);
    free(name);
    return fields;
}

static const char *beginning_fields(struct writer *writer, const struct event *event)
{
    bool is_call = event->kind == EVENT_CALL;
    uint64_t site = is_call ? code_make((uint32_t)event->call.module, event->call.offset) : 0;
    uint32_t count = writer->label_ids.count;
    uint32_t id = pair_index_add(&writer->label_ids, site,
                                 (uint32_t)event->id << EVENT_KIND_BITS | event->kind);
    if (id == count)
        *APPEND(writer->labels, count) =
            is_call ? call_fields(writer, event) : span_fields(writer->view, event);
    return writer->labels[id];
}

/* Write BEFORE and then NUMBER at TO, and return the end. printf would take most of the time. */
static inline char *put_number(char *to, const char *before, uint64_t number)
{
    char *end = to = stpcpy(to, before);
    for (uint64_t rest = number; end++, rest >= 10;)
        rest /= 10;
    for (char *digit = end; digit > to; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

static void put_event(const struct writer *writer, uint32_t track, uint64_t ticks,
                      const char *fields)
{
    int32_t rank = writer->view->rank.rank;
    int64_t ns = clocks_ns(writer->clocks, rank, ticks);
    char bytes[128], *end = put_number(bytes, ",\n{\"pid\":", rank);
    end = put_number(end, ",\"tid\":", track);
    end = put_number(end, ",\"ts\":", ns / 1000);
    /* The 1 keeps the leading zeros, and its place is then the point's. */
    end = put_number(end, "", 1000 + ns % 1000);
    end[-4] = '.';
    *end++ = ',';
    fwrite_unlocked(bytes, 1, end - bytes, writer->out);
    fputs_unlocked(fields, writer->out);
    putc_unlocked('}', writer->out);
}

static void put_name(const struct writer *writer, uint32_t track, const char *of, char *name)
{
    char *encoded = quoted(name);
    fprintf(writer->out,
            ",\n{\"pid\":%d,\"tid\":%u,\"ph\":\"M\",\"name\":\"%s_name\",\"args\":{\"name\":%s}}",
            writer->view->rank.rank, track, of, encoded);
    free(encoded);
    free(name);
}

static void put_message(struct writer *writer, const struct event *event)
{
    uint64_t id = clocks_message(writer->clocks, writer->view->rank.rank, writer->messages++);
    if (!id)
        return;
    const char *phase = event->kind == EVENT_SENT ? "\"ph\":\"s\"" : "\"ph\":\"f\",\"bp\":\"e\"";
    char fields[256], *end = stpcpy(fields, phase);
    end = put_number(end, ",\"cat\":\"message\",\"name\":\"message\",\"id\":", id);
    end = put_number(end, ",\"args\":{\"peer\":", event->message.peer);
    end = put_number(end, ",\"tag\":", event->message.tag);
    stpcpy(put_number(end, ",\"bytes\":", event->message.bytes), "}");
    put_event(writer, event->thread, event->ticks, fields);
}

static void put_end(struct writer *writer, uint32_t track, uint64_t ticks)
{
    if (!writer->depths[track])
        return;
    writer->depths[track]--;
    put_event(writer, track, ticks, "\"ph\":\"E\"");
}

static void put_timeline_event(struct writer *writer, const struct event *event)
{
    uint32_t track = event->kind == EVENT_REGION || event->kind == EVENT_REGION_END ? REGION_TRACK
                                                                                    : event->thread;
    switch (event->kind) {
    case EVENT_ZONE:
    case EVENT_CALL:
    case EVENT_REGION:
        writer->depths[track]++;
        put_event(writer, track, event->ticks, beginning_fields(writer, event));
        break;
    case EVENT_END:
    case EVENT_REGION_END:
        put_end(writer, track, event->ticks);
        break;
    case EVENT_SENT:
    case EVENT_RECEIVED:
        put_message(writer, event);
        break;
    case EVENT_COLLECTIVE:
        break;
    }
}

static void put_rank_names(const struct writer *writer)
{
    const struct view *view = writer->view;
    put_name(writer, 1, "process", xasprintf("rank %d on %s", view->rank.rank, view->rank.host));
    if (VIEW_COUNT(view, region))
        put_name(writer, REGION_TRACK, "thread", xasprintf("rank %d regions", view->rank.rank));
    for (uint32_t thread = 1; thread <= VIEW_COUNT(view, thread); thread++)
        put_name(writer, thread, "thread",
                 xasprintf("rank %d thread %u", view->rank.rank, thread - 1));
}

static int put_rank(const struct view *view, void *context, struct error *err)
{
    (void)err;
    struct writer *writer = context;
    uint32_t tracks = VIEW_COUNT(view, thread) + 1, dropped = view->tables[TABLE_timeline].dropped;
    writer->view = view;
    writer->depths = xcalloc(tracks, sizeof *writer->depths);
    writer->messages = 0;
    put_rank_names(writer);

    uint64_t last_ticks = view->rank.start.ticks;
    struct event event;
    for (struct event_reader reader = {.view = view}; event_next(&reader, &event);) {
        put_timeline_event(writer, &event);
        last_ticks = event.ticks > last_ticks ? event.ticks : last_ticks;
    }
    /* What is still open was open when the rank ended, unless its end was dropped. */
    if (!dropped && view->rank.end.ticks > last_ticks)
        last_ticks = view->rank.end.ticks;
    for (uint32_t track = 0; track < tracks; track++)
        while (writer->depths[track])
            put_end(writer, track, last_ticks);
    if (dropped) {
        char *note = xasprintf(
            "\"ph\":\"i\",\"s\":\"p\",\"name\":\"the trace is full: %u later events dropped\"",
            dropped);
        put_event(writer, 1, last_ticks, note);
        free(note);
        writer->dropped += dropped;
        rankset_add(&writer->cut_ranks, view->rank.rank);
    }
    words_clear(&(struct words){writer->labels, writer->label_ids.count});
    writer->labels = NULL;
    pair_index_clear(&writer->label_ids);
    free(writer->depths);
    return 0;
}

static int add_clock(const struct view *view, void *context, struct error *err)
{
    (void)err;
    struct writer *writer = context;
    writer->any_events |= VIEW_COUNT(view, timeline) > 0;
    clocks_add(writer->clocks, view);
    return 0;
}

static int put_trace(struct writer *writer, const struct run_files *run, struct error *err)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"pid\":0,\"tid\":1,\"ph\":\"M\",\"name\":\"process_sort_index\",\"args\":{\"sort_"
          "index\":0}}",
          writer->out);
    if (run_read(run, put_rank, writer, NULL, err) < 0)
        return -1;
    fprintf(writer->out, "\n],\"otherData\":{\"dropped_events\":%" PRIu64 "}}\n", writer->dropped);
    if (writer->dropped) {
        char *ranks = rankset_phrase(&writer->cut_ranks);
        warnx("the trace filled up on %s, and %" PRIu64
              " later events were dropped; raise the limit with --trace=MB",
              ranks, writer->dropped);
        free(ranks);
    }
    return 0;
}

int export_chrome(FILE *out, const struct export_source *source, struct error *err)
{
    const struct run_files *run = source->run;
    struct writer writer = {
        .out = out, .symbols = symbols_open(run->folder), .clocks = clocks_create()};
    int status = run_read(run, add_clock, &writer, NULL, err);
    if (status == 0 && !writer.any_events)
        status = error_set(err, "run %s has no timeline; record one with profile-ranks --trace",
                           run->name);
    if (status == 0) {
        clocks_align(writer.clocks);
        status = put_trace(&writer, run, err);
    }
    rankset_clear(&writer.cut_ranks);
    clocks_destroy(writer.clocks);
    symbols_close(writer.symbols);
    return status;
}
