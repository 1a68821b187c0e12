#include "output/verdict/verdict_text.h"

#include "common/memory.h"
#include "common/text.h"
#include "output/stacks/stacks_print.h"
#include "output/verdict/hang_text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GROUPS = 6,
    MOST_RANKS_WITH_VALUES = 2,
    MOST_VARIABLES = 24,
    LONGEST_VALUE = 150,
    LOG_LINES = 12
};

static void print_ranks(FILE *out, const struct rankset *ranks, const char *what)
{
    if (!ranks->range_count)
        return;
    char *phrase = rankset_phrase(ranks);
    fprintf(out, "%s: %s\n", what, phrase);
    free(phrase);
}

static void print_values(FILE *out, const struct frame_values *values)
{
    fprintf(out, "\nValues on rank %d in %s (all frames are in %s):\n", values->rank, values->place,
            values->log);
    size_t shown = 0, lost = 0;
    for (const struct variable *v = values->variables; v < values->variables + values->count; v++) {
        if (*v->value == '<') /* <optimized out>, and the like */
            lost++;
        else if (shown++ < MOST_VARIABLES)
            fprintf(out, "  %s = %.*s%s\n", v->name, LONGEST_VALUE, v->value,
                    strlen(v->value) > LONGEST_VALUE ? "..." : "");
    }
    if (shown > MOST_VARIABLES)
        fprintf(out, "  ... and %zu more\n", shown - MOST_VARIABLES);
    if (lost)
        fprintf(out, "  (%zu optimised away; build with -O0 to see them)\n", lost);
}

static void print_stacks(FILE *out, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->stacks.count && i < MOST_GROUPS; i++) {
        putc('\n', out);
        stack_group_print(out, verdict->stacks.items[i], STACK_BRIEF);
    }
    if (verdict->stacks.count > MOST_GROUPS)
        fprintf(out, "\n... and %zu more stacks, in summary.json\n",
                verdict->stacks.count - MOST_GROUPS);
}

/* The last lines of the SIZE bytes of TEXT. */
static void print_end(FILE *out, const char *text, size_t size)
{
    enum { LONGEST_LINE = 400 };
    const char *start = text + size;
    for (int lines = 0; start > text && (start[-1] != '\n' || lines++ < LOG_LINES);)
        start--;
    char *copy = xstrndup(start, text + size - start), *cursor = copy;
    for (char *line; (line = text_next_line(&cursor));) {
        text_make_printable(line);
        fprintf(out, "  | %.*s\n", LONGEST_LINE, line);
    }
    free(copy);
}

static void print_log(FILE *out, const struct verdict *verdict)
{
    fprintf(out, "\nThe end of %s:\n", verdict->log_name);
    print_end(out, verdict->log_tail, strlen(verdict->log_tail));
}

static void print_output(FILE *out, const struct ending *ending, const char *remark)
{
    int64_t end_ns = ending->backtrace ? ending->backtrace->unix_ns : 0;
    fprintf(out, "\nThe last output of rank %d%s:\n", ending->rank, remark);
    print_end(out, ending->printed.text,
              printed_size_before(&ending->printed, end_ns, ending_stack(ending)));
}

const char *verdict_heading(const struct verdict *verdict)
{
    const struct ending *first = verdict->rulings[RULE_rank_failed].ending;
    bool gave_up = verdict->outcome == OUTCOME_CRASHED && first && first->backtrace &&
                   first->backtrace->kind == CRASH_MPI_ABORT;
    return gave_up ? "aborted" : outcome_name(verdict->outcome);
}

void verdict_print_cause(FILE *out, const struct verdict *verdict)
{
    fprintf(out, "%s\n", verdict->text);
    for (size_t i = 0; i < verdict->detail_count; i++)
        fprintf(out, "%s\n", verdict->details[i]);
    print_ranks(out, &verdict->failed_later, "failed later");
    print_ranks(out, &verdict->ended_after, "not at fault, only stopped afterwards");
    if (verdict->where && symbols_source(verdict->symbols, verdict->where, 0)) {
        fprintf(out, "\n%s:\n", verdict->where->file);
        frame_print_source(out, verdict->symbols, verdict->where);
    }
}

void verdict_print_advice(FILE *out, const struct verdict *verdict)
{
    const struct ending *first = verdict->rulings[RULE_rank_failed].ending;
    if (first && first->printed.size && first->backtrace && first->printed.unflushed)
        print_output(out, first, ", some of which was never flushed to the log");
    else if (verdict->needs_log && first && first->printed.size)
        print_output(out, first, "");
    else if (verdict->needs_log && verdict->log_tail && *verdict->log_tail)
        print_log(out, verdict);
    if (verdict->failure_finding_count || (verdict->note_count && verdict->evidence.folder))
        putc('\n', out);
    for (size_t i = 0; i < verdict->failure_finding_count; i++)
        fprintf(out, "* %s\n", verdict->findings[i].text);
}

void verdict_print(FILE *out, const struct verdict *verdict)
{
    fprintf(out, VERDICT_FIRST_LINE "%s: %s\n", verdict->run, verdict_heading(verdict));
    verdict_print_cause(out, verdict);
    for (size_t i = 0; i < verdict->value_count && i < MOST_RANKS_WITH_VALUES; i++)
        print_values(out, &verdict->values[i]);
    if (verdict->hang.groups.count) {
        putc('\n', out);
        hang_print(out, &verdict->hang);
    }
    /* A packaged program that refused its input has said all that there is to say. */
    if (verdict->message_kind != MESSAGE_INPUT ||
        (verdict->where && verdict->where->line && verdict->where->module))
        print_stacks(out, verdict);
    verdict_print_advice(out, verdict);
    for (size_t i = 0; i < verdict->note_count; i++)
        fprintf(out, "Note: %s\n", verdict->notes[i]);
}
