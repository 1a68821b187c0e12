#include "analysis/timeline/clocks.h"

#include "analysis/timeline/order.h"
#include "common/index.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

/* A node's counter as a line through one moment, measured by its longest-lived rank. */
struct node {
    uint64_t start_ticks;
    int64_t start_unix_ns;
    double ns_per_tick, wall_s;
    double start_ns; /* on the common axis */
};

/* From the moment `ticks` on, a rank's events are shown this much later. */
struct delay {
    uint64_t ticks;
    double ns;
};

struct rank_clock {
    struct node *node;
    uint64_t start_ticks;
    struct marks marks;
    struct delay *delays;
    size_t delay_count;
    /* While delays are being found: its marks by time, and who else waits for the same link. */
    struct mark **by_time;
    size_t replayed;
    struct rank_clock *next;
};

struct link {
    double latest_ns; /* of its departures so far */
    size_t departures_left;
    struct rank_clock *waiting;
};

struct clocks {
    struct map nodes; /* by host */
    struct rank_clock *ranks;
    size_t rank_count;
    struct channels channels;
    double origin_ns;
};

struct clocks *clocks_create(void)
{
    return xcalloc(1, sizeof(struct clocks));
}

void clocks_destroy(struct clocks *clocks)
{
    if (!clocks)
        return;
    map_clear(&clocks->nodes);
    for (size_t i = 0; i < clocks->rank_count; i++) {
        free(clocks->ranks[i].marks.items);
        free(clocks->ranks[i].delays);
    }
    free(clocks->ranks);
    channels_clear(&clocks->channels);
    free(clocks);
}

static struct node *node_of(struct clocks *clocks, const struct view *view)
{
    void **slot = map_named_slot(&clocks->nodes, view->rank.host);
    struct node *node = *slot = *slot ? *slot : xcalloc(1, sizeof *node);
    if (view_wall_seconds(view) >= node->wall_s) {
        node->wall_s = view_wall_seconds(view);
        node->start_ticks = view->rank.start.ticks;
        node->start_unix_ns = view->rank.start_unix_ns;
        node->ns_per_tick = view->seconds_per_tick * 1e9;
    }
    return node;
}

void clocks_add(struct clocks *clocks, const struct view *view)
{
    while (clocks->rank_count <= (size_t)view->rank.rank)
        (void)APPEND(clocks->ranks, clocks->rank_count);
    struct rank_clock *rank = &clocks->ranks[view->rank.rank];
    rank->node = node_of(clocks, view);
    rank->start_ticks = view->rank.start.ticks;
    rank->marks = marks_read(view, &clocks->channels);
}

static double node_ns(const struct node *node, uint64_t ticks)
{
    return node->start_ns + (double)(int64_t)(ticks - node->start_ticks) * node->ns_per_tick;
}

static void note_departures(const struct rank_clock *rank, struct link *links)
{
    for (size_t i = 0; i < rank->marks.count; i++) {
        const struct mark *mark = &rank->marks.items[i];
        struct link *link = &links[mark->link];
        if (mark->link && !mark->arrival)
            link->latest_ns = fmax(link->latest_ns, node_ns(rank->node, mark->ticks));
    }
}

/* Returns whether RANK's node had to be moved for all its arrivals to follow their departures. */
static bool move_node(const struct rank_clock *rank, const struct link *links)
{
    bool moved = false;
    for (size_t i = 0; i < rank->marks.count; i++) {
        const struct mark *mark = &rank->marks.items[i];
        double early_ns = links[mark->link].latest_ns - node_ns(rank->node, mark->ticks);
        if (mark->arrival && early_ns > 0) {
            rank->node->start_ns += ceil(early_ns);
            moved = true;
        }
    }
    return moved;
}

/* One round of Bellman and Ford's relaxation. Returns whether any node moved. */
static bool move_nodes(struct clocks *clocks, struct link *links, size_t link_count)
{
    for (size_t i = 0; i <= link_count; i++)
        links[i].latest_ns = -INFINITY;
    for (size_t i = 0; i < clocks->rank_count; i++)
        note_departures(&clocks->ranks[i], links);
    bool moved = false;
    for (size_t i = 0; i < clocks->rank_count; i++)
        moved |= move_node(&clocks->ranks[i], links);
    return moved;
}

/* Take RANK through its marks until it must wait for another's departure. The ranks that it frees
 * go onto READY. */
