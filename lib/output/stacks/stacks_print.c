#include "output/stacks/stacks_print.h"

#include "common/json.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CYCLE = 16, FEWEST_REPEATS = 3, MOST_SYSTEM_FRAMES = 3, MOST_RANGES = 32 };

static void print_frame(FILE *out, uint64_t number, const struct frame *frame,
                        enum stack_detail detail)
{
    char *name = frame_name(frame);
    fprintf(out, "  #%-3" PRIu64 " %s", number,
            detail == STACK_FULL && frame->signature ? frame->signature : name);
    free(name);
    if (frame->line)
        fprintf(out, " at %s:%d",
                frame->own || detail == STACK_FULL ? frame->file : basename(frame->file),
                frame->line);
    if (frame->function && frame->module && (detail == STACK_FULL || !frame->line))
        fprintf(out, " in %s", detail == STACK_FULL ? frame->module : basename(frame->module));
    if (frame->function && frame->module && frame->address &&
        (detail == STACK_FULL || (frame->own && !frame->line)))
        fprintf(out, "+0x%" PRIx64, frame->address);
    fputs(frame->inlined ? " (inlined)\n" : "\n", out);
}

/* Returns how many frames that stands for. */
static uint64_t print_repeats(FILE *out, uint32_t cycle, uint64_t repeats)
{
    if (cycle == 1)
        fprintf(out, "       ... the last frame, %" PRIu64 " more times\n", repeats);
    else
        fprintf(out, "       ... the last %u frames, %" PRIu64 " more times\n", cycle, repeats);
    return cycle * repeats;
}

/* How often the frames that end before NEXT come again from there, if that is worth folding. */
static size_t find_repeats(const struct stack *stack, size_t next, uint32_t *cycle)
{
    for (*cycle = 1; *cycle <= LONGEST_CYCLE && *cycle <= next; ++*cycle) {
        size_t repeats = 0;
        for (size_t at = next; at + *cycle <= stack->count; at += *cycle, repeats++)
            if (!stack_frames_match(stack->frames + next - *cycle, stack->frames + at, *cycle) ||
                stack->frames[at + *cycle - 1].repeats)
                break;
        if (repeats >= FEWEST_REPEATS)
            return repeats;
    }
    return 0;
}

static bool is_plain_system_frame(const struct stack_frame *entry)
{
    return !entry->frame.own && !entry->repeats && !entry->omitted;
}

/* How many frames from NEXT on lie inside a long run of system frames, whose ends say enough. */
static size_t find_inner_system_frames(const struct stack *stack, size_t next, size_t end)
{
    size_t last = next;
    while (last < end && is_plain_system_frame(&stack->frames[last]))
        last++;
    bool inside = !stack->frames[next - 1].frame.own && last < end;
    return inside && last - next >= MOST_SYSTEM_FRAMES ? last - next - 1 : 0;
}

/* What starts a program or a thread tells nobody anything. */
static size_t count_without_start(const struct stack *stack)
{
    size_t end = stack->count;
    const char *caller = end > 2 ? stack->frames[end - 2].frame.function : NULL;
    if (caller && text_starts_with(caller, "__libc_start"))
        end--; /* _start, even if it has no name */
    while (end && !stack->cut && is_plain_system_frame(&stack->frames[end - 1]))
        end--;
    return end ? end : stack->count;
}

static void stack_print(FILE *out, const struct stack *stack, enum stack_detail detail)
{
    size_t end = detail == STACK_FULL ? stack->count : count_without_start(stack);
    uint64_t number = 0;
    for (size_t next = 0; next < end;) {
        const struct stack_frame *entry = &stack->frames[next++];
        print_frame(out, number++, &entry->frame, detail);
        if (entry->repeats)
            number += print_repeats(out, entry->cycle, entry->repeats);
        if (entry->omitted)
            fprintf(out, "       ... %" PRIu64 " frames that were not recorded\n", entry->omitted);
        number += entry->omitted;
        if (detail == STACK_FULL)
            continue;
        uint32_t cycle;
        size_t repeats = find_repeats(stack, next, &cycle);
        size_t folded = repeats ? print_repeats(out, cycle, repeats)
                                : find_inner_system_frames(stack, next, end);
        if (folded && !repeats)
            fprintf(out, "       ... %zu more frames in libraries\n", folded);
        next += folded;
        number += folded;
    }
    if (stack->cut)
        fputs("       ... the rest of the stack is not known\n", out);
}

