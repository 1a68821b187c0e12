/* Who sends how much to whom. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/sort.h"

#include <inttypes.h>

enum { LINK_LIMIT = 1 << 18 };

static int heaviest_first(const void *left, const void *right)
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
    SORT(traffic->links, traffic->link_count, heaviest_first);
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

static void add_rank(struct merger *merger)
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

static struct cell share(struct cell_at at)
{
    return cell_share((double)((const struct link *)at.row)->bytes, at.table->whole);
}

static struct cell bytes_each(struct cell_at at)
{
    const struct link *link = at.row;
    return cell_real((double)link->bytes / (double)link->messages);
}

#define ROW struct link
static const struct column columns[] = {
    {"from", "From", FIELD(ROW, from), UNIT_RANK, .only = ~IN_TEXT},
    {"to", "To", FIELD(ROW, to), UNIT_RANK, .only = ~IN_TEXT},
    {NULL, "Share", COMPUTED(CELL_REAL, share), UNIT_SHARE, .only = IN_TEXT},
    {NULL, "Sent", FIELD(ROW, bytes), UNIT_BYTES, .only = IN_TEXT},
    {"messages", "Messages", FIELD(ROW, messages)},
    {"bytes", "Bytes", FIELD(ROW, bytes), UNIT_BYTES, .only = ~IN_TEXT},
    {NULL, "Each", COMPUTED(CELL_REAL, bytes_each), UNIT_BYTES, .only = IN_HTML},
    {NULL, "From", FIELD(ROW, from), .only = IN_TEXT, 8},
    {NULL, "To", FIELD(ROW, to), .only = IN_TEXT, 8},
    {0}};

/* The heaviest MOST links in order, found without sorting them all. The caller frees them. */
static struct link *heaviest_links(const struct traffic *traffic, size_t most)
{
    struct link *links = xcalloc(2 * most, sizeof *links), bar = {0};
    size_t count = 0;
    bool has_bar = false;
    for (size_t i = 0; i < traffic->link_count; i++) {
        if (has_bar && heaviest_first(&traffic->links[i], &bar) > 0)
            continue;
        links[count++] = traffic->links[i];
        if (count == 2 * most) {
            SORT(links, count, heaviest_first);
            count = most;
            bar = links[most - 1];
            has_bar = true;
        }
    }
    SORT(links, count, heaviest_first);
    return links;
}

static void list(const struct profile *profile, struct data_table *table)
{
    const struct traffic *traffic = &profile->traffic;
    TABLE_SET_ROWS(table, traffic->links, traffic->link_count);
    if (!(table->format & (IN_TEXT | IN_HTML)))
        return;
    table_cut(table);
    table->rows = table_own(table, heaviest_links(traffic, table->count));
    table->whole = (double)traffic->bytes;
    if (table->format == IN_HTML) {
        table->left_out = traffic->all_links - table->count;
        return;
    }
    table->title =
        table_own(table, xasprintf("Who sends to whom: %s in %" PRIu64 " messages, between %" PRIu64
                                   " pair%s of ranks",
                                   text_bytes(table->whole).text, traffic->messages,
                                   traffic->all_links, traffic->all_links == 1 ? "" : "s"));
    if (traffic->link_count < traffic->all_links)
        table->footer = table_own(
            table, xasprintf("  (only the heaviest %zu pairs are kept)", traffic->link_count));
}

const struct profile_table traffic_table = {
    .key = "traffic",
    .section = "traffic",
    .title = "The heaviest pairs",
    .if_empty = "No point-to-point messages were recorded.",
    .columns = columns,
    .add_rank = add_rank,
    .if_full = {TABLE_peer, "peers", "the table of who sends to whom is not complete"},
    .list = list,
};
