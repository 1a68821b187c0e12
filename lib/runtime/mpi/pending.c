#include "runtime/mpi/pending.h"

#include "common/sigsafe/hash.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/events.h"
#include "runtime/mpi/loans.h"
#include "runtime/mpi/status.h"

/* A site's calls are all checked thoroughly at first, and later one in so many. */
enum { ALWAYS_THOROUGH = 1024, LATER_THOROUGH = 32 };

void pending_begin_call(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    uint32_t calls = c->site->strict_calls++;
    c->strict.is_thorough = calls < ALWAYS_THOROUGH || hash_number(0, calls) % LATER_THOROUGH == 0;
    if (mpi_call_info(current->call)->traits & IS_UNCOUNTED)
        return;
    loans_lock();
    loans_begin_call(c);
    loans_unlock();
}

void pending_use(struct mpi_thread *c, struct buffer_use use)
{
    const struct operation *current = &c->in.activity->current;
    struct strict_call *call = &c->strict;
    for (int i = 0; i < call->use_count; i++)
        if (uses_conflict(use, call->uses[i]))
            misuse_note_sizes(MISUSE_OVERLAP, current, 0, 0);
    if (call->use_count < MOST_USES)
        call->uses[call->use_count++] = use;
    const struct mpi_call_info *info = mpi_call_info(current->call);
    if (info->traits & IS_PERSISTENT || info->kind == KIND_WINDOW)
        return;
    loans_lock();
    bool is_alone = !loans_find_overlap(current, use);
    loans_unlock();
    if (is_alone && call->is_thorough && loans_can_watch(current->call, use))
        watch_begin(&call->watch, use.low, use.high);
}

static void activate(struct mpi_thread *c, struct loan *loan)
{
    loan->is_active = true;
    loan_lend(c, loan);
    for (int i = 0; i < 2; i++)
        loan->event_ids[i] = loan->events[i].kind ? events_add(c, &loan->events[i]) : 0;
}

static void log_blocking(struct mpi_thread *c, struct strict_call *call)
{
    struct logged_record *first = &call->events[0], *receive = &call->events[1];
    const struct operation *current = &c->in.activity->current;
    first->flags |= receive->kind ? 0 : LOGGED_BLOCKS;
    receive->flags |= LOGGED_BLOCKS;
    uint32_t id = first->kind ? events_add(c, first) : 0;
    if (!receive->kind)
        return;
    events_arrived(*receive, events_add(c, receive), current->peer,
                   (struct arrival){.tag = current->tag, .bytes = c->received});
    events_complete(c, id, 0);
}

static void keep(struct mpi_thread *c, const struct strict_call *call,
                 const struct mpi_call_info *info)
{
    const struct operation *current = &c->in.activity->current;
    struct loan *loan = loans_add();
    if (!loan) {
        if (call->events[0].kind || call->events[1].kind)
            misuse_flag(CHECKS_EVENTS_CUT);
        return;
    }
    *loan = (struct loan){.use_count = call->use_count,
                          .has_request = call->request,
                          .is_persistent = info->traits & IS_PERSISTENT,
                          .handle = call->request ? abi_handle_at(call->request, 0) : 0,
                          .address = call->request ? pending_variable(c, call->request, 0) : NULL,
                          .window = info->kind == KIND_ONE_SIDED ? current->comm : 0,
                          .thread = c->thread,
                          .made = *current,
                          .sources = c->sources,
                          .events = {call->events[0], call->events[1]}};
    for (int i = 0; i < call->use_count; i++)
        loan->uses[i] = call->uses[i];
    if (!loan->is_persistent)
        activate(c, loan);
}

/* Whatever cannot be replayed ends the log. */
static void describe_others(struct mpi_thread *c, const struct mpi_call_info *info)
{
    const struct operation *current = &c->in.activity->current;
    struct strict_call *call = &c->strict;
    bool is_partitioned = current->call == CALL_Psend_init || current->call == CALL_Precv_init;
    if (is_partitioned)
        *call = (struct strict_call){0};
    if (is_partitioned || (current->sequence && (!c->comm->id || info->traits & IS_PERSISTENT)))
        misuse_flag(CHECKS_EVENTS_CUT);
    else if (current->sequence && c->comm->local->size + c->comm->inter > 1)
        call->events[0] = (struct logged_record){
            .kind = LOGGED_COLLECTIVE,
            .site = current->site,
            .call = current->call,
            .comm = comm_instance(c->comm, current->sequence),
            /* These need not wait for all members, and so close no circle. */
            .flags = info->traits & IS_NEIGHBOURLY || c->comm->inter ||
                             current->call == CALL_Comm_free || info->kind == KIND_FILE
                         ? LOGGED_BUFFERED
                         : 0};
    if (info->kind == KIND_PROBE && !c->found_nothing)
        c->has_probed = true;
}

void pending_end_call(struct mpi_thread *c, bool succeeded)
{
    const struct mpi_call_info *info = mpi_call_info(c->in.activity->current.call);
    struct strict_call *call = &c->strict;
    if (succeeded)
        describe_others(c, info);
    if (succeeded &&
        (call->use_count || call->events[0].kind || call->events[1].kind || call->request)) {
        loans_lock();
        if (call->request || info->kind == KIND_ONE_SIDED)
            keep(c, call, info);
        else
            log_blocking(c, call);
        loans_unlock();
    }
    for (int i = 0; succeeded && i < call->closing_count; i++)
        loans_look(c, &call->closing[i].watch, &call->closing[i].made);
    watch_end(&call->watch);
    call->use_count = call->closing_count = call->events[0].kind = call->events[1].kind = 0;
    call->request = NULL;
}

