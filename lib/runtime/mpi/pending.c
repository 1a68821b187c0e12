#include "runtime/mpi/pending.h"

#include "common/sigsafe/hash.h"
#include "runtime/heap/heap.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/events.h"
#include "runtime/mpi/status.h"
#include "runtime/unwind/callpath.h"

#include <pthread.h>

enum { MOST_LOANS = 1024, FREEING_FRAMES = 8, MOST_LOOKS = 4 };
/* A site's calls are all checked thoroughly at first, and later one in so many. */
enum { ALWAYS_THOROUGH = 1024, LATER_THOROUGH = 32 };

/* What one call has left pending. */
struct loan {
    struct buffer_use uses[MOST_USES];
    uint8_t use_count;
    bool has_request, is_persistent, is_active;
    bool is_lent; /* the program has to leave its buffers alone */
    bool is_watched;
    bool is_window; /* they are a window's memory, which the program may use but not free */
    mpi_handle handle;
    const void *address; /* of the request's variable */
    uint32_t window;     /* a comm's id */
    const struct recorder_thread *thread;
    uint64_t checksum; /* of what it only reads; 0 if there is none */
    struct operation made;
    const struct group *sources;
    struct logged_record events[2]; /* a send or a collective, and a receive */
    uint32_t event_ids[2];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RECORDER_TLS bool is_locked;
static struct {
    struct loan items[MOST_LOANS];
    uint16_t order[MOST_LOANS]; /* those in use, oldest first, and then the rest */
    struct watch watches[MOST_LOANS];
} * loans;
static uint32_t loan_count;
/* A window whose memory has just been freed. No harm is done if the window goes next. */
static struct misuse_record freed_window;

void pending_lock(void)
{
    pthread_mutex_lock(&lock);
    is_locked = true;
}

void pending_unlock(void)
{
    is_locked = false;
    pthread_mutex_unlock(&lock);
}

static struct loan *loan_at(uint32_t position)
{
    return &loans->items[loans->order[position]];
}

static struct loan *add_loan(void)
{
    if (loan_count < MOST_LOANS)
        return loan_at(loan_count++);
    misuse_flag(CHECKS_PENDING_FULL);
    return NULL;
}

static void remove_loan(uint32_t position)
{
    uint16_t item = loans->order[position];
    for (loan_count--; position < loan_count; position++)
        loans->order[position] = loans->order[position + 1];
    loans->order[position] = item;
}

static uint64_t checksum(const struct loan *loan)
{
    const struct buffer_use *use = &loan->uses[0];
    return loan->use_count && !use->writes && !use->has_gaps ? contents_sum(use->low, use->high)
                                                             : 0;
}

static struct watch *watch_of(const struct loan *loan)
{
    return &loans->watches[loan - loans->items];
}

/* Other collectives may use their buffer as scratch space. */
static bool can_watch(enum mpi_call call, struct buffer_use use)
{
    return use.writes && !use.has_gaps &&
           (call == CALL_Irecv || call == CALL_Imrecv || call == CALL_Recv_init ||
            call == CALL_Get || call == CALL_Rget || call == CALL_Ibcast);
}

static void look(struct mpi_thread *c, struct watch *watch, const struct operation *made)
{
    if (watch_look(watch))
        misuse_note_pair(MISUSE_WRITTEN, made, &c->in.activity->current);
}

static bool conflict(struct buffer_use a, struct buffer_use b)
{
    return a.low < b.high && b.low < a.high && (a.writes || b.writes) && !a.has_gaps && !b.has_gaps;
}

static bool are_loans_known(void)
{
    return !(checks.record->flags & CHECKS_REQUESTS_UNSURE);
}

/* A benchmark fetches one thing over and over into one buffer, and no result depends on that. */
static bool is_repeat(const struct operation *operation, struct buffer_use use,
                      const struct loan *loan)
{
    const struct operation *made = &loan->made;
    return operation->site == made->site && operation->peer == made->peer && made->peer >= 0 &&
           operation->tag == made->tag && !operation->sequence && use.low == loan->uses[0].low &&
           use.high == loan->uses[0].high;
}

/* Returns whether there is one. */
static bool find_overlap(const struct operation *operation, struct buffer_use use)
{
    bool is_found = false;
    for (uint32_t at = 0; at < loan_count; at++) {
        struct loan *loan = loan_at(at);
        for (int i = 0; loan->is_lent && !loan->is_window && i < loan->use_count; i++) {
            if (!conflict(use, loan->uses[i]))
                continue;
            is_found = true;
            loan->is_watched = false;
            if (are_loans_known() && !is_repeat(operation, use, loan))
                misuse_note_pair(MISUSE_OVERLAP, operation, &loan->made);
        }
    }
    return is_found;
}

void pending_begin_call(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    uint32_t calls = c->site->strict_calls++;
    c->strict.is_thorough = calls < ALWAYS_THOROUGH || hash_number(0, calls) % LATER_THOROUGH == 0;
    const struct mpi_call_info *info = mpi_call_info(current->call);
    if (info->traits & IS_UNCOUNTED)
        return;
    pending_lock();
    if (freed_window.kind && current->call != CALL_Win_free) {
        misuse_withdraw(MISUSE_FREED_AT_END, freed_window.site);
        misuse_note(freed_window);
    }
    freed_window.kind = 0;
    /* This call may be the one in which the data comes. */
    bool may_wait = !(info->traits & IS_NONBLOCKING) && info->kind != KIND_ONE_SIDED;
    for (uint32_t at = 0; may_wait && at < loan_count; at++) {
        const struct loan *loan = loan_at(at);
        if (loan->is_watched && loan->is_lent && watch_of(loan)->looks < MOST_LOOKS &&
            are_loans_known())
            look(c, watch_of(loan), &loan->made);
    }
    pending_unlock();
}

void pending_use(struct mpi_thread *c, struct buffer_use use)
{
    const struct operation *current = &c->in.activity->current;
    struct strict_call *call = &c->strict;
    for (int i = 0; i < call->use_count; i++)
        if (conflict(use, call->uses[i]))
            misuse_note_sizes(MISUSE_OVERLAP, current, 0, 0);
    if (call->use_count < MOST_USES)
        call->uses[call->use_count++] = use;
    const struct mpi_call_info *info = mpi_call_info(current->call);
    if (info->traits & IS_PERSISTENT || info->kind == KIND_WINDOW)
        return;
    pending_lock();
    bool is_alone = !find_overlap(current, use);
    pending_unlock();
    if (is_alone && call->is_thorough && can_watch(current->call, use))
        watch_begin(&call->watch, use.low, use.high);
}

static void activate(struct mpi_thread *c, struct loan *loan)
{
    loan->is_active = loan->is_lent = true;
    loan->checksum = c->strict.is_thorough ? checksum(loan) : 0;
    if ((loan->is_watched = watch_is_on(&c->strict.watch))) {
        *watch_of(loan) = c->strict.watch;
        watch_end(&c->strict.watch);
        watch_look(watch_of(loan));
    }
    for (int i = 0; i < 2; i++)
        loan->event_ids[i] = loan->events[i].kind ? events_add(c, &loan->events[i]) : 0;
}

/* The call in progress gives LOAN's buffers back to the program. */
static void give_back(struct mpi_thread *c, struct loan *loan)
{
    const struct operation *current = &c->in.activity->current;
    struct range stack = c->thread->stack;
    uintptr_t sp = (uintptr_t)c->in.frame;
    if (!loan->is_lent || !are_loans_known())
        return;
    loan->is_lent = false;
    for (int i = 0; i < loan->use_count; i++)
        if (loan->thread == c->thread && range_has(stack, sp) && !loan->uses[i].has_gaps &&
            range_has(stack, loan->uses[i].low) && loan->uses[i].low < sp)
            return misuse_note_pair(MISUSE_OUT_OF_SCOPE, &loan->made, current);
    /* A window's synchronisation comes here before MPI has done its part. */
    if (loan->is_watched && mpi_call_info(current->call)->kind != KIND_WINDOW)
        look(c, watch_of(loan), &loan->made);
    else if (loan->is_watched && c->strict.closing_count < MOST_CLOSING)
        c->strict.closing[c->strict.closing_count++] =
            (struct closing){loan->made, *watch_of(loan)};
    uint64_t now = loan->checksum ? checksum(loan) : 0;
    if (now != loan->checksum)
        misuse_note_pair(now ? MISUSE_CHANGED : MISUSE_FREED, &loan->made,
                         now ? current : &(struct operation){0});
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
    struct loan *loan = add_loan();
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
        pending_lock();
        if (call->request || info->kind == KIND_ONE_SIDED)
            keep(c, call, info);
        else
            log_blocking(c, call);
        pending_unlock();
    }
    for (int i = 0; succeeded && i < call->closing_count; i++)
        look(c, &call->closing[i].watch, &call->closing[i].made);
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
                give_back(c, loan_at(at));
            loan_at(at)->is_lent = false;
            loan_at(at)->address = NULL;
            loan_at(at)->event_ids[0] = 0;
        }
    return placed_count ? placed : oldest;
}

