/* Findings on Python programs, from the main thread's samples: slow imports, and a slow loop. */
#include "analysis/tables/merger.h"

#include "common/cpython/origin.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static const double least_s = 1, least_import_share = 0.25, least_loop_share = 0.5;

struct loop {
    const struct frame *place;
    double time_s; /* of all ranks */
};

struct known_line {
    const struct frame *frame;
    struct loop *loop; /* that it is in, or NULL */
    double import_s;   /* of all ranks */
};

struct python_state {
    uint32_t ranks;
    double import_s;
    uint64_t opens;
    struct map loops, lines; /* by their frames */
    bool has_note;
};

/* What a sample record is under. */
struct context {
    struct loop *loop; /* the outermost, in the innermost function of the user's that is in one */
    struct known_line *line; /* the user's innermost one outside any import */
    bool imports;
};

static struct known_line *know_line(struct merger *merger, const struct frame *frame)
{
    struct python_state *state = merge_state(merger);
    void **slot = map_slot(&state->lines, (uintptr_t)frame, 0);
    if (*slot)
        return *slot;
    struct known_line *known = *slot = xcalloc(1, sizeof *known);
    known->frame = frame;
    const struct frame *place = symbols_python_loop(merger->code.symbols, frame);
    if (!place)
        return known;
    slot = map_slot(&state->loops, (uintptr_t)place, 0);
    known->loop = *slot = *slot ? *slot : xcalloc(1, sizeof *known->loop);
    known->loop->place = place;
    return known;
}

static void add_samples(struct merger *merger, struct python_state *state)
{
    const struct view *view = merger->view;
    struct context *contexts = xcalloc((size_t)VIEW_COUNT(view, sample) + 1, sizeof *contexts);
    VIEW_EACH (view, sample, record) {
        uint32_t id = VIEW_ID(view, sample, record);
        struct context *context = &contexts[id];
        *context = contexts[record->parent < id ? record->parent : 0];
        const struct frame *frame = merge_code_find(merger, record->code).place->frames;
        bool is_line = frame->python && frame->line;
        context->imports |= is_line && cpython_is_importer(frame->file);
        struct known_line *line =
            is_line && frame_is_users(frame) ? know_line(merger, frame) : NULL;
        context->loop = line && line->loop ? line->loop : context->loop;
        context->line = line && !context->imports ? line : context->line;
        if (record->call || record->flags & SAMPLE_OTHER_THREAD)
            continue;
        if (context->imports) {
            double time_s = (double)(record->running_ns + record->blocked_ns) * 1e-9;
            state->import_s += time_s;
            if (context->line)
                context->line->import_s += time_s;
        } else if (is_line && context->loop) {
            context->loop->time_s += (double)record->running_ns * 1e-9;
        }
    }
    free(contexts);
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct python_record *python = VIEW_GET(view, python, 1);
    if (!python)
        return;
    struct python_state *state = merge_state(merger);
    if (!python->readable && !state->has_note)
        *APPEND(merger->profile->notes, merger->profile->note_count) =
            xasprintf("This build of Python %s cannot be read, so its stacks have native frames "
                      "alone.",
                      view_text(view, python->version));
    state->has_note |= !python->readable;
    state->ranks++;
    add_samples(merger, state);
    VIEW_EACH (view, file, file) {
        const char *path = view_text(view, file->path);
        if (text_ends_with(path, ".pyc") || text_ends_with(path, ".py"))
            state->opens += file->opens;
    }
}

static void find_slow_imports(struct profile *profile, const struct python_state *state)
{
    double import_s = state->import_s / state->ranks;
    if (import_s < least_s || import_s < least_import_share * profile->wall_s.avg)
        return;
    const struct known_line *slowest = &(struct known_line){0};
    for (uint32_t id = 0; id < state->lines.count; id++) {
        const struct known_line *line = state->lines.items[id];
        slowest = line->import_s > slowest->import_s ? line : slowest;
    }
    const struct frame *where = slowest->frame;
    char *opens = state->opens ? xasprintf(", in which each rank opens %llu Python files",
                                           (unsigned long long)(state->opens / state->ranks))
                               : xstrdup("");
    char *line = where ? xasprintf(" The slowest import is at %s:%d (%s).", basename(where->file),
                                   where->line, text_seconds(slowest->import_s / state->ranks).text)
                       : xstrdup("");
    profile_add_finding(profile,
                        (struct finding){"python_imports", .where = where, .stake_s = import_s},
                        "Importing modules takes %s%s.%s Import only what the run needs, and keep "
                        "the environment on a node's own disk or in a container image.",
                        text_seconds(import_s).text, opens, line);
    free(line);
    free(opens);
}

static void find(struct profile *profile, const struct merged_table *merged)
{
    const struct python_state *state = merged->state;
    if (!state || !state->ranks)
        return;
    find_slow_imports(profile, state);
    for (uint32_t id = 0; id < state->loops.count; id++) {
        const struct loop *loop = state->loops.items[id];
        double time_s = loop->time_s / state->ranks;
        if (time_s >= least_s && time_s > least_loop_share * profile->wall_s.avg)
            profile_add_finding(
                profile, (struct finding){"python_loop", .where = loop->place, .stake_s = time_s},
                "Most of the run goes to interpreting one loop, in %s at %s:%d. Write it with "
                "NumPy's array operations, or compile it with Numba or Cython.",
                loop->place->function, basename(loop->place->file), loop->place->line);
    }
}

static void clear(struct merged_table *merged)
{
    struct python_state *state = merged->state;
    if (!state)
        return;
    map_clear(&state->loops);
    map_clear(&state->lines);
}

const struct profile_table python_table = {
    .state_size = sizeof(struct python_state), .add_rank = add_rank, .find = find, .clear = clear};
