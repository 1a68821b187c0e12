#include "analysis/verdict/endings.h"

#include "analysis/stacks/threads.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"

#include <signal.h>
#include <stdlib.h>

bool ending_is_clean(const struct ending *ending)
{
    return ending->state == RANK_EXITED && ending->status == 0 &&
           (!(ending->flags & RANK_MPI_STARTED) || ending->flags & RANK_MPI_FINISHED);
}

bool ending_is_unknown(const struct ending *ending)
{
    return ending->state == RANK_RUNNING && !ending->backtrace;
}

bool ending_has_crashed(const struct ending *ending)
{
    return ending->backtrace && ending->backtrace->kind != CRASH_STOPPED;
}

bool ending_gave_up(const struct ending *ending)
{
    if (ending_has_crashed(ending))
        return ending->backtrace->kind != CRASH_SIGNAL;
    return ending->state == RANK_EXITED;
}

const struct stack *ending_stack(const struct ending *ending)
{
    const struct stack *own = ending->backtrace ? &ending->backtrace->group->stack : NULL;
    return own && own->count ? own : ending->stack;
}

bool ending_returned(const struct ending *ending)
{
    if (!ending->stack_is_exit || stack_where(ending->stack))
        return false;
    for (size_t i = 0; i < ending->stack->count; i++) {
        const char *function = ending->stack->frames[i].frame.function;
        if (function && text_starts_with(function, "__libc_start"))
            return true;
    }
    return false;
}

static char *open_zones(const struct view *view, uint32_t thread)
{
    enum { MOST_ZONES = 32 };
    char *text = NULL;
    const struct zone_record *zone = NULL;
    for (int i = 0; i < MOST_ZONES && (zone = view_next_open_zone(view, thread, zone)); i++) {
        char *outer = text;
        text = xasprintf("%s%s%s", outer ? outer : "", outer ? " > " : "",
                         view_text(view, zone->name));
        free(outer);
    }
    return text;
}

static void add_place(struct endings *endings, struct ending *ending, const struct view *view)
{
    const struct stack_record *record = thread_leading_stack(endings->symbols, view);
    uint32_t thread = record ? record->thread : 1;
    struct stack stack = {0};
    ending->zones = open_zones(view, thread);
    ending->stack_is_exit = record && record->flags & STACK_EXITED;
    const struct operation *call = thread_call(view, thread);
    ending->call = call ? call->call : 0;

    /* A sample from before the call in progress began is no longer where the rank is. */
    if (record && (!call || !call->site || record->flags & (STACK_EXITED | STACK_STOPPED) ||
                   thread_is_at_site(endings->symbols, view, record, call->site))) {
        stack_add_record(&stack, endings->symbols, view, record);
        ending->stack_age_s = view_seconds_since(view, record->taken);
    } else if (call && call->site) {
        stack_add_caller(&stack, endings->symbols,
                         symbols_in_view(endings->symbols, view, call->site),
                         mpi_call_info(call->call)->name);
        stack.cut = true;
    }
    if (ending->stack_is_exit)
        ending->unix_ns = view_unix_ns(view, record->taken);
    if (stack.count)
        ending->stack = &stack_groups_add(&endings->stacks, -1, ROLE_BYSTANDER, &stack)->stack;
}

/* Thousands of ranks that fail say much the same, so only the first are heard in full. */
static void add_words(struct endings *endings, struct ending *ending, const struct view *view)
{
    enum { MOST_IN_FULL = 64, MOST_IN_BRIEF = 16384 };
    ending->thrown = thrown_read(endings->symbols, view);
    VIEW_EACH (view, argument, record) {
        struct argument_record *copy = APPEND(ending->arguments, ending->argument_count);
        *copy = *record;
        copy->name[sizeof copy->name - 1] = copy->constant[sizeof copy->constant - 1] = '\0';
    }
    size_t *heard = &endings->heard[!ending->stop.cause];
    if (*heard < MOST_IN_BRIEF || ending->rank == 0)
        printed_read(&ending->printed, endings->symbols, view,
                     *heard < MOST_IN_FULL || ending->rank == 0);
    *heard += ending->printed.size > 0;
}

