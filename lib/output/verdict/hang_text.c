#include "output/verdict/hang_text.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/stacks/stacks_print.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

static const char same_collectives[] =
    "all ranks of a communicator must make the same collective calls, in the same order and with "
    "the same root: look for a branch, a loop count or an early return that differs between ranks";
static const char crossed_collectives[] =
    "these ranks are in collective calls on different communicators, files or windows, and a "
    "library such as HDF5 has its own: every rank must make all such calls in the same order. Look "
    "for one that only some ranks make";
static const char check_arguments[] =
    "check that all ranks give the call matching counts, datatypes and tags. If they do, the call "
    "may just be slow, or delayed by the network or a file system";
static const char no_more_calls[] =
    "the rank that the others wait for will make no more MPI calls: check that each send has its "
    "receive, that no rank leaves a loop early, and that no node was lost";

static const struct {
    const char *opening, *advice;
} kinds[HANG_KIND_COUNT] = {
    [HANG_NONE] = {"no rank is stuck in MPI", NULL},
    [HANG_NO_MPI] = {"no MPI call was recorded", NULL},
    [HANG_UNBLOCKED] = {"no rank is blocking another, but ", NULL},
    [HANG_INSIDE_COLLECTIVE] =
        {"a collective has not finished, although all its ranks have entered it: ",
         check_arguments},
    [HANG_INSIDE_CALL] = {"a call has not returned: ", check_arguments},
    [HANG_STRAGGLER] = {"straggler: ", NULL},
    [HANG_DEADLOCK] =
        {"deadlock: ",
         "each rank in the cycle waits for another to go first: make the calls in the same order "
         "on all of them. For an exchange, use MPI_Sendrecv, or post MPI_Irecv before sending, "
         "because MPI_Send of a large message waits until it is received"},
    [HANG_COLLECTIVES_DIFFER] = {"collectives do not match: ", same_collectives},
    [HANG_COLLECTIVE_SKIPPED] = {"deadlock over a skipped collective: ", same_collectives},
    [HANG_UNMATCHED] = {"deadlock over an unmatched call: ",
                        "one rank entered the collective without making the call that another is "
                        "waiting for: check the peer, the tag and the number of messages on both "
                        "sides, and that no message is sent or received only after the collective"},
    [HANG_TAG] = {"a tag does not match: ",
                  "give the send and the receive the same tag, or receive with MPI_ANY_TAG; if the "
                  "tag is computed from a direction or a rank, both sides must use the sender's"},
    [HANG_COMMUNICATOR] = {"a communicator does not match: ",
                           "give the send and the receive the same communicator: a copy made by "
                           "MPI_Comm_dup or MPI_Cart_create is a different communicator"},
    [HANG_LOCK] = {"a lock is not released: ",
                   "call MPI_Win_unlock before waiting for ranks that need the same lock: look for "
                   "a branch or an early return that skips it"},
    [HANG_DESERTED] = {"a wait that cannot end: ", no_more_calls},
    [HANG_MISSING] = {"a rank is missing: ", no_more_calls},
};

static bool are_all_in_collectives(const struct hang_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct hang_group *group = &groups->items[i];
        uint16_t call = group->request_call ? group->request_call : group->call;
        if (!(mpi_call_info(call)->traits & IS_COLLECTIVE))
            return false;
    }
    return groups->count > 0;
}

char *hang_advice(const struct hang *hang)
{
    if (hang->kind == HANG_DEADLOCK && are_all_in_collectives(&hang->culprits))
        return xstrdup(crossed_collectives);
    int32_t rank = rankset_next(&hang->at_fault, -1);
    if (hang->kind == HANG_STRAGGLER)
        return xasprintf("rank %d is either slow or in a loop that cannot end; to see its "
                         "variables, run the job under debug-ranks --ranks %d with --hang-timeout",
                         rank, rank);
    return kinds[hang->kind].advice ? xstrdup(kinds[hang->kind].advice) : NULL;
}

static void put_waiting(FILE *out, const struct hang_group *group, bool one)
{
    static const char *const roles[] = {[ROLE_SOURCE] = "from",
                                        [ROLE_DESTINATION] = "to",
                                        [ROLE_ROOT] = "with root",
                                        [ROLE_TARGET] = "on"};
    const struct mpi_call_info *call = mpi_call_info(group->call);
    fprintf(out, "%s%s in %s", call->traits & IS_POLL ? "poll" : "wait", one ? "s" : "",
            call->name);
    if (group->request_call)
        fprintf(out, " for %s", mpi_call_info(group->request_call)->name);
    if (group->peer_role == ROLE_ANY_SOURCE)
        fputs(" from any rank", out);
    else if (group->peer_role != ROLE_NO_PEER)
        fprintf(out, " %s %d", roles[group->peer_role], group->peer);
}

static void put_doing(FILE *out, const struct hang_group *group)
{
    bool one = rankset_size(&group->ranks) == 1;
    const char *is = one ? "is" : "are", *has = one ? "has" : "have";
    switch (group->state) {
    case WAIT_UNKNOWN:
        fputs("left no record", out);
        break;
    case WAIT_EXITED:
        fprintf(out, "%s exited%s", has, group->where ? " after MPI_Finalize" : "");
        break;
    case WAIT_AT_WORK:
        fprintf(out, "%s at work%s%s", is, group->call ? " in " : "",
                group->call ? mpi_call_info(group->call)->name : "");
        break;
    case WAIT_OUTSIDE:
        fprintf(out, "%s outside MPI", is);
        break;
    case WAIT_FINALIZING:
        fprintf(out, "%s gone on to MPI_Finalize", has);
        break;
    case WAIT_STUCK:
        put_waiting(out, group, one);
        break;
    }
}