void pending_started(struct mpi_thread *c, mpi_handle handle)
{
    bool is_sure;
    pending_lock();
    uint32_t at = find(NULL, handle, NULL, &is_sure);
    if (at < loan_count && !loan_at(at)->is_active) {
        struct loan *loan = loan_at(at);
        for (int i = 0; i < loan->use_count; i++)
            if (!find_overlap(&loan->made, loan->uses[i]) && c->strict.is_thorough &&
                can_watch(loan->made.call, loan->uses[i]))
                watch_begin(&c->strict.watch, loan->uses[i].low, loan->uses[i].high);
        activate(c, loan);
    }
    pending_unlock();
}

void pending_completed(struct mpi_thread *c, mpi_handle handle, const void *address,
                       const struct mpi_status *status)
{
    const struct mpi_call_info *info = mpi_call_info(c->in.activity->current.call);
    bool is_sure;
    pending_lock();
    uint32_t at = find(c, handle, address, &is_sure);
    struct loan *loan = at < loan_count ? loan_at(at) : NULL;
    if (loan && loan->is_active) {
        give_back(c, loan);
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
        remove_loan(at);
    pending_unlock();
}

void pending_peeked(mpi_handle handle)
{
    pending_lock();
    for (uint32_t at = 0; at < loan_count; at++)
        if (loan_at(at)->has_request && loan_at(at)->handle == handle)
            loan_at(at)->is_lent = false;
    pending_unlock();
}

void pending_freed(struct mpi_thread *c, mpi_handle handle, const void *address)
{
    bool is_sure;
    pending_lock();
    uint32_t at = find(NULL, handle, address, &is_sure);
    if (at < loan_count) {
        const struct loan *loan = loan_at(at);
        /* Only a later message can then tell the program that its buffer has been filled. */
        if (loan->is_lent && loan->events[1].kind && loan->use_count && !c->has_cancelled &&
            c->in.activity->current.call == CALL_Request_free)
            misuse_note_sizes(MISUSE_FREED_RECEIVE, &loan->made, c->in.activity->progress,
                              c->thread->id);
        remove_loan(at);
    }
    pending_unlock();
}

void pending_flushed(struct mpi_thread *c, int32_t peer, bool with_memory)
{
    pending_lock();
    for (uint32_t at = loan_count; at--;) {
        struct loan *loan = loan_at(at);
        if (!loan->window || loan->window != c->comm->id || (loan->is_window && !with_memory) ||
            (peer != PEER_ANY && loan->made.peer != peer))
            continue;
        give_back(c, loan);
        if (!loan->has_request)
            remove_loan(at);
    }
    pending_unlock();
}

void pending_exposed(struct mpi_thread *c, uint32_t window, uintptr_t start, uint64_t size)
{
    pending_lock();
    struct loan *loan = window && size ? add_loan() : NULL;
    if (loan)
        *loan = (struct loan){.uses = {{start, start + size, true, false}},
                              .use_count = 1,
                              .is_lent = true,
                              .is_window = true,
                              .window = window,
                              .thread = c->thread,
                              .made = c->in.activity->current};
    pending_unlock();
}

static void on_free(const struct heap_block *block)
{
    if (!__atomic_load_n(&loan_count, __ATOMIC_RELAXED) || is_locked || !mpi_state.recording ||
        mpi_in_call() || !are_loans_known())
        return;
    pending_lock();
    for (uint32_t at = 0; at < loan_count; at++) {
        struct loan *loan = loan_at(at);
        for (int i = 0; loan->is_lent && i < loan->use_count; i++) {
            if (loan->uses[i].low - block->start >= block->size)
                continue;
            loan->is_lent = false;
            struct misuse_record freed = misuse_at(MISUSE_FREED, &loan->made);
            freed.other_size = callpath_take(NULL, FREEING_FRAMES);
            if (loan->is_window) {
                freed_window = freed;
                freed.kind = MISUSE_FREED_AT_END;
            }
            misuse_note(freed);
        }
    }
    pending_unlock();
}

void pending_start(void)
{
    if (checks.strict && !(loans = recorder_allocate(sizeof *loans)))
        checks.strict = false;
    if (!checks.strict)
        return;
    for (uint32_t i = 0; i < MOST_LOANS; i++)
        loans->order[i] = (uint16_t)i;
    heap_listen_to_frees(on_free);
}
