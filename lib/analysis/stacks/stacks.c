#include "analysis/stacks/stacks.h"

#include "analysis/stacks/libraries.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/sort.h"
#include "rundir/records/records_stack.h"

#include <stdlib.h>

void stack_add_frame(struct stack *stack, const struct frame *frame)
{
    APPEND(stack->frames, stack->count)->frame = *frame;
}

void stack_add_place(struct stack *stack, const struct place *place)
{
    for (size_t i = 0; i < place->count; i++)
        stack_add_frame(stack, &place->frames[i]);
}

void stack_add_caller(struct stack *stack, struct symbols *symbols, const struct place *place,
                      const char *called)
{
    const struct stack_frame *last = stack->count ? &stack->frames[stack->count - 1] : NULL;
    const struct frame callee = last ? last->frame : symbols_frame(symbols, called, NULL, 0, NULL);
    const struct place *missing[MOST_TAIL_CALLS];
    size_t count = last && last->omitted ? 0 : symbols_tail_calls(symbols, place, &callee, missing);
    for (size_t i = 0; i < count; i++)
        stack_add_place(stack, missing[i]);
    stack_add_place(stack, place);
}

void stack_add_record(struct stack *stack, struct symbols *symbols, const struct view *view,
                      const struct stack_record *record)
{
    for (uint32_t i = 0; i < record->count && i < STACK_FRAMES; i++)
        stack_add_caller(stack, symbols, symbols_in_view(symbols, view, record->frames[i]), NULL);
    stack->cut = record->flags & STACK_CUT;
}

void stack_clear(struct stack *stack)
{
    free(stack->frames);
    *stack = (struct stack){0};
}

static struct line_search search_stack(const struct stack *stack)
{
    struct line_search search = {0};
    for (size_t i = 0; i < stack->count && !line_search_add(&search, &stack->frames[i].frame);)
        i++;
    return search;
}

const struct frame *stack_where(const struct stack *stack)
{
    return search_stack(stack).where;
}

const char *stack_called(const struct stack *stack)
{
    return search_stack(stack).called;
}

/* An address tells frames apart only where nothing else does. With no module it differs from
 * process to process, bar its place in the page. */
static uint64_t distinguishing_address(const struct frame *frame)
{
    if (frame->line || (frame->function && !frame->own))
        return 0;
    return frame->module ? frame->address : frame->address & 0xfff;
}

static bool same_frame(const struct frame *a, const struct frame *b)
{
    return a->signature == b->signature && a->file == b->file && a->line == b->line &&
           a->module == b->module && distinguishing_address(a) == distinguishing_address(b);
}

bool stack_frames_match(const struct stack_frame *a, const struct stack_frame *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!same_frame(&a[i].frame, &b[i].frame))
            return false;
    return true;
}

static uint64_t hash_stack(const struct stack *stack, enum stack_role role)
{
    uint64_t hash = role;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i].frame;
        hash = hash_number(hash, (uintptr_t)frame->signature);
        hash = hash_number(hash, distinguishing_address(frame) + frame->line);
    }
    return hash;
}

static struct stack_group *find_group(struct stack_groups *groups, enum stack_role role,
                                      struct stack *stack)
{
    uint64_t hash = hash_stack(stack, role);
    uint32_t id;
    for (uint32_t clash = 0; (id = pair_index_add(&groups->index, hash, clash)) < groups->count;
         clash++) {
        struct stack_group *group = groups->items[id];
        if (group->role == role && group->stack.count == stack->count &&
            stack_frames_match(group->stack.frames, stack->frames, stack->count)) {
            stack_clear(stack);
            return group;
        }
    }
    struct stack_group *group = xcalloc(1, sizeof *group);
    *group = (struct stack_group){.stack = *stack, .role = role};
    *stack = (struct stack){0};
    return *APPEND(groups->items, groups->count) = group;
}

struct stack_group *stack_groups_add(struct stack_groups *groups, int32_t rank,
                                     enum stack_role role, struct stack *stack)
{
    struct stack_group *group = find_group(groups, role, stack);
    if (rank < 0)
        group->unnamed++;
    else
        rankset_add(&group->ranks, rank);
    return group;
}

static int compare_groups(const void *left, const void *right)
{
    const struct stack_group *a = *(struct stack_group *const *)left;
    const struct stack_group *b = *(struct stack_group *const *)right;
    if (a->role != b->role)
        return a->role < b->role ? -1 : 1;
    /* Unsigned, so that an unknown time or rank comes last. */
    if (a->first_unix_ns != b->first_unix_ns)
        return (uint64_t)a->first_unix_ns - 1 < (uint64_t)b->first_unix_ns - 1 ? -1 : 1;
    uint32_t a_rank = rankset_next(&a->ranks, -1), b_rank = rankset_next(&b->ranks, -1);
    return SMALLER_FIRST(a_rank, b_rank);
}

void stack_groups_sort(struct stack_groups *groups)
{
    SORT(groups->items, groups->count, compare_groups);
}

void stack_groups_clear(struct stack_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct stack_group *group = groups->items[i];
        stack_clear(&group->stack);
        rankset_clear(&group->ranks);
        free(group->heading);
        free(group->zones);
        free(group);
    }
    pair_index_clear(&groups->index);
    free(groups->items);
    *groups = (struct stack_groups){0};
}
