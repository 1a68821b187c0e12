#include "output/live/pause_print.h"

#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

struct branch {
    struct stack_frame frame;
    struct rankset ranks;
    struct rankset ending; /* those whose stack goes no further */
    struct branch *children;
    size_t child_count;
};

static const char *without_pmpi(const char *function)
{
    return function + text_starts_with(function, "PMPI_");
}

/* A library's function goes by its name alone: a stack from a sample has no module for its MPI
 * call, while a fresh one has. */
static bool is_same_place(const struct stack_frame *a, const struct stack_frame *b)
{
    if (!a->frame.own && !b->frame.own && a->frame.function && b->frame.function)
        return strcmp(without_pmpi(a->frame.function), without_pmpi(b->frame.function)) == 0;
    return stack_frames_match(a, b, 1);
}

static struct branch *follow(struct branch *parent, const struct stack_frame *frame, int32_t rank)
{
    size_t i = 0;
    while (i < parent->child_count && !is_same_place(&parent->children[i].frame, frame))
        i++;
    if (i == parent->child_count)
        APPEND(parent->children, parent->child_count)->frame = *frame;
    rankset_add(&parent->children[i].ranks, rank);
    return &parent->children[i];
}

/* Of what the user's code calls, only the entry is kept, or ranks in one MPI call would part ways
 * wherever they happen to be inside it. */
static void add_stack(struct branch *root, const struct paused_thread *thread)
{
    const struct stack_frame *frames = thread->stack.frames;
    const bool any_own = stack_where(&thread->stack);
    struct branch *branch = root;
    size_t innermost_own = 0;
    while (any_own && !frames[innermost_own].frame.own)
        innermost_own++;
    for (size_t i = thread->stack.count; i-- > innermost_own;)
        if (frames[i].frame.own || !any_own)
            branch = follow(branch, &frames[i], thread->rank);
    if (innermost_own) {
        struct frame entry = frames[innermost_own - 1].frame;
        if (entry.function)
            entry.address = entry.line = 0;
        entry.file = NULL;
        branch = follow(branch, &(struct stack_frame){.frame = entry}, thread->rank);
    }
    rankset_add(&branch->ending, thread->rank);
}

static int compare_rarity(const void *left, const void *right)
{
    const struct rankset *a = &((const struct branch *)left)->ranks,
                         *b = &((const struct branch *)right)->ranks;
    int64_t difference = rankset_size(a) - rankset_size(b);
    return (int)(difference ? difference : a->ranges[0].first - b->ranges[0].first);
}

/* "ranks 0-3" or "pid 812", for the caller to free. */
static char *snapshot_phrase(const struct snapshot *snapshot, const struct rankset *ranks)
{
    if (!snapshot->by_pid)
        return rankset_phrase(ranks);
    char *list = rankset_text(ranks, 0),
         *phrase = xasprintf("pid%s %s", rankset_size(ranks) == 1 ? "" : "s", list);
    free(list);
    return phrase;
}

static void print_heading(FILE *out, const struct snapshot *snapshot, int indent,
                          const struct rankset *ranks, const char *after)
{
    char *phrase = snapshot_phrase(snapshot, ranks);
    fprintf(out, "%*s%s:%s\n", indent, "", phrase, after);
    free(phrase);
}

static void print_children(FILE *out, const struct snapshot *snapshot, struct branch *parent,
                           int indent)
{
    SORT(parent->children, parent->child_count, compare_rarity);
    bool forks = !indent || parent->child_count + (parent->ending.range_count > 0) > 1;
    if (forks && parent->ending.range_count)
        print_heading(out, snapshot, indent, &parent->ending, " on that line");
    for (struct branch *child = parent->children; child < parent->children + parent->child_count;
         child++) {
        if (forks)
            print_heading(out, snapshot, indent, &child->ranks, "");
        const struct frame *frame = &child->frame.frame;
        char *text = frame->own || !frame->function ? frame_phrase(frame) : frame_name(frame);
        fprintf(out, "%*s%s\n", indent + 2 * forks, "", without_pmpi(text));
        free(text);
        print_children(out, snapshot, child, indent + 2 * forks);
    }
}

static void free_branch(struct branch *branch)
{
    for (size_t i = 0; i < branch->child_count; i++)
        free_branch(&branch->children[i]);
    free(branch->children);
    rankset_clear(&branch->ranks);
    rankset_clear(&branch->ending);
}

void snapshot_print_tree(FILE *out, const struct snapshot *snapshot)
{
    struct branch root = {0};
    for (size_t i = 0; i < snapshot->count; i++)
        add_stack(&root, &snapshot->threads[i]);
    print_children(out, snapshot, &root, 0);
    free_branch(&root);
}
