/* A rank's windows, or its timeline, as steps. */
#include "analysis/replay/steps.h"

#include "analysis/timeline/events.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>

/* From about this size on, MPI holds a message back until its receive has been posted. */
enum { LARGE_MESSAGE_BYTES = 4096 };

struct reader {
    struct replay *replay;
    const struct replay_source *source;
    struct lane *lane;
    struct host_clock clock;
    uint32_t first_deed; /* of the call that is being read */
    bool resumes;
};

static double time_by(const struct host_clock *clock, uint64_t ticks)
{
    return clock->at + (double)(int64_t)(ticks - clock->ticks) * clock->seconds_per_tick;
}

/* A node's ranks share a counter, so on one clock they agree exactly. */
static struct reader begin_lane(struct replay *replay, const struct replay_source *source)
{
    const struct view *view = source->view;
    if (!replay->lane_count)
        replay->origin_unix_ns = view->rank.start_unix_ns;
    uint64_t since_ns = (uint64_t)view->rank.start_unix_ns - (uint64_t)replay->origin_unix_ns;
    struct host_clock own = {view->rank.start.ticks, (double)(int64_t)since_ns / 1e9,
                             view->seconds_per_tick};
    size_t known = replay->hosts.count;
    uint32_t host = name_index_add(&replay->hosts, view->rank.host);
    if (host == known)
        *APPEND(replay->clocks, known) = own;
    bool shares = fabs(time_by(&replay->clocks[host], own.ticks) - own.at) < 1;
    struct reader reader = {replay,
                            source,
                            APPEND(replay->lanes, replay->lane_count),
                            shares ? replay->clocks[host] : own,
                            0,
                            false};
    const struct mpi_start_record *start = VIEW_GET(view, mpi_start, 1);
    *reader.lane = (struct lane){.rank = view->rank.rank,
                                 .host = host,
                                 .start = time_by(&reader.clock, start ? start->ticks : own.ticks)};
    reader.lane->stop = reader.lane->start + source->span_s;
    return reader;
}

static void end_lane(const struct reader *reader)
{
    struct lane *lane = reader->lane;
    APPEND(lane->steps, lane->step_count)->first_deed = reader->first_deed;
    lane->step_count--;
}

static void add_deed(struct reader *reader, struct deed deed)
{
    struct replay *replay = reader->replay;
    *APPEND(reader->lane->deeds, reader->lane->deed_count) = deed;
    if (deed.kind != WINDOW_COLLECTIVE)
        return;
    size_t known = replay->comms.count;
    uint32_t comm = pair_index_add(&replay->comms, deed.channel, 0);
    if (comm == known)
        (void)APPEND(replay->comm_sizes, known);
    uint32_t members = replay->memberships.count;
    replay->comm_sizes[comm] +=
        pair_index_add(&replay->memberships, comm, (uint32_t)reader->lane->rank) == members;
}

static void add_step(struct reader *reader, uint16_t call, uint64_t code, double ticks,
                     uint64_t ended)
{
    struct lane *lane = reader->lane;
    struct step *last = lane->step_count ? &lane->steps[lane->step_count - 1] : NULL;
    double earliest = last ? last->end : lane->start;
    double end = fmax(time_by(&reader->clock, ended), earliest);
    call = call < CALL_COUNT ? call : CALL_NONE;
    struct step step = {.enter =
                            fmin(fmax(end - ticks * reader->clock.seconds_per_tick, earliest), end),
                        .end = end,
                        .site = reader->source->site_of(reader->source->context, code, call),
                        .first_deed = reader->first_deed,
                        .call = call,
                        .resumes = reader->resumes};
    if (step.site >= reader->replay->site_count)
        reader->replay->site_count = step.site + 1;
    /* It was the probe that waited for the message. */
    if (last && !step.resumes && mpi_call_info(last->call)->kind == KIND_PROBE &&
        mpi_call_info(call)->kind == KIND_RECEIVE && last->end - last->enter > end - step.enter)
        step.first_deed = (uint32_t)lane->deed_count;
    *APPEND(lane->steps, lane->step_count) = step;
    reader->first_deed = (uint32_t)lane->deed_count;
    reader->resumes = false;
}

