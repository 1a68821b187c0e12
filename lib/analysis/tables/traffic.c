/* Who sends how much to whom. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/sort.h"

enum { LINK_LIMIT = 1 << 18 };

int profile_link_order(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    int order = LARGER_FIRST(a->bytes, b->bytes);
    order = order ? order : SMALLER_FIRST(a->from, b->from);
    return order ? order : SMALLER_FIRST(a->to, b->to);
}

static void keep_link(struct merger *merger, const struct link *link)
{
    struct traffic *traffic = &merger->profile->traffic;
    if (link->bytes < merger->lightest_link)
        return;
    *APPEND(traffic->links, traffic->link_count) = *link;
    if (traffic->link_count < LINK_LIMIT)
        return;
    SORT(traffic->links, traffic->link_count, profile_link_order);
    traffic->link_count = LINK_LIMIT / 2;
    merger->lightest_link = traffic->links[traffic->link_count - 1].bytes + 1;
}

static uint32_t cell_of(const struct traffic *traffic, int32_t rank)
{
    uint32_t cell = (uint32_t)rank / traffic->ranks_per_cell;
    return cell < traffic->side ? cell : traffic->side - 1;
}

static void add_link(struct merger *merger, const struct link *link)
{
    struct traffic *traffic = &merger->profile->traffic;
    if (!traffic->cells) {
        uint32_t ranks = (uint32_t)merger->view->rank.ranks;
        traffic->ranks_per_cell = (ranks - 1) / MATRIX_SIDE_LIMIT + 1;
        traffic->side = (ranks - 1) / traffic->ranks_per_cell + 1;
        traffic->cells = xcalloc((size_t)traffic->side * traffic->side, sizeof *traffic->cells);
    }
    traffic->cells[cell_of(traffic, link->from) * traffic->side + cell_of(traffic, link->to)] +=
        link->bytes;
    traffic->all_links++;
    traffic->messages += link->messages;
    traffic->bytes += link->bytes;
    keep_link(merger, link);
}

static int by_receiver(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return SMALLER_FIRST(a->to, b->to);
}

void merge_traffic(struct merger *merger)
{
    const struct view *view = merger->view;
    struct link *links = xreallocarray(NULL, VIEW_COUNT(view, peer), sizeof *links);
    size_t count = 0;
    bool threaded = false;
    VIEW_EACH (view, peer, peer) {
        threaded |= peer->thread != VIEW_RECORDS(view, peer)->thread;
        if (peer->messages && peer->rank >= 0 && peer->rank < view->rank.ranks)
            links[count++] = (struct link){merger->rank, peer->rank, peer->messages, peer->bytes};
    }
    /* Each thread has a record of its own for a peer. */
    if (threaded)
        SORT(links, count, by_receiver);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && links[i + 1].to == links[i].to) {
            links[i + 1].messages += links[i].messages;
            links[i + 1].bytes += links[i].bytes;
        } else
            add_link(merger, &links[i]);
    }
    free(links);
}
