/* The variables that gdb saw on the ranks that debug-ranks gave it. */
#include "analysis/verdict/rules.h"

#include "analysis/stacks/libraries.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS_WITH_VALUES = 16 };

/* gdb does not say which library a frame with a line is in, so the interpreter and its packages
 * look like the user's code. This gives the same frame in RANK's own record, if it is the user's.
 */
static const struct frame *as_recorded(const struct verdict *verdict, int32_t rank,
                                       const struct frame *frame)
{
    for (size_t i = 0; frame->function && i < verdict->stacks.count; i++) {
        const struct stack_group *group = verdict->stacks.items[i];
        for (size_t j = 0; rankset_has(&group->ranks, rank) && j < group->stack.count; j++) {
            const struct frame *recorded = &group->stack.frames[j].frame;
            if (recorded->python && frame_is_users(recorded))
                break;
            if ((recorded->function == frame->function || recorded->signature == frame->function) &&
                recorded->line && frame_is_users(recorded))
                return recorded;
        }
    }
    return NULL;
}

/* NULL unless the frame with that NUMBER is the user's. */
static const struct frame *users_frame(const struct verdict *verdict, int32_t rank,
                                       const struct gdb_report *report, size_t number)
{
    const struct frame *frame = &report->stack.frames[number].frame;
    if (number < report->python_from)
        frame = as_recorded(verdict, rank, frame);
    return frame && frame->own && !frame_is_in_known_library(frame) ? frame : NULL;
}

/* Cython puts a prefix on the user's variables, and adds many of its own. */
static bool is_users_variable(struct variable *variable)
{
    static const char prefix[] = "__pyx_v_";
    char *name = variable->name;
    if (text_starts_with(name, prefix))
        memmove(name, name + strlen(prefix), strlen(name) - strlen(prefix) + 1);
    return !text_starts_with(name, "__pyx_");
}

/* The innermost frame of the user's in which some value was not optimised away; failing that, the
 * innermost that has variables at all. SIZE_MAX if none has. */
static size_t choose_frame(const struct verdict *verdict, int32_t rank,
                           const struct gdb_report *report)
{
    size_t chosen = SIZE_MAX;
    for (size_t i = 0; i < report->variable_count; i++) {
        const struct variable *variable = &report->variables[i];
        if (!users_frame(verdict, rank, report, variable->frame))
            continue;
        if (*variable->value != '<')
            return variable->frame;
        chosen = chosen == SIZE_MAX ? variable->frame : chosen;
    }
    return chosen;
}

/* They are taken out of REPORT. */
static void take_values(struct verdict *verdict, int32_t rank, struct gdb_report *report)
{
    size_t frame = choose_frame(verdict, rank, report), kept = 0;
    if (frame == SIZE_MAX)
        return;
    struct frame_values *values = APPEND(verdict->values, verdict->value_count);
    *values =
        (struct frame_values){.rank = rank,
                              .place = frame_phrase(users_frame(verdict, rank, report, frame)),
                              .log = xasprintf("%d" RUNFILE_GDB_LOG, rank)};
    for (size_t i = 0; i < report->variable_count; i++)
        if (report->variables[i].frame == frame && is_users_variable(&report->variables[i]))
            *APPEND(values->variables, values->count) = report->variables[i];
        else
            report->variables[kept++] = report->variables[i];
    report->variable_count = kept;
}

static void add_values_of(struct verdict *verdict, int32_t rank)
{
    if (!rankset_has(&verdict->evidence.debugged, rank) ||
        verdict->value_count == MOST_RANKS_WITH_VALUES)
        return;
    struct gdb_report report = {0};
    char *text = evidence_read_log(&verdict->evidence, rank, RUNFILE_GDB_LOG);
    if (text)
        gdb_report_parse(&report, verdict->symbols, text);
    free(text);
    take_values(verdict, rank, &report);
    gdb_report_clear(&report);
}

void verdict_collect_values(struct verdict *verdict)
{
    add_values_of(verdict, verdict->first_rank);
    for (int32_t rank = -1; (rank = rankset_next(&verdict->at_fault, rank)) >= 0;)
        if (rank != verdict->first_rank)
            add_values_of(verdict, rank);
    for (int32_t rank = -1; (rank = rankset_next(&verdict->evidence.debugged, rank)) >= 0;)
        if (!rankset_has(&verdict->at_fault, rank))
            add_values_of(verdict, rank);
}