/* The position of HANDLE's loan, or loan_count. Requests that finish at once share one handle, and
 * if their variable does not tell them apart, any of them may be the one that is given back. */
static uint32_t find(struct mpi_thread *c, mpi_handle handle, const void *address, bool *is_sure)
{
    uint32_t oldest = loan_count, placed = 0, count = 0, placed_count = 0;
    for (uint32_t at = loan_count; at--;) {
        const struct loan *loan = loan_at(at);
        if (!loan->has_request || loan->handle != handle)
            continue;
        oldest = at;
        count++;
        if (address && loan->address == address && !placed_count++)
            placed = at;
    }
    *is_sure = count == 1 || placed_count == 1;
    for (uint32_t at = oldest; !*is_sure && at < loan_count; at++)
        if (loan_at(at)->has_request && loan_at(at)->handle == handle) {
            if (c)
                loan_give_back(c, loan_at(at));
            loan_at(at)->is_lent = false;
            loan_at(at)->address = NULL;
            loan_at(at)->event_ids[0] = 0;
        }
    return placed_count ? placed : oldest;
}

void pending_started(struct mpi_thread *c, mpi_handle handle)
{
    bool is_sure;
    loans_lock();
    uint32_t at = find(NULL, handle, NULL, &is_sure);
    if (at < loan_count && !loan_at(at)->is_active) {
        struct loan *loan = loan_at(at);
        for (int i = 0; i < loan->use_count; i++)
            if (!loans_find_overlap(&loan->made, loan->uses[i]) && c->strict.is_thorough &&
                loans_can_watch(loan->made.call, loan->uses[i]))
                watch_begin(&c->strict.watch, loan->uses[i].low, loan->uses[i].high);
        activate(c, loan);
    }
    loans_unlock();
}

void pending_completed(struct mpi_thread *c, mpi_handle handle, const void *address,
                       const struct mpi_status *status)
{
    const struct mpi_call_info *info = mpi_call_info(c->in.activity->current.call);
    bool is_sure;
    loans_lock();
    uint32_t at = find(c, handle, address, &is_sure);
    struct loan *loan = at < loan_count ? loan_at(at) : NULL;
    if (loan && loan->is_active) {
        loan_give_back(c, loan);
        const struct logged_record *receive = &loan->events[1];
        if (receive->kind && status) {
            struct arrival arrival = status_read(status);
            events_arrived(*receive, loan->event_ids[1],
                           receive->peer == PEER_ANY
                               ? group_world_rank(loan->sources, arrival.source)
                               : receive->peer,
                           arrival);
        }
        for (int i = 0; i < 2; i++)
            events_complete(c, loan->event_ids[i],
                            info->traits & (IS_POLL | IS_ANY) ? LOGGED_BY_CHANCE : 0);
        loan->is_active = false;
        c->strict_completions += loan->window != 0;
    }
    if (loan && !loan->is_persistent)
        loans_remove(at);
    loans_unlock();
}

void pending_peeked(mpi_handle handle)
{
    loans_lock();
    for (uint32_t at = 0; at < loan_count; at++)
        if (loan_at(at)->has_request && loan_at(at)->handle == handle)
            loan_at(at)->is_lent = false;
    loans_unlock();
}

void pending_freed(struct mpi_thread *c, mpi_handle handle, const void *address)
{
    bool is_sure;
    loans_lock();
    uint32_t at = find(NULL, handle, address, &is_sure);
    if (at < loan_count) {
        const struct loan *loan = loan_at(at);
        /* Only a later message can then tell the program that its buffer has been filled. */
        if (loan->is_lent && loan->events[1].kind && loan->use_count && !c->has_cancelled &&
            c->in.activity->current.call == CALL_Request_free)
            misuse_note_sizes(MISUSE_FREED_RECEIVE, &loan->made, c->in.activity->progress,
                              c->thread->id);
        loans_remove(at);
    }
    loans_unlock();
}

void pending_flushed(struct mpi_thread *c, int32_t peer, bool with_memory)
{
    loans_lock();
    for (uint32_t at = loan_count; at--;) {
        struct loan *loan = loan_at(at);
        if (!loan->window || loan->window != c->comm->id || (loan->is_window && !with_memory) ||
            (peer != PEER_ANY && loan->made.peer != peer))
            continue;
        loan_give_back(c, loan);
        if (!loan->has_request)
            loans_remove(at);
    }
    loans_unlock();
}

void pending_exposed(struct mpi_thread *c, uint32_t window, uintptr_t start, uint64_t size)
{
    loans_lock();
    struct loan *loan = window && size ? loans_add() : NULL;
    if (loan)
        *loan = (struct loan){.uses = {{start, start + size, true, false}},
                              .use_count = 1,
                              .is_lent = true,
                              .is_window = true,
                              .window = window,
                              .thread = c->thread,
                              .made = c->in.activity->current};
    loans_unlock();
}