char *hang_group_doing(const struct hang_group *group)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    put_doing(out, group);
    fclose(out);
    return text;
}

static void put_where(FILE *out, const struct frame *where)
{
    if (where && where->file) {
        fprintf(out, " at %s:%d", basename(where->file), where->line);
    } else if (where) {
        char *name = frame_name(where);
        fprintf(out, " in %s", name);
        free(name);
    }
}

static void put_group(FILE *out, const struct hang_group *group)
{
    enum { MOST_UNCOUNTED = 8 };
    int64_t size = rankset_size(&group->ranks);
    char *list = rankset_text(&group->ranks, 3);
    if (size > MOST_UNCOUNTED)
        fprintf(out, "%lld ranks (%s) ", (long long)size, list);
    else
        fprintf(out, "rank%s %s ", size == 1 ? "" : "s", list);
    free(list);
    put_doing(out, group);
    if (group->called) {
        fprintf(out, ", in %s, called", group->called);
        put_where(out, group->where);
    } else if (!group->call && group->where && group->state != WAIT_EXITED) {
        char *phrase = frame_phrase(group->where);
        fprintf(out, ", in %s", phrase);
        free(phrase);
    } else {
        put_where(out, group->where);
    }
    if (group->lock_holder >= 0) {
        fprintf(out, " for the lock that rank %d took", group->lock_holder);
        put_where(out, group->lock_where);
    }
}

static void put_groups(FILE *out, const struct hang_groups *groups)
{
    enum { MOST_CLAUSES = 4 };
    int64_t unnamed = 0;
    for (size_t i = 0; i < groups->count && i < MOST_CLAUSES; i++) {
        fputs(i ? "; " : "", out);
        put_group(out, &groups->items[i]);
    }
    for (size_t i = MOST_CLAUSES; i < groups->count; i++)
        unnamed += rankset_size(&groups->items[i].ranks);
    if (unnamed)
        fprintf(out, "; and %lld more rank%s", (long long)unnamed, unnamed > 1 ? "s" : "");
}

static void put_message(FILE *out, enum hang_kind kind, const struct stray_message *message)
{
    if (kind == HANG_TAG)
        fprintf(out, " for tag %d, but rank %d sent tag %d", message->wanted_tag, message->sender,
                message->sent_tag);
    else if (kind == HANG_COMMUNICATOR)
        fprintf(out, ", but rank %d sent that tag on another communicator", message->sender);
    else
        fprintf(out, "; rank %d has not received what rank %d sent it", message->receiver,
                message->sender);
    put_where(out, message->where);
}

char *hang_sentence(const struct hang *hang)
{
    if (!hang->groups.count)
        return NULL;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(kinds[hang->kind].opening, out);
    put_groups(out, &hang->culprits);
    if (hang->culprits.count && hang->victims.count)
        fputs(", while ", out);
    put_groups(out, &hang->victims);
    if (hang->message.exists)
        put_message(out, hang->kind, &hang->message);
    if (hang->unknown_peers_call)
        fprintf(out, "; it is not known which ranks %s needs, so some of these may not be at fault",
                mpi_call_info(hang->unknown_peers_call)->name);
    if (hang->lacks_requests)
        fputs("; not all open requests were recorded, so ranks may wait for others too", out);
    fclose(out);
    return text;
}

void hang_print(FILE *out, const struct hang *hang)
{
    enum { MOST_LINES = 20 };
    for (size_t i = 0; i < hang->groups.count && i < MOST_LINES; i++) {
        const struct hang_group *group = &hang->groups.items[i];
        char *who = rankset_phrase(&group->ranks), *whom = rankset_phrase(&group->waits_for);
        char *place = group->where ? frame_phrase(group->where) : NULL;
        fprintf(out, "%s %s ", group->at_fault ? "  *" : "   ", who);
        put_doing(out, group);
        if (group->called)
            fprintf(out, ", in %s", group->called);
        if (place)
            fprintf(out, ", %sin %s", group->called ? "called " : "", place);
        if (group->seconds >= 0.1)
            fprintf(out, " (%s)", text_seconds(group->seconds).text);
        if (group->waits_for.range_count)
            fprintf(out, " -> %s", whom);
        putc('\n', out);
        free(place);
        free(whom);
        free(who);
    }
    if (hang->groups.count > MOST_LINES)
        fprintf(out, "    and %zu more groups\n", hang->groups.count - MOST_LINES);
}

json_t *hang_json(const struct hang *hang)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < hang->groups.count; i++) {
        const struct hang_group *group = &hang->groups.items[i];
        char *doing = hang_group_doing(group);
        json_t *place = group->where ? frame_json(group->where) : json_null();
        json_array_append_new(groups,
                              json_pack("{so so so so sf sb}", "ranks", rankset_json(&group->ranks),
                                        "doing", json_text(doing), "where", place, "waits_for",
                                        rankset_json(&group->waits_for), "seconds", group->seconds,
                                        "at_fault", group->at_fault));
        free(doing);
    }
    return groups;
}
