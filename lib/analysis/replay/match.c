/* Which send each receive goes with, and which calls make up one collective. */
#include "analysis/replay/steps.h"

#include "common/memory.h"

#include <stdlib.h>

/* The messages from one rank to another, and the first that each end has in this stretch. */
struct route {
    bool has[2];
    uint32_t first[2]; /* by whether it is the receiver's */
};

/* The sends of one channel that no receive has taken yet. */
struct queue {
    uint32_t head, tail;
};

struct matcher {
    struct replay *replay;
    struct pair_index route_ids, queue_ids, collective_ids;
    struct route *routes;
    struct queue *queues;
    uint32_t *collectives; /* their links */
    struct link *links;
    size_t route_count, queue_count, collective_count, link_count;
};

typedef void deed_visitor(struct matcher *matcher, struct lane *lane, struct step *step,
                          struct deed *deed);

static void visit_deeds(struct matcher *matcher, deed_visitor *visit)
{
    struct replay *replay = matcher->replay;
    for (struct lane *lane = replay->lanes; lane < replay->lanes + replay->lane_count; lane++)
        for (struct step *step = lane->steps + lane->first; step < lane->steps + lane->end; step++)
            EACH_DEED (lane, step, deed)
                visit(matcher, lane, step, deed);
}

static uint32_t route_of(struct matcher *matcher, const struct lane *lane, const struct deed *deed)
{
    bool sent = deed->kind == WINDOW_SENT;
    uint32_t id = pair_index_add(&matcher->route_ids, (uint32_t)(sent ? lane->rank : deed->peer),
                                 (uint32_t)(sent ? deed->peer : lane->rank));
    if (id == matcher->route_count)
        (void)APPEND(matcher->routes, matcher->route_count);
    return id;
}

static uint32_t add_link(struct matcher *matcher, uint32_t expected)
{
    APPEND(matcher->links, matcher->link_count)->expected = expected;
    return (uint32_t)matcher->link_count - 1;
}

static void join_collective(struct matcher *matcher, struct deed *deed)
{
    uint32_t id = pair_index_add(&matcher->collective_ids, deed->nth, deed->channel);
    if (id == matcher->collective_count) {
        *APPEND(matcher->collectives, matcher->collective_count) = add_link(matcher, 0);
        add_link(matcher, 0);
    }
    deed->link = matcher->collectives[id];
    matcher->links[deed->link].expected++;
    matcher->links[deed->link + 1].expected += deed->is_root;
}

/* A message's `link` holds its route until it is matched. */
static void survey(struct matcher *matcher, struct lane *lane, struct step *step, struct deed *deed)
{
    (void)step;
    if (deed->kind == WINDOW_COLLECTIVE) {
        join_collective(matcher, deed);
        return;
    }
    deed->link = route_of(matcher, lane, deed);
    struct route *route = &matcher->routes[deed->link];
    bool received = deed->kind == WINDOW_RECEIVED;
    if (!route->has[received])
        route->first[received] = deed->nth;
    route->has[received] = true;
}

/* NULL for a message whose other end came before the stretch. */
static struct queue *take_queue(struct matcher *matcher, struct deed *deed)
{
    uint32_t route_id = deed->link;
    const struct route *route = &matcher->routes[route_id];
    bool other = deed->kind == WINDOW_SENT;
    deed->link = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): survey has made every route
    if (!route->has[other] || (int32_t)(deed->nth - route->first[other]) < 0)
        return NULL;
    uint32_t id = pair_index_add(&matcher->queue_ids, route_id, deed->channel);
    if (id == matcher->queue_count)
        (void)APPEND(matcher->queues, matcher->queue_count);
    return &matcher->queues[id];
}

static void place_link(struct matcher *matcher, uint32_t link, const struct lane *lane,
                       const struct step *step)
{
    matcher->links[link].lane = (uint32_t)(lane - matcher->replay->lanes);
    matcher->links[link].step = (uint32_t)(step - lane->steps);
}

static void queue_send(struct matcher *matcher, struct lane *lane, struct step *step,
                       struct deed *deed)
{
    struct queue *queue = deed->kind == WINDOW_SENT ? take_queue(matcher, deed) : NULL;
    if (!queue)
        return;
    deed->link = add_link(matcher, 0);
    place_link(matcher, deed->link, lane, step);
    *(queue->head ? &matcher->links[queue->tail].next : &queue->head) = deed->link;
    queue->tail = deed->link;
}

static void match_receive(struct matcher *matcher, struct lane *lane, struct step *step,
                          struct deed *deed)
{
    struct queue *queue = deed->kind == WINDOW_RECEIVED ? take_queue(matcher, deed) : NULL;
    if (!queue || !queue->head)
        return;
    struct link *link = &matcher->links[queue->head];
    const struct lane *sender = &matcher->replay->lanes[link->lane];
    /* Channels can overtake each other at a window's edge. This one's send came before it. */
    if (sender->host == lane->host && sender->steps[link->step].enter > step->end + 1e-6)
        return;
    deed->link = queue->head;
    queue->head = link->next;
    link->expected = 1;
    place_link(matcher, deed->link, lane, step);
}

static void drop_partial(struct matcher *matcher, struct lane *lane, struct step *step,
                         struct deed *deed)
{
    (void)lane, (void)step;
    const struct replay *replay = matcher->replay;
    uint32_t needed = deed->kind == WINDOW_COLLECTIVE
                          ? replay->comm_sizes[pair_index_find(&replay->comms, deed->channel, 0)]
                          : 1;
    if (matcher->links[deed->link].expected != needed)
        deed->link = 0;
}

struct link *replay_match(struct replay *replay)
{
    struct matcher matcher = {.replay = replay};
    add_link(&matcher, 0);
    visit_deeds(&matcher, survey);
    visit_deeds(&matcher, queue_send);
    visit_deeds(&matcher, match_receive);
    visit_deeds(&matcher, drop_partial);
    pair_index_clear(&matcher.route_ids);
    pair_index_clear(&matcher.queue_ids);
    pair_index_clear(&matcher.collective_ids);
    free(matcher.routes);
    free(matcher.queues);
    free(matcher.collectives);
    return matcher.links;
}