/* A warning that the program handled, such as the one before a time limit, is not. */
static bool is_order_to_stop(const struct stop_record *stop, const struct rank_record *rank)
{
    bool is_warning =
        stop->cause == STOP_SIGNAL && (stop->signal == SIGUSR1 || stop->signal == SIGUSR2);
    return !is_warning || (rank->state == RANK_SIGNALLED && rank->status == stop->signal);
}

void endings_add(struct endings *endings, const struct view *view)
{
    const struct rank_record *rank = &view->rank;
    struct ending *ending = APPEND(endings->items, endings->count);
    *ending = (struct ending){.rank = rank->rank,
                              .pid = rank->pid,
                              .flags = rank->flags,
                              .state = rank->state,
                              .status = rank->status,
                              .start_unix_ns = rank->start_unix_ns,
                              .unix_ns = view_unix_ns(view, rank->end.ticks)};
    VIEW_EACH (view, stop, stop)
        if (is_order_to_stop(stop, rank))
            ending->stop = *stop;
        else
            ending->warning = stop->signal;
    VIEW_EACH (view, trapped, trapped)
        ending->trapped_unix_ns = trapped->unix_ns;
    if (ending_is_clean(ending))
        return;
    ending->host = symbols_string(endings->symbols, rank->host);
    ending->program = symbols_string(endings->symbols, view_text(view, rank->program));
    if (!endings->program && *ending->program)
        endings->program = ending->program;
    ending->memory_bytes =
        rank->peak_memory_bytes > rank->memory_bytes ? rank->peak_memory_bytes : rank->memory_bytes;
    add_words(endings, ending, view);
    /* Its last sample may be from long before the breakpoint that it was ended at. */
    if (ending->stop.cause != STOP_DEBUGGER)
        add_place(endings, ending, view);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct ending *a = left, *b = right;
    return SMALLER_FIRST(a->rank, b->rank);
}

/* They nearly always come in order. */
static void sort(struct endings *endings)
{
    size_t sorted = 1;
    while (sorted < endings->count &&
           endings->items[sorted - 1].rank <= endings->items[sorted].rank)
        sorted++;
    if (sorted < endings->count)
        qsort(endings->items, endings->count, sizeof *endings->items, compare_ranks);
}

/* A trace from a log may give only the process, or nothing. Those before *UNCLAIMED are known to
 * have written none of the latter. */
static struct ending *find_writer(struct endings *endings, size_t count, size_t *unclaimed,
                                  const struct backtrace *backtrace)
{
    const struct ending key = {.rank = backtrace->rank};
    if (count && key.rank >= 0)
        return bsearch(&key, endings->items, count, sizeof key, compare_ranks);
    for (size_t i = 0; backtrace->pid && i < count; i++)
        if (endings->items[i].pid == backtrace->pid)
            return &endings->items[i];
    while (!backtrace->pid && *unclaimed < count) {
        struct ending *ending = &endings->items[(*unclaimed)++];
        if (!ending->backtrace && !ending->stop.cause && !ending_is_clean(ending))
            return ending;
    }
    return NULL;
}

void endings_finish(struct endings *endings, const struct backtraces *backtraces)
{
    size_t profiled = endings->count, unclaimed = 0;
    sort(endings);
    for (size_t i = 0; i < backtraces->count; i++) {
        const struct backtrace *backtrace = &backtraces->items[i];
        struct ending *ending = find_writer(endings, profiled, &unclaimed, backtrace);
        if (!ending && backtrace->rank < 0 && profiled)
            continue;
        if (!ending) {
            ending = APPEND(endings->items, endings->count);
            *ending = (struct ending){.rank = backtrace->rank, .unix_ns = backtrace->unix_ns};
        }
        if (!ending->backtrace)
            ending->backtrace = backtrace;
    }
    sort(endings);
}

const struct ending *endings_find(const struct endings *endings, int32_t rank)
{
    const struct ending key = {.rank = rank};
    return endings->count ? bsearch(&key, endings->items, endings->count, sizeof key, compare_ranks)
                          : NULL;
}

void endings_clear(struct endings *endings)
{
    for (size_t i = 0; i < endings->count; i++) {
        free(endings->items[i].zones);
        printed_clear(&endings->items[i].printed);
        free(endings->items[i].arguments);
        thrown_destroy(endings->items[i].thrown);
    }
    free(endings->items);
    stack_groups_clear(&endings->stacks);
    *endings = (struct endings){0};
}
