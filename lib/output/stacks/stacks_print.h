/* stacks_print.h: stacks and frames as text and as JSON. */
#ifndef RANKWISE_OUTPUT_STACKS_STACKS_PRINT_H
#define RANKWISE_OUTPUT_STACKS_STACKS_PRINT_H

#include "analysis/stacks/stacks.h"

#include <stdio.h>

enum stack_detail {
    STACK_BRIEF, /* short names; recursion, and long runs of system frames, are folded */
    STACK_FULL,  /* every frame, with its signature and address */
};

/* " in update_halo at halo.c:88", to go on a sentence; nothing for an empty stack. */
void stack_print_where(FILE *out, const struct stack *stack);
/* "ranks 0-3: HEADING", the zones, and the stack. */
void stack_group_print(FILE *out, const struct stack_group *group, enum stack_detail detail);
/* The numbered source lines around FRAME's. False, with nothing printed, if there are none. */
bool frame_print_source(FILE *out, struct symbols *symbols, const struct frame *frame);

/* {"function", "file", "line", "module", ...}, with null for what is not known. */
json_t *frame_json(const struct frame *frame);
/* {"ranks": [...], "frames": [...], ...}, and an array of those. */
json_t *stack_group_json(const struct stack_group *group);
json_t *stack_groups_json(const struct stack_groups *groups);

#endif