static void add_gap(struct reader *reader, const struct window_record *record)
{
    struct lane *lane = reader->lane;
    *APPEND(lane->gaps, lane->gap_count) =
        (struct gap){time_by(&reader->clock, record->gap.from),
                     record->gap.until ? time_by(&reader->clock, record->gap.until) : INFINITY};
    lane->deed_count = reader->first_deed;
    reader->resumes = true;
}

void replay_add_windows(struct replay *replay, const struct replay_source *source)
{
    struct reader reader = begin_lane(replay, source);
    VIEW_EACH (source->view, window, record) {
        if (record->kind == WINDOW_CALL)
            add_step(&reader, record->call, record->site, record->ticks, record->ended);
        else if (record->kind == WINDOW_GAP)
            add_gap(&reader, record);
        else if (record->kind == WINDOW_COLLECTIVE)
            add_deed(&reader, (struct deed){.kind = WINDOW_COLLECTIVE,
                                            .is_root = record->collective.is_root,
                                            .nth = (uint32_t)record->collective.sequence,
                                            .channel = record->collective.comm});
        else if (record->kind == WINDOW_SENT || record->kind == WINDOW_RECEIVED)
            add_deed(&reader, (struct deed){.kind = (uint8_t)record->kind,
                                            .is_large = record->message.size_class >=
                                                        size_class(LARGE_MESSAGE_BYTES),
                                            .peer = record->message.peer,
                                            .nth = record->message.nth,
                                            .channel = record->message.channel});
    }
    end_lane(&reader);
}

static struct deed deed_of(const struct event *event)
{
    if (event->kind == EVENT_COLLECTIVE)
        return (struct deed){.kind = WINDOW_COLLECTIVE,
                             .is_root = event->meeting.comm & COLLECTIVE_ROOT,
                             .nth = (uint32_t)event->meeting.sequence,
                             .channel = (uint32_t)event->meeting.comm};
    return (struct deed){.kind = event->kind == EVENT_SENT ? WINDOW_SENT : WINDOW_RECEIVED,
                         .is_large = event->message.bytes >= LARGE_MESSAGE_BYTES,
                         .peer = (int32_t)(event->message.peer & INT32_MAX),
                         .channel =
                             message_channel(event->message.comm, (uint32_t)event->message.tag)};
}

/* Polls that did nothing, and the latest of them. */
struct polls {
    uint64_t ticks;
    struct event last;
};

/* As in a window, fruitless polls are one step with the call that follows them. */
static void end_call(struct reader *reader, struct polls *polls, const struct event *begun,
                     uint64_t ended)
{
    uint16_t call = (uint16_t)begun->call.id;
    const struct mpi_call_info *info = mpi_call_info(call);
    uint64_t ticks = ended - begun->ticks;
    if (info->traits & IS_POLL && reader->lane->deed_count == reader->first_deed) {
        *polls = (struct polls){polls->ticks + ticks, *begun};
        return;
    }
    const struct event *named = polls->ticks > ticks ? &polls->last : begun;
    if (info->kind == KIND_FILE || call == CALL_Init || call == CALL_Init_thread)
        reader->lane->deed_count = reader->first_deed;
    else
        add_step(reader, (uint16_t)named->call.id,
                 code_make((uint32_t)named->call.module, named->call.offset),
                 (double)(ticks + polls->ticks), ended);
    polls->ticks = 0;
}

void replay_add_timeline(struct replay *replay, const struct replay_source *source)
{
    struct reader reader = begin_lane(replay, source);
    struct polls polls = {0};
    struct event event, begun = {0};
    uint32_t depth = 0; /* of the open call, and of the zones in its callbacks */
    for (struct event_reader events = {.view = source->view}; event_next(&events, &event);) {
        if (event.thread != source->thread)
            continue;
        if (event.kind == EVENT_CALL && !depth) {
            begun = event;
            depth = 1;
        } else if (!depth)
            continue;
        else if (event.kind == EVENT_ZONE || event.kind == EVENT_CALL)
            depth++;
        else if (event.kind == EVENT_END && --depth == 0)
            end_call(&reader, &polls, &begun, event.ticks);
        else if (event.kind >= EVENT_SENT && event.kind <= EVENT_COLLECTIVE)
            add_deed(&reader, deed_of(&event));
    }
    end_lane(&reader);
}
