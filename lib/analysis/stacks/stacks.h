/* stacks.h: resolved call stacks, and the ranks that share each one.
 * A frame's strings belong to the `struct symbols` that resolved it. */
#ifndef RANKWISE_ANALYSIS_STACKS_STACKS_H
#define RANKWISE_ANALYSIS_STACKS_STACKS_H

#include "analysis/symbols/symbols.h"
#include "common/index.h"
#include "common/rankset.h"

struct stack_record;

struct stack_frame {
    struct frame frame;
    uint32_t cycle;   /* the last so many frames, ending with this one, ... */
    uint64_t repeats; /* ... occur this many more times */
    uint64_t omitted; /* frames left out after this one */
};

/* A zeroed struct is the empty stack. */
struct stack {
    struct stack_frame *frames; /* innermost first */
    size_t count;
    bool cut; /* the outermost frames are missing */
};

void stack_add_frame(struct stack *stack, const struct frame *frame);
void stack_add_place(struct stack *stack, const struct place *place);
/* The same, after the frames that tail calls left out between it and the last one. On an empty
 * stack, CALLED may name the function that PLACE was in a call of. */
void stack_add_caller(struct stack *stack, struct symbols *symbols, const struct place *place,
                      const char *called);
void stack_add_record(struct stack *stack, struct symbols *symbols, const struct view *view,
                      const struct stack_record *record);
void stack_clear(struct stack *stack);
/* The COUNT frames from A and from B have the same functions and lines. */
bool stack_frames_match(const struct stack_frame *a, const struct stack_frame *b, size_t count);

/* The innermost frame in the user's own code, or NULL. A library, such as BLAS or PETSc, gives way
 * to the line that called it. */
const struct frame *stack_where(const struct stack *stack);

/* The function of a library, such as VecNorm, that stack_where's line is a call of; or
 * NULL. */
const char *stack_called(const struct stack *stack);

/* Groups are listed in this order, and equal stacks in different roles are kept apart. */
enum stack_role { ROLE_FAULT, ROLE_BYSTANDER };

struct stack_group {
    struct stack stack;
    enum stack_role role;
    struct rankset ranks;
    size_t unnamed; /* processes whose rank is not known */
    /* For the caller to fill in. The strings are freed with the group, and may stay NULL. */
    const void *origin;    /* what its first stack came from */
    char *heading;         /* follows "ranks 0-3: " */
    char *zones;           /* the open ones, "step > halo" */
    int64_t first_unix_ns; /* orders groups of one role; 0 if unknown */
};

/* A zeroed struct is the empty list. */
struct stack_groups {
    struct stack_group **items;
    size_t count;
    struct pair_index index; /* of `items`, by a hash of the stack */
};

/* Count RANK, or with -1 an unnamed process, in the group of those with the same functions and
 * lines. STACK is taken, and left empty. The group lasts as long as GROUPS. */
struct stack_group *stack_groups_add(struct stack_groups *groups, int32_t rank,
                                     enum stack_role role, struct stack *stack);
/* By role, then time, then lowest rank. No stack may be added afterwards. */
void stack_groups_sort(struct stack_groups *groups);
void stack_groups_clear(struct stack_groups *groups);

#endif
