/* Each rank makes claims: "in the calls with this key, the arguments were these". The first claim
 * with a key stands for all, and a later one that differs starts a dispute. */
#include "analysis/misuse/agreement.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum claim_kind {
    CLAIM_CALL,  /* one call, by its instance */
    CLAIM_SITE,  /* all calls of a site, by the sum of their instances */
    CLAIM_GROUP, /* likewise, all calls with one set of members */
    CLAIM_TOTAL, /* which calls a rank that finished made with those members */
};

struct claim {
    union {
        struct collective_call call;
        struct {
            uint64_t arguments, types, balance;
        } sums;
    };
    uint64_t members;
    int32_t rank, last_rank;
    int32_t agreeing, awaited; /* `awaited` is the members whose balance has not been added */
};

struct group_sum {
    uint64_t members, calls, instances, arguments, balance;
    int32_t size;
    bool is_unsized, is_torn;
    const struct collective_record *latest;
};

static bool calls_differ(const struct collective_call *a, const struct collective_call *b)
{
    bool are_sized = a->bytes != SIZE_UNKNOWN && b->bytes != SIZE_UNKNOWN;
    return a->call != b->call || a->root != b->root ||
           (are_sized && (a->op != b->op || a->bytes != b->bytes || a->counts != b->counts)) ||
           (a->types && b->types && a->types != b->types);
}

static struct dispute *start_dispute(struct agreement *agreement, uint32_t id, int32_t rank)
{
    const struct claim *claim = &agreement->claims[id];
    for (size_t i = 0; i < agreement->dispute_count; i++)
        if (agreement->disputes[i].members == claim->members)
            return agreement->disputes[i].claim == id ? &agreement->disputes[i] : NULL;
    if (agreement->dispute_count == MOST_DISPUTES)
        return NULL;
    struct dispute *dispute = &agreement->disputes[agreement->dispute_count++];
    *dispute =
        (struct dispute){claim->members, id, .sides = {{.rank = claim->rank}, {.rank = rank}}};
    return dispute;
}

static void make_claim(struct agreement *agreement, enum claim_kind kind, uint64_t key,
                       struct claim claim)
{
    uint32_t count = agreement->claim_ids.count,
             id = pair_index_add(&agreement->claim_ids, key, kind);
    if (id == count) {
        agreement->claims = xgrow(agreement->claims, count, sizeof claim);
        claim.agreeing = 1;
        claim.awaited--;
        agreement->claims[id] = claim;
        return;
    }
    struct claim *first = &agreement->claims[id];
    if (first->rank == claim.rank || first->last_rank == claim.rank)
        return;
    bool differs = kind == CLAIM_CALL ? calls_differ(&first->call, &claim.call)
                                      : first->sums.arguments != claim.sums.arguments ||
                                            (first->sums.types && claim.sums.types &&
                                             first->sums.types != claim.sums.types);
    first->last_rank = claim.rank;
    first->agreeing += !differs;
    if (kind != CLAIM_CALL && claim.awaited > 0) {
        first->sums.balance += claim.sums.balance;
        first->awaited--;
    }
    struct dispute *dispute = differs ? start_dispute(agreement, id, claim.rank) : NULL;
    if (dispute)
        rankset_add(&dispute->dissenters, claim.rank);
}

static struct group_sum *group_of(struct agreement *agreement, size_t *count, uint64_t members)
{
    for (size_t i = *count; i--;)
        if (agreement->groups[i].members == members)
            return &agreement->groups[i];
    if (*count == agreement->group_room)
        APPEND(agreement->groups, agreement->group_room)->members = members;
    agreement->groups[*count] = (struct group_sum){.members = members};
    return &agreement->groups[(*count)++];
}

static void claim_site(struct agreement *agreement, const struct collective_record *record,
                       int32_t rank)
{
    struct claim claim = {
        .call = record->first, .members = record->members, .rank = rank, .last_rank = rank};
    make_claim(agreement, CLAIM_CALL, claim.call.instance, claim);
    claim.call = record->latest;
    if (record->calls > 1)
        make_claim(agreement, CLAIM_CALL, claim.call.instance, claim);
    claim.sums.arguments = record->arguments;
    claim.sums.types = record->flags & COLLECTIVE_UNTYPED ? 0 : record->types;
    claim.sums.balance = record->balance;
    claim.awaited = record->size;
    if (!(record->flags & COLLECTIVE_UNSIZED) &&
        (record->calls > 1 || record->first.bytes == SIZE_VARIES))
        make_claim(agreement, CLAIM_SITE, record->instances, claim);
}

static void claim_group(struct agreement *agreement, const struct group_sum *group,
                        const struct view *view)
{
    int32_t rank = view->rank.rank;
    struct claim claim = {.sums.arguments = group->instances,
                          .members = group->members,
                          .rank = rank,
                          .last_rank = rank};
    if (has_finished(view))
        make_claim(agreement, CLAIM_TOTAL, group->members, claim);
    if (group->is_unsized || !group->latest)
        return;
    /* In a job that was stopped, some ranks are one call further than the others. */
    claim.sums.arguments = group->arguments - collective_term(&group->latest->latest);
    if (!has_finished(view) && group->calls > 1)
        make_claim(agreement, CLAIM_GROUP, group->instances - group->latest->latest.instance,
                   claim);
    claim.sums.arguments = group->arguments;
    claim.sums.balance = group->balance;
    claim.awaited = group->size;
    make_claim(agreement, CLAIM_GROUP, group->instances, claim);
}

