#include "runtime/mpi/loans.h"

#include "runtime/heap/heap.h"
#include "runtime/mpi/call.h"
#include "runtime/unwind/callpath.h"

#include <pthread.h>

enum { MOST_LOANS = 1024, FREEING_FRAMES = 8, MOST_LOOKS = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RECORDER_TLS bool is_locked;
static struct {
    struct loan items[MOST_LOANS];
    uint16_t order[MOST_LOANS]; /* those in use, oldest first, and then the rest */
    struct watch watches[MOST_LOANS];
} * loans;
uint32_t loan_count;
/* A window whose memory has just been freed. No harm is done if the window goes next. */
static struct misuse_record freed_window;

void loans_lock(void)
{
    pthread_mutex_lock(&lock);
    is_locked = true;
}

void loans_unlock(void)
{
    is_locked = false;
    pthread_mutex_unlock(&lock);
}

struct loan *loan_at(uint32_t position)
{
    return &loans->items[loans->order[position]];
}

struct loan *loans_add(void)
{
    if (loan_count < MOST_LOANS)
        return loan_at(loan_count++);
    misuse_flag(CHECKS_PENDING_FULL);
    return NULL;
}

void loans_remove(uint32_t position)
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
bool loans_can_watch(enum mpi_call call, struct buffer_use use)
{
    return use.writes && !use.has_gaps &&
           (call == CALL_Irecv || call == CALL_Imrecv || call == CALL_Recv_init ||
            call == CALL_Get || call == CALL_Rget || call == CALL_Ibcast);
}

void loans_look(struct mpi_thread *c, struct watch *watch, const struct operation *made)
{
    if (watch_look(watch))
        misuse_note_pair(MISUSE_WRITTEN, made, &c->in.activity->current);
}

bool uses_conflict(struct buffer_use a, struct buffer_use b)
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

bool loans_find_overlap(const struct operation *operation, struct buffer_use use)
{
    bool is_found = false;
    for (uint32_t at = 0; at < loan_count; at++) {
        struct loan *loan = loan_at(at);
        for (int i = 0; loan->is_lent && !loan->is_window && i < loan->use_count; i++) {
            if (!uses_conflict(use, loan->uses[i]))
                continue;
            is_found = true;
            loan->is_watched = false;
            if (are_loans_known() && !is_repeat(operation, use, loan))
                misuse_note_pair(MISUSE_OVERLAP, operation, &loan->made);
        }
    }
    return is_found;
}

void loans_begin_call(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    const struct mpi_call_info *info = mpi_call_info(current->call);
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
            loans_look(c, watch_of(loan), &loan->made);
    }
}

void loan_lend(struct mpi_thread *c, struct loan *loan)
{
    loan->is_lent = true;
    loan->checksum = c->strict.is_thorough ? checksum(loan) : 0;
    if ((loan->is_watched = watch_is_on(&c->strict.watch))) {
        *watch_of(loan) = c->strict.watch;
        watch_end(&c->strict.watch);
        watch_look(watch_of(loan));
    }
}

void loan_give_back(struct mpi_thread *c, struct loan *loan)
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
        loans_look(c, watch_of(loan), &loan->made);
    else if (loan->is_watched && c->strict.closing_count < MOST_CLOSING)
        c->strict.closing[c->strict.closing_count++] =
            (struct closing){loan->made, *watch_of(loan)};
    uint64_t now = loan->checksum ? checksum(loan) : 0;
    if (now != loan->checksum)
        misuse_note_pair(now ? MISUSE_CHANGED : MISUSE_FREED, &loan->made,
                         now ? current : &(struct operation){0});
}

static void on_free(const struct heap_block *block)
{
    if (!__atomic_load_n(&loan_count, __ATOMIC_RELAXED) || is_locked || !mpi_state.recording ||
        mpi_in_call() || !are_loans_known())
        return;
    loans_lock();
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
    loans_unlock();
}

void loans_start(void)
{
    if (checks.strict && !(loans = recorder_allocate(sizeof *loans)))
        checks.strict = false;
    if (!checks.strict)
        return;
    for (uint32_t i = 0; i < MOST_LOANS; i++)
        loans->order[i] = (uint16_t)i;
    heap_listen_to_frees(on_free);
}
