#include "analysis/stacks/threads.h"

const struct operation *thread_call(const struct view *view, uint32_t thread)
{
    VIEW_EACH (view, activity, activity)
        if (activity->thread == thread && activity->current.call)
            return &activity->current;
    return NULL;
}

/* A site under Python has a code address of its own, but shares its place with a frame. */
bool thread_is_at_site(struct symbols *symbols, const struct view *view,
                       const struct stack_record *record, uint64_t site)
{
    for (uint32_t i = 0; VIEW_COUNT(view, python) && i < record->count && i < STACK_FRAMES; i++)
        if (symbols_in_view(symbols, view, record->frames[i]) ==
            symbols_in_view(symbols, view, site))
            return true;
    return stack_record_has(record, site);
}

const struct frame *thread_where(struct symbols *symbols, const struct view *view,
                                 const struct stack_record *record)
{
    const struct frame *best = NULL;
    for (uint32_t i = 0; record && i < record->count && i < STACK_FRAMES; i++) {
        const struct frame *own =
            place_own_frame(symbols_in_view(symbols, view, record->frames[i]));
        best = own ? frame_prefer(best, own) : best;
    }
    return best;
}

static bool awaits_threads(struct symbols *symbols, const struct view *view,
                           const struct stack_record *record)
{
    for (uint32_t i = 0; i < record->count && i < STACK_FRAMES; i++) {
        const struct place *place = symbols_in_view(symbols, view, record->frames[i]);
        if (place_own_frame(place))
            break;
        if (frame_awaits_threads(&place->frames[place->count - 1]))
            return !thread_call(view, record->thread);
    }
    return false;
}

static int interest_of(const struct stack_record *stack)
{
    if (!stack->count || stack->flags & STACK_HELPER)
        return 0;
    return stack->flags & STACK_EXITED ? 3 : stack->flags & STACK_MAIN_THREAD ? 2 : 1;
}

/* How likely it is that the other threads wait for this one. One that listens is least so. */
static int suspicion_of(struct symbols *symbols, const struct view *view,
                        const struct stack_record *stack)
{
    if (!interest_of(stack) || !thread_where(symbols, view, stack) ||
        awaits_threads(symbols, view, stack))
        return 0;
    const struct operation *call = thread_call(view, stack->thread);
    if (call)
        return call->peer == PEER_ANY ? 1 : 4;
    return stack->flags & STACK_BLOCKED ? 2 : 3;
}

const struct stack_record *thread_leading_stack(struct symbols *symbols, const struct view *view)
{
    const struct stack_record *best = NULL;
    VIEW_EACH (view, stack, stack)
        if (interest_of(stack) > (best ? interest_of(best) : 0))
            best = stack;
    if (!best || best->flags & STACK_EXITED || VIEW_COUNT(view, stack) == 1 ||
        !awaits_threads(symbols, view, best))
        return best;
    int most = 0;
    VIEW_EACH (view, stack, stack) {
        int suspicion = suspicion_of(symbols, view, stack);
        if (suspicion > most) {
            most = suspicion;
            best = stack;
        }
    }
    return best;
}