void agreement_add_rank(struct agreement *agreement, const struct view *view)
{
    if (checks_flags(view) & CHECKS_COLLECTIVES_UNSURE || view->tables[TABLE_comm].dropped ||
        view->tables[TABLE_members].dropped)
        return;
    size_t count = 0;
    VIEW_EACH (view, collective, record) {
        if (record->size < 2)
            continue;
        struct group_sum *group = group_of(agreement, &count, record->members);
        group->is_torn |= record->seal != collective_seal(record);
        group->size = record->size;
        if (!record->calls || record->seal != collective_seal(record))
            continue;
        claim_site(agreement, record, view->rank.rank);
        group->calls += record->calls;
        group->instances += record->instances;
        group->arguments += record->arguments;
        group->balance += record->balance;
        group->is_unsized |= record->flags & COLLECTIVE_UNSIZED;
        if (!group->latest || record->order > group->latest->order)
            group->latest = record;
    }
    for (size_t i = 0; i < count && !view->tables[TABLE_collective].dropped; i++)
        if (!agreement->groups[i].is_torn)
            claim_group(agreement, &agreement->groups[i], view);
}

bool agreement_end(struct agreement *agreement)
{
    for (uint32_t id = 0; id < agreement->claim_ids.count; id++) {
        const struct claim *claim = &agreement->claims[id];
        struct dispute *dispute = claim->awaited == 0 && claim->sums.balance
                                      ? start_dispute(agreement, id, claim->last_rank)
                                      : NULL;
        if (dispute && !dispute->dissenters.range_count)
            dispute->is_unbalanced = true;
    }
    return agreement->dispute_count;
}

void agreement_revisit(struct agreement *agreement, struct symbols *symbols,
                       const struct view *view)
{
    for (size_t i = 0; i < 2 * agreement->dispute_count; i++) {
        struct dispute_side *side = &agreement->disputes[i / 2].sides[i % 2];
        if (side->rank != view->rank.rank)
            continue;
        VIEW_EACH (view, collective, record)
            if (record->members == agreement->disputes[i / 2].members && record->calls &&
                record->seal == collective_seal(record))
                *APPEND(side->sites, side->count) = (struct collective_site){
                    *record, call_site_of(symbols, view, record->site, record->first.call)};
    }
}

static struct phrase argument_phrase(const struct collective_call *call,
                                     const struct collective_call *other, bool is_second)
{
    static const char *const operators[] = {"no operator",
#define X(name, NAME) "MPI_" #NAME,
                                            MPI_OPERATORS(X)
#undef X
                                                "a user-defined operator"};
    struct phrase phrase = {""};
    if (call->call != other->call)
        return phrase;
    if (call->root != other->root && call->root < 0)
        snprintf(phrase.text, sizeof phrase.text, " with an invalid root");
    else if (call->root != other->root)
        snprintf(phrase.text, sizeof phrase.text, " with root %d", call->root);
    else if (call->op != other->op)
        snprintf(phrase.text, sizeof phrase.text, " with %s",
                 operators[call->op <= OPERATOR_USER ? call->op : 0]);
    else if (call->counts != other->counts)
        snprintf(phrase.text, sizeof phrase.text, " with %s array of counts",
                 is_second ? "another" : "one");
    else if (call->bytes != other->bytes)
        snprintf(phrase.text, sizeof phrase.text, " with %" PRId64 " bytes", call->bytes);
    else
        snprintf(phrase.text, sizeof phrase.text, " with %s%s", basic_type(call->basic)->name,
                 call->basic == other->basic ? " and then other types" : "");
    return phrase;
}

#define EACH_SITE(side, item)                                                                      \
    for (const struct collective_site *item = (side)->sites;                                       \
         item && item < (side)->sites + (side)->count; item++)

static const char KIND[] = "mpi_collective_mismatch";

/* Sites are in the order of their first calls, and the earliest difference explains the rest. */
static struct report *report_call(struct reports *reports, const struct dispute_side *odd,
                                  const struct dispute_side *usual, bool firsts_only)
{
    EACH_SITE (odd, ours)
        EACH_SITE (usual, theirs)
            for (int i = 0; i < (firsts_only ? 1 : 4); i++) {
                const struct collective_call *a =
                    i & 2 ? &ours->record.latest : &ours->record.first;
                const struct collective_call *b =
                    i & 1 ? &theirs->record.latest : &theirs->record.first;
                if (a->instance == b->instance && calls_differ(a, b))
                    return reports_add(
                        reports, KIND, odd->rank, ours->site, theirs->site,
                        "Collectives differ: rank %d called %s%s, where rank %d called %s%s.",
                        odd->rank, CALL_AT(ours->site), argument_phrase(a, b, false).text,
                        usual->rank, CALL_AT(theirs->site), argument_phrase(b, a, true).text);
            }
    return NULL;
}