static void replay(struct rank_clock *rank, struct link *links, struct rank_clock **ready)
{
    for (; rank->replayed < rank->marks.count; rank->replayed++) {
        const struct mark *mark = rank->by_time[rank->replayed];
        struct link *link = &links[mark->link];
        double delay_ns = rank->delay_count ? rank->delays[rank->delay_count - 1].ns : 0;
        double ns = node_ns(rank->node, mark->ticks) + delay_ns;
        if (!mark->link)
            continue;
        if (!mark->arrival) {
            link->latest_ns = fmax(link->latest_ns, ns);
            for (link->departures_left--; link->waiting && !link->departures_left;) {
                struct rank_clock *freed = link->waiting;
                link->waiting = freed->next;
                freed->next = *ready;
                *ready = freed;
            }
        } else if (link->departures_left) {
            rank->next = link->waiting;
            link->waiting = rank;
            return;
        } else if (ns < link->latest_ns) {
            *APPEND(rank->delays, rank->delay_count) =
                (struct delay){mark->ticks, delay_ns + ceil(link->latest_ns - ns)};
        }
    }
}

/* Lamport's logical clocks, in real time. */
static void delay_ranks(struct clocks *clocks, struct link *links, size_t link_count)
{
    for (size_t i = 0; i <= link_count; i++)
        links[i].latest_ns = -INFINITY;
    struct rank_clock *ready = NULL;
    for (struct rank_clock *rank = clocks->ranks; rank < clocks->ranks + clocks->rank_count;
         rank++) {
        for (size_t i = 0; i < rank->marks.count; i++)
            links[rank->marks.items[i].link].departures_left += !rank->marks.items[i].arrival;
        rank->by_time = marks_by_time(&rank->marks);
        rank->next = ready;
        ready = rank;
    }
    while (ready) {
        struct rank_clock *rank = ready;
        ready = rank->next;
        replay(rank, links, &ready);
    }
    for (size_t i = 0; i < clocks->rank_count; i++)
        free(clocks->ranks[i].by_time);
}

void clocks_align(struct clocks *clocks)
{
    /* With drift no fixed offsets will do, and the rounds would never end. */
    enum { MOST_ROUNDS = 32 };
    for (uint32_t id = 0; id < clocks->nodes.count; id++) {
        struct node *first = clocks->nodes.items[0], *node = clocks->nodes.items[id];
        node->start_ns =
            (double)(int64_t)((uint64_t)node->start_unix_ns - (uint64_t)first->start_unix_ns);
    }

    size_t link_count = channels_end(&clocks->channels);
    for (size_t i = 0; i < clocks->rank_count; i++)
        marks_link(&clocks->ranks[i].marks, &clocks->channels);
    channels_clear(&clocks->channels);
    if (link_count && clocks->nodes.count > 1) {
        struct link *links = xcalloc(link_count + 1, sizeof *links);
        for (int round = 0; round < MOST_ROUNDS && move_nodes(clocks, links, link_count);)
            round++;
        delay_ranks(clocks, links, link_count);
        free(links);
    }
    clocks->origin_ns = INFINITY;
    for (size_t i = 0; i < clocks->rank_count; i++)
        if (clocks->ranks[i].node)
            clocks->origin_ns = fmin(clocks->origin_ns,
                                     node_ns(clocks->ranks[i].node, clocks->ranks[i].start_ticks));
}

static const struct rank_clock *clock_of(const struct clocks *clocks, int32_t rank)
{
    return (size_t)rank < clocks->rank_count && clocks->ranks[rank].node ? &clocks->ranks[rank]
                                                                         : NULL;
}

int64_t clocks_ns(const struct clocks *clocks, int32_t rank, uint64_t ticks)
{
    const struct rank_clock *clock = clock_of(clocks, rank);
    if (!clock)
        return 0;
    size_t low = 0, high = clock->delay_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clock->delays[middle].ticks <= ticks)
            low = middle + 1;
        else
            high = middle;
    }
    double ns =
        node_ns(clock->node, ticks) + (low ? clock->delays[low - 1].ns : 0) - clocks->origin_ns;
    return (int64_t)fmin(fmax(ns, 0), 1e18);
}

uint64_t clocks_message(const struct clocks *clocks, int32_t rank, size_t nth)
{
    const struct rank_clock *clock = clock_of(clocks, rank);
    return clock && nth < clock->marks.count ? clock->marks.items[nth].link : 0;
}
