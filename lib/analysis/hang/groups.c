#include "analysis/hang/groups.h"

#include "analysis/stacks/stacks.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/sort.h"
#include "common/table.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>

/* Up to this many ranks are each shown with their own peer. */
enum { FEW = 8 };

/* Ranks that are doing the same. */
struct party {
    uint64_t key;
    struct rankset ranks;
    int32_t first;
    bool same_peer;
    UT_hash_handle hh;
};

static struct party *form_parties(const struct graph *graph, const struct rankset *ranks)
{
    struct party *parties = NULL, *party;
    bool by_peer = rankset_size(ranks) <= FEW;
    for (int32_t rank = -1; (rank = rankset_next(ranks, rank)) >= 0;) {
        const struct waiter *waiter = &graph->waits->ranks[rank];
        const struct mpi_op *lacks = graph->vertices[rank].lacks;
        uint64_t key = hash_number(waiter->state << 16 | waiter->call, lacks ? lacks->call : 0);
        if (waiter->where) /* Not the frame's address: one line is many addresses. */
            key = hash_number(hash_number(hash_number(key, (uintptr_t)waiter->where->file),
                                          (uintptr_t)waiter->where->function),
                              waiter->where->line);
        if (lacks && by_peer)
            key = hash_number(hash_number(key, lacks->peer), (uintptr_t)lacks->comm);
        HASH_FIND(hh, parties, &key, sizeof key, party);
        if (!party) {
            party = xcalloc(1, sizeof *party);
            *party = (struct party){.key = key, .first = rank, .same_peer = true};
            HASH_ADD(hh, parties, key, sizeof key, party);
        }
        const struct mpi_op *first = graph->vertices[party->first].lacks;
        party->same_peer &= lacks && first && lacks->peer == first->peer;
        rankset_add(&party->ranks, rank);
    }
    return parties;
}

static void free_party(struct party *party)
{
    rankset_clear(&party->ranks);
    free(party);
}

static void put_peer(FILE *out, const struct mpi_op *op)
{
    if (op->peer == PEER_ANY && op_receives(op))
        fputs(" from any rank", out);
    else if (op->peer >= 0 && (op_sends(op) || op_receives(op)))
        fprintf(out, " %s %d", op_sends(op) ? "to" : "from", op->peer);
    else if (op->peer >= 0 && mpi_call_info(op->call)->traits & IS_ROOTED)
        fprintf(out, " with root %d", op->peer);
    else if (op->peer >= 0 && op_is_one_sided(op))
        fprintf(out, " on %d", op->peer);
}

static void put_doing(FILE *out, const struct graph *graph, const struct party *party)
{
    const struct waiter *waiter = &graph->waits->ranks[party->first];
    const struct mpi_op *lacks = graph->vertices[party->first].lacks;
    const struct mpi_call_info *call = mpi_call_info(waiter->call);
    bool one = rankset_size(&party->ranks) == 1;
    const char *is = one ? "is" : "are", *has = one ? "has" : "have";
    switch (waiter->state) {
    case WAIT_UNKNOWN:
        fputs("left no record", out);
        break;
    case WAIT_EXITED:
        fprintf(out, "%s exited%s", has, waiter->where ? " after MPI_Finalize" : "");
        break;
    case WAIT_AT_WORK:
        fprintf(out, "%s at work%s%s", is, waiter->call ? " in " : "",
                waiter->call ? call->name : "");
        break;
    case WAIT_OUTSIDE:
        fprintf(out, "%s outside MPI", is);
        break;
    case WAIT_FINALIZING:
        fprintf(out, "%s gone on to MPI_Finalize", has);
        break;
    case WAIT_STUCK:
        fprintf(out, "%s%s in %s", waiter->polling ? "poll" : "wait", one ? "s" : "", call->name);
        if (lacks && (call->kind == KIND_WAIT || call->kind == KIND_TEST))
            fprintf(out, " for %s", mpi_call_info(lacks->call)->name);
        if (lacks && party->same_peer)
            put_peer(out, lacks);
        break;
    }
}

void put_where(FILE *out, const struct frame *where)
{
    if (where && where->file) {
        fprintf(out, " at %s:%d", basename(where->file), where->line);
    } else if (where) {
        char *name = frame_name(where);
        fprintf(out, " in %s", name);
        free(name);
    }
}

static void put_party(FILE *out, const struct graph *graph, const struct party *party)
{
    const struct waiter *waiter = &graph->waits->ranks[party->first];
    int64_t size = rankset_size(&party->ranks);
    char *list = rankset_text(&party->ranks, 3);
    if (size > FEW)
        fprintf(out, "%lld ranks (%s) ", (long long)size, list);
    else
        fprintf(out, "rank%s %s ", size == 1 ? "" : "s", list);
    free(list);
    put_doing(out, graph, party);
    if (!waiter->call && waiter->where && waiter->state != WAIT_EXITED) {
        char *phrase = frame_phrase(waiter->where);
        fprintf(out, ", in %s", phrase);
        free(phrase);
    } else {
        put_where(out, waiter->where);
    }
    const struct lock *lock = party->same_peer ? graph_lock_awaited(graph, party->first) : NULL;
    if (lock) {
        fprintf(out, " for the lock that rank %d took", lock->holder);
        put_where(out, lock->where);
    }
}