void stack_print_where(FILE *out, const struct stack *stack)
{
    if (stack->count == 0)
        return;
    const struct frame *where = stack_where(stack);
    char *phrase = frame_phrase(where ? where : &stack->frames[0].frame);
    fprintf(out, " in %s", phrase);
    free(phrase);
}

void stack_group_print(FILE *out, const struct stack_group *group, enum stack_detail detail)
{
    int64_t named = rankset_size(&group->ranks);
    char *ranks = rankset_text(&group->ranks, detail == STACK_FULL ? 0 : MOST_RANGES);
    if (named)
        fprintf(out, "rank%s %s%s", named > 1 ? "s" : "", ranks, group->unnamed ? " and " : "");
    free(ranks);
    if (group->unnamed)
        fprintf(out, "%zu process%s of unknown rank", group->unnamed,
                group->unnamed > 1 ? "es" : "");
    fprintf(out, ":%s%s\n", group->heading ? " " : "", group->heading ? group->heading : "");
    if (group->zones)
        fprintf(out, "  open zones: %s\n", group->zones);
    stack_print(out, &group->stack, detail);
}

bool frame_print_source(FILE *out, struct symbols *symbols, const struct frame *frame)
{
    if (!frame || !symbols_source(symbols, frame, 0))
        return false;
    for (int offset = -SOURCE_CONTEXT; offset <= SOURCE_CONTEXT; offset++) {
        const char *text = symbols_source(symbols, frame, offset);
        if (text)
            fprintf(out, "  %c %5d |%s%.200s\n", offset ? ' ' : '>', frame->line + offset,
                    *text ? " " : "", text);
    }
    return true;
}

json_t *frame_json(const struct frame *frame)
{
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, frame->address);
    return json_pack("{so so so so so ss sb sb}", "function", json_text(frame->function), "file",
                     json_text(frame->file), "line",
                     frame->line ? json_integer(frame->line) : json_null(), "module",
                     json_text(frame->module), "signature", json_text(frame->signature), "address",
                     address, "inlined", frame->inlined, "own", frame->own);
}

static json_t *frames_json(const struct stack *stack)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_frame *entry = &stack->frames[i];
        json_t *frame = frame_json(&entry->frame);
        if (entry->repeats)
            json_object_set_new(frame, "repeat",
                                json_pack("{sI sI}", "frames", (json_int_t)entry->cycle, "times",
                                          (json_int_t)entry->repeats));
        if (entry->omitted)
            json_object_set_new(frame, "omitted_after", json_integer((json_int_t)entry->omitted));
        json_array_append_new(frames, frame);
    }
    return frames;
}

json_t *stack_group_json(const struct stack_group *group)
{
    const struct frame *where = stack_where(&group->stack);
    return json_pack("{so sI so so sb so so sb}", "ranks", rankset_json(&group->ranks),
                     "unknown_ranks", (json_int_t)group->unnamed, "cause",
                     json_text(group->heading), "zones", json_text(group->zones), "at_fault",
                     group->role != ROLE_BYSTANDER, "where",
                     where ? frame_json(where) : json_null(), "frames", frames_json(&group->stack),
                     "cut", group->stack.cut);
}

json_t *stack_groups_json(const struct stack_groups *groups)
{
    json_t *list = json_array();
    for (size_t i = 0; i < groups->count; i++)
        json_array_append_new(list, stack_group_json(groups->items[i]));
    return list;
}