static const struct collective_site *twin_of(const struct collective_site *ours,
                                             const struct dispute_side *side)
{
    EACH_SITE (side, theirs)
        if (theirs->record.instances == ours->record.instances)
            return theirs;
    return NULL;
}

static struct report *report_site(struct reports *reports, const struct dispute_side *odd,
                                  const struct dispute_side *usual)
{
    EACH_SITE (odd, ours) {
        const struct collective_site *theirs = twin_of(ours, usual);
        uint32_t flags = theirs ? ours->record.flags | theirs->record.flags : COLLECTIVE_UNSIZED;
        bool is_type = theirs && ours->record.arguments == theirs->record.arguments;
        if (!(flags & COLLECTIVE_UNSIZED) &&
            (!is_type ||
             (!(flags & COLLECTIVE_UNTYPED) && ours->record.types != theirs->record.types)))
            return reports_add(
                reports, KIND, odd->rank, ours->site, theirs->site,
                "Collectives differ: rank %d's %s and rank %d's %s had a different %s in at least "
                "one of their %" PRIu64 " calls.",
                odd->rank, CALL_AT(ours->site), usual->rank, CALL_AT(theirs->site),
                is_type ? "type" : "root, operator or size", ours->record.calls);
    }
    return NULL;
}

static uint64_t calls_at(const struct dispute_side *side, const struct call_site *site)
{
    uint64_t calls = 0;
    EACH_SITE (side, item)
        calls += !site || call_sites_equal(item->site, *site) ? item->record.calls : 0;
    return calls;
}

/* No single call is known to differ, so this names a line where the two ranks part. */
static struct report *report_order(struct reports *reports, const struct dispute_side *a,
                                   const struct dispute_side *b)
{
    bool is_b_ahead = calls_at(b, NULL) > calls_at(a, NULL);
    const struct dispute_side *more = is_b_ahead ? b : a, *fewer = is_b_ahead ? a : b;
    const struct collective_site *apart = NULL;
    EACH_SITE (more, site)
        if (!twin_of(site, fewer) &&
            (!apart || (calls_at(more, &apart->site) <= calls_at(fewer, &apart->site) &&
                        calls_at(more, &site->site) > calls_at(fewer, &site->site))))
            apart = site;
    if (!apart)
        return NULL;
    return reports_add(reports, KIND, more->rank, apart->site, NO_SITE,
                       "Collectives differ in number, order or arguments: rank %d made %" PRIu64
                       " and rank %d made %" PRIu64
                       " collective calls on the same communicators. Look first at the %s, "
                       "where their counts are %" PRIu64 " and %" PRIu64 ".",
                       more->rank, calls_at(more, NULL), fewer->rank, calls_at(fewer, NULL),
                       CALL_AT(apart->site), calls_at(more, &apart->site),
                       calls_at(fewer, &apart->site));
}

static void report_balance(struct agreement *agreement, struct reports *reports,
                           const struct dispute *dispute)
{
    const struct collective_site *found = NULL;
    int count = 0;
    EACH_SITE (&dispute->sides[0], site) {
        uint32_t id = pair_index_find(&agreement->claim_ids, site->record.instances, CLAIM_SITE);
        if (id == dispute->claim) {
            found = site;
            count = 1;
            break;
        }
        if (site->record.balance && (id == INDEX_ABSENT || agreement->claims[id].awaited) &&
            !count++)
            found = site;
    }
    if (found)
        reports_add(
            reports, KIND, dispute->sides[0].rank, found->site, NO_SITE,
            "Collectives differ: in the %s%s, the size that one rank sends is not the size that "
            "its receiver expects.",
            CALL_AT(found->site),
            count > 1 ? ", or in another call with counts for each rank" : "");
}

void agreement_report(struct agreement *agreement, struct reports *reports)
{
    for (size_t i = 0; i < agreement->dispute_count; i++) {
        const struct dispute *dispute = &agreement->disputes[i];
        if (dispute->is_unbalanced) {
            report_balance(agreement, reports, dispute);
            continue;
        }
        bool is_first_odd =
            agreement->claims[dispute->claim].agreeing < rankset_size(&dispute->dissenters);
        const struct dispute_side *odd = &dispute->sides[!is_first_odd],
                                  *usual = &dispute->sides[is_first_odd];
        struct report *report = report_call(reports, odd, usual, true);
        report = report ? report : report_call(reports, odd, usual, false);
        report = report ? report : report_site(reports, odd, usual);
        if (report && !is_first_odd)
            rankset_add_all(&report->ranks, &dispute->dissenters);
        if (!report)
            report_order(reports, odd, usual);
    }
}

void agreement_clear(struct agreement *agreement)
{
    for (size_t i = 0; i < agreement->dispute_count; i++) {
        rankset_clear(&agreement->disputes[i].dissenters);
        free(agreement->disputes[i].sides[0].sites);
        free(agreement->disputes[i].sides[1].sites);
    }
    pair_index_clear(&agreement->claim_ids);
    free(agreement->claims);
    free(agreement->groups);
    *agreement = (struct agreement){0};
}