void put_doings(FILE *out, const struct graph *graph, const struct rankset *ranks)
{
    enum { MOST_CLAUSES = 4 };
    struct party *parties = form_parties(graph, ranks);
    int64_t unnamed = rankset_size(ranks);
    int clauses = 0;
    for (struct party *party = parties; party && clauses < MOST_CLAUSES; party = party->hh.next) {
        fputs(clauses++ ? "; " : "", out);
        put_party(out, graph, party);
        unnamed -= rankset_size(&party->ranks);
    }
    if (unnamed)
        fprintf(out, "; and %lld more rank%s", (long long)unnamed, unnamed > 1 ? "s" : "");
    TABLE_CLEAR(parties, free_party);
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* SEEN has a slot for each vertex, which holds LABEL once this group has been there. */
static void find_awaited(struct hang_group *group, const struct graph *graph, size_t *seen,
                         size_t label)
{
    int32_t *found = NULL;
    size_t count = 0;
    bool is_one = rankset_size(&group->ranks) == 1;
    for (int32_t rank = -1; (rank = rankset_next(&group->ranks, rank)) >= 0;) {
        group->seconds = fmax(group->seconds, graph->waits->ranks[rank].seconds);
        EACH_EDGE (graph, rank, target) {
            if (seen[*target] == label)
                continue;
            seen[*target] = label;
            if (*target < (uint32_t)graph->waits->rank_count)
                *APPEND(found, count) = (int32_t)*target;
            else
                EACH_EDGE (graph, *target, behind) {
                    if (*behind != (uint32_t)rank || !is_one)
                        *APPEND(found, count) = (int32_t)*behind;
                }
        }
    }
    SORT(found, count, compare_ranks);
    for (size_t i = 0; i < count; i++)
        rankset_add(&group->waits_for, found[i]);
    free(found);
}

static void add_groups(struct hang *hang, const struct graph *graph, const struct rankset *ranks,
                       size_t *seen)
{
    struct party *parties = form_parties(graph, ranks);
    for (struct party *party = parties; party; party = party->hh.next) {
        struct hang_group *group = APPEND(hang->groups, hang->group_count);
        size_t size;
        FILE *doing = open_memstream(&group->doing, &size);
        put_doing(doing, graph, party);
        fclose(doing);
        group->ranks = party->ranks;
        party->ranks = (struct rankset){0};
        group->where = graph->waits->ranks[party->first].where;
        group->at_fault = ranks == &hang->at_fault;
        find_awaited(group, graph, seen, hang->group_count);
    }
    TABLE_CLEAR(parties, free_party);
}

void hang_make_groups(struct hang *hang, const struct graph *graph)
{
    size_t *seen = xcalloc(graph->vertex_count, sizeof *seen);
    struct rankset others = {0};
    for (int32_t rank = 0; rank < graph->waits->rank_count; rank++)
        if (!rankset_has(&hang->at_fault, rank))
            rankset_add(&others, rank);
    add_groups(hang, graph, &hang->at_fault, seen);
    add_groups(hang, graph, &others, seen);
    rankset_clear(&others);
    free(seen);
}

void hang_print(FILE *out, const struct hang *hang)
{
    enum { MOST_LINES = 20 };
    for (size_t i = 0; i < hang->group_count && i < MOST_LINES; i++) {
        const struct hang_group *group = &hang->groups[i];
        char *who = rankset_phrase(&group->ranks), *whom = rankset_phrase(&group->waits_for);
        char *place = group->where ? frame_phrase(group->where) : NULL;
        fprintf(out, "%s %s %s%s%s", group->at_fault ? "  *" : "   ", who, group->doing,
                place ? ", in " : "", place ? place : "");
        if (group->seconds >= 0.1)
            fprintf(out, " (%s)", text_seconds(group->seconds).text);
        if (group->waits_for.range_count)
            fprintf(out, " -> %s", whom);
        putc('\n', out);
        free(place);
        free(whom);
        free(who);
    }
    if (hang->group_count > MOST_LINES)
        fprintf(out, "    and %zu more groups\n", hang->group_count - MOST_LINES);
}

json_t *hang_json(const struct hang *hang)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < hang->group_count; i++) {
        const struct hang_group *group = &hang->groups[i];
        json_t *place = group->where ? frame_json(group->where) : json_null();
        json_array_append_new(groups,
                              json_pack("{so so so so sf sb}", "ranks", rankset_json(&group->ranks),
                                        "doing", json_text(group->doing), "where", place,
                                        "waits_for", rankset_json(&group->waits_for), "seconds",
                                        group->seconds, "at_fault", group->at_fault));
    }
    return groups;
}
