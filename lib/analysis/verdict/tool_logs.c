/* What gdb and memcheck saw on the ranks that debug-ranks gave them. */
#include "analysis/verdict/evidence.h"

#include "analysis/logs/memcheck_log.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_LOG = 256 << 20, MOST_RANKS_WITH_VALUES = 16 };

void list_tool_logs(struct evidence *evidence, const char *folder)
{
    struct words names = {0};
    file_list(&names, folder, "[0-9]*.log");
    for (size_t i = 0; i < names.count; i++) {
        char *suffix;
        long rank = strtol(names.items[i], &suffix, 10);
        if (rank < RANK_LIMIT && strcmp(suffix, ".gdb.log") == 0)
            rankset_add(&evidence->debugged, (int32_t)rank);
        else if (rank < RANK_LIMIT && strcmp(suffix, ".memcheck.log") == 0)
            rankset_add(&evidence->checked, (int32_t)rank);
    }
    words_clear(&names);
}

static char *read_log(struct verdict *verdict, int32_t rank, const char *tool)
{
    struct error err;
    char *path = xasprintf("%s/%d.%s.log", verdict->folder, rank, tool);
    char *text = file_read(path, LARGEST_LOG, NULL, &err);
    if (!text)
        verdict_add_note(verdict, xasprintf("left out %s", err.text));
    free(path);
    return text;
}

static void read_gdb_report(struct gdb_report *report, struct verdict *verdict, int32_t rank)
{
    char *text = read_log(verdict, rank, "gdb");
    *report = (struct gdb_report){0};
    if (text)
        gdb_report_parse(report, verdict->symbols, text);
    free(text);
}

void borrow_gdb_stacks(struct verdict *verdict, struct evidence *evidence)
{
    struct endings *endings = &evidence->endings;
    for (struct ending *end = endings->items; end < endings->items + endings->count; end++) {
        /* At a fault, gdb's stack is better than the last sample. */
        bool has_better = end->backtrace || (end->stack && !end->trapped_unix_ns);
        if (ending_is_clean(end) || has_better || !rankset_has(&evidence->debugged, end->rank))
            continue;
        struct gdb_report report;
        read_gdb_report(&report, verdict, end->rank);
        if (report.stack.count) {
            end->stack =
                &stack_groups_add(&endings->stacks, -1, ROLE_BYSTANDER, &report.stack)->stack;
            end->stack_is_exit = true;
        }
        gdb_report_clear(&report);
    }
}

/* Those of the innermost frame of the user's that has any. They are taken out of REPORT. */
static void take_values(struct verdict *verdict, int32_t rank, struct gdb_report *report)
{
    struct frame_values *values = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < report->variable_count; i++) {
        struct variable variable = report->variables[i];
        const struct frame *frame = &report->stack.frames[variable.frame].frame;
        if (!values && frame->own) {
            values = APPEND(verdict->values, verdict->value_count);
            *values = (struct frame_values){
                .rank = rank, .place = frame_phrase(frame), .log = xasprintf("%d.gdb.log", rank)};
        }
        if (values && (!values->count || values->variables[0].frame == variable.frame))
            *APPEND(values->variables, values->count) = variable;
        else
            report->variables[kept++] = variable;
    }
    report->variable_count = kept;
}

static void add_values_of(struct verdict *verdict, const struct evidence *evidence, int32_t rank)
{
    if (!rankset_has(&evidence->debugged, rank) || verdict->value_count == MOST_RANKS_WITH_VALUES)
        return;
    struct gdb_report report;
    read_gdb_report(&report, verdict, rank);
    take_values(verdict, rank, &report);
    gdb_report_clear(&report);
}

void add_values(struct verdict *verdict, const struct evidence *evidence)
{
    add_values_of(verdict, evidence, verdict->first_rank);
    for (int32_t rank = -1; (rank = rankset_next(&verdict->at_fault, rank)) >= 0;)
        if (rank != verdict->first_rank)
            add_values_of(verdict, evidence, rank);
    for (int32_t rank = -1; (rank = rankset_next(&evidence->debugged, rank)) >= 0;)
        if (!rankset_has(&verdict->at_fault, rank))
            add_values_of(verdict, evidence, rank);
}

static char *describe_error(int32_t rank, const struct memcheck_error *error)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "memcheck found on rank %d: %s", rank, error->what);
    stack_print_where(out, &error->stack);
    if (error->detail) {
        fprintf(out, " (%s", error->detail);
        stack_print_where(out, &error->origin);
        putc(')', out);
    }
    fclose(out);
    return text;
}

/* A bad access is the likely cause of a crash on the same rank, so it takes the crash's place. */
static void tell_first_error(struct verdict *verdict, int32_t rank,
                             const struct memcheck_error *error, const struct stack *stack)
{
    char *text = describe_error(rank, error), *old = verdict->text;
    verdict_add_finding(verdict, "memcheck", xasprintf("%s; see %d.memcheck.log", text, rank));
    if (verdict->outcome == OUTCOME_OK) {
        verdict->text = xstrdup(text);
        verdict->first_rank = rank;
    } else if (rank == verdict->first_rank && text_starts_with(error->what, "Invalid")) {
        verdict->text = xasprintf("%s; then %s", text, old);
    } else {
        verdict->text = xasprintf("%s; before that, %s", old, text);
        stack = NULL;
    }
    if (stack)
        verdict->where = stack_where(stack);
    free(old);
    free(text);
}

static bool add_error_of(struct verdict *verdict, int32_t rank, bool is_first)
{
    struct memcheck_error error;
    char *text = read_log(verdict, rank, "memcheck");
    bool found = text && memcheck_error_parse(&error, verdict->symbols, text);
    free(text);
    if (!found)
        return false;
    struct stack_group *group = verdict_add_stack(verdict, rank, ROLE_FAULT, &error.stack);
    if (!group->heading)
        group->heading = xasprintf("memcheck: %s", error.what);
    if (is_first)
        tell_first_error(verdict, rank, &error, &group->stack);
    if (verdict->outcome == OUTCOME_OK)
        rankset_add(&verdict->at_fault, rank);
    memcheck_error_clear(&error);
    return true;
}

void add_memcheck_errors(struct verdict *verdict, const struct evidence *evidence)
{
    int32_t first = verdict->first_rank;
    bool found = rankset_has(&evidence->checked, first) && add_error_of(verdict, first, true);
    for (int32_t rank = -1; (rank = rankset_next(&evidence->checked, rank)) >= 0;)
        if (rank != first)
            found |= add_error_of(verdict, rank, !found);
    if (found && verdict->outcome == OUTCOME_OK)
        verdict->outcome = OUTCOME_FAILED;
    if (found || !evidence->checked.range_count)
        return;
    char *ranks = rankset_phrase(&evidence->checked);
    verdict_add_note(verdict, xasprintf("memcheck found no error in the program on %s", ranks));
    free(ranks);
}
