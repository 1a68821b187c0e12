/* A verdict as text and as summary.json. */
#include "analysis/verdict/verdict.h"

#include "analysis/profile/profile.h"
#include "analysis/verdict/job_log.h"
#include "common/json.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum { SUMMARY_VERSION = 1 };
enum {
    MOST_GROUPS = 6,
    MOST_JSON_GROUPS = 200,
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
        fprintf(out, "  (%zu optimised away; a build with -O0 keeps them)\n", lost);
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

static void print_log(FILE *out, const struct verdict *verdict)
{
    const char *tail = verdict->log_tail, *start = tail + strlen(tail);
    for (int lines = 0; start > tail && (start[-1] != '\n' || lines++ < LOG_LINES);)
        start--;
    fprintf(out, "\nThe end of %s:\n", verdict->log_name);
    for (size_t length; *start; start += length + 1) {
        length = strcspn(start, "\n");
        fprintf(out, "  | %.*s\n", (int)length, start);
    }
}

void verdict_print(FILE *out, const struct verdict *verdict)
{
    fprintf(out, VERDICT_FIRST_LINE "%s: %s\n%s\n", verdict->run, outcome_name(verdict->outcome),
            verdict->text);
    print_ranks(out, &verdict->failed_later, "failed later");
    print_ranks(out, &verdict->ended_after, "not at fault, only stopped afterwards");
    if (verdict->where && symbols_source(verdict->symbols, verdict->where, 0)) {
        fprintf(out, "\n%s:\n", verdict->where->file);
        frame_print_source(out, verdict->symbols, verdict->where);
    }
    for (size_t i = 0; i < verdict->value_count && i < MOST_RANKS_WITH_VALUES; i++)
        print_values(out, &verdict->values[i]);
    if (verdict->hang.group_count) {
        putc('\n', out);
        hang_print(out, &verdict->hang);
    }
    print_stacks(out, verdict);
    if (verdict->needs_log && verdict->log_tail && *verdict->log_tail)
        print_log(out, verdict);
    if (verdict->failure_finding_count || verdict->note_count)
        putc('\n', out);
    for (size_t i = 0; i < verdict->failure_finding_count; i++)
        fprintf(out, "* %s\n", verdict->findings[i].text);
    for (size_t i = 0; i < verdict->note_count; i++)
        fprintf(out, "Note: %s\n", verdict->notes[i]);
}

static json_t *source_json(const struct verdict *verdict)
{
    json_t *lines = json_array();
    for (int offset = -SOURCE_CONTEXT; verdict->where && offset <= SOURCE_CONTEXT; offset++) {
        const char *text = symbols_source(verdict->symbols, verdict->where, offset);
        if (text)
            json_array_append_new(lines, json_pack("{si so}", "line", verdict->where->line + offset,
                                                   "text", json_text(text)));
    }
    return lines;
}

static json_t *values_json(const struct verdict *verdict)
{
    json_t *list = json_array();
    for (size_t i = 0; i < verdict->value_count; i++) {
        const struct frame_values *values = &verdict->values[i];
        json_t *variables = json_array();
        for (const struct variable *v = values->variables; v < values->variables + values->count;
             v++)
            json_array_append_new(variables,
                                  json_pack("{so so sb}", "name", json_text(v->name), "value",
                                            json_text(v->value), "argument", v->is_argument));
        json_array_append_new(list, json_pack("{si so so so}", "rank", values->rank, "place",
                                              json_text(values->place), "log",
                                              json_text(values->log), "variables", variables));
    }
    return list;
}

static json_t *findings_json(const struct verdict *verdict)
{
    json_t *list = json_array();
    for (size_t i = 0; i < verdict->finding_count; i++)
        json_array_append_new(list, json_pack("{ss so}", "kind", verdict->findings[i].kind, "text",
                                              json_text(verdict->findings[i].text)));
    return list;
}

static json_t *mpi_share_json(const struct profile *profile)
{
    if (!profile || !profile->has_mpi)
        return json_null();
    double working_s = profile->wall_s.sum - profile->startup_s.sum;
    return working_s > 0 ? json_figure(profile->mpi_s.sum / working_s) : json_null();
}

json_t *verdict_json(const struct verdict *verdict)
{
    const struct profile *profile = verdict->profile;
    json_t *notes = json_array();
    for (size_t i = 0; i < verdict->note_count; i++)
        json_array_append_new(notes, json_text(verdict->notes[i]));
    struct stack_groups stacks = verdict->stacks;
    stacks.count = stacks.count < MOST_JSON_GROUPS ? stacks.count : MOST_JSON_GROUPS;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"version", json_integer(SUMMARY_VERSION)},
        {"run", json_text(verdict->run)},
        {"outcome", json_string(outcome_name(verdict->outcome))},
        {"text", json_text(verdict->text)},
        {"ranks", json_integer(verdict->ranks)},
        {"wall_s", profile ? json_figure(profile->wall_s.max) : json_null()},
        {"working_s", profile ? json_figure(profile_working_time(profile)) : json_null()},
        {"mpi_share", mpi_share_json(profile)},
        {"peak_memory_bytes",
         profile ? json_integer((json_int_t)profile->peak_memory_bytes.max) : json_null()},
        {"checkpointed", json_boolean(verdict->stopped_early)},
        {"ranks_at_fault", rankset_json(&verdict->at_fault)},
        {"first_rank", verdict->first_rank < 0 ? json_null() : json_integer(verdict->first_rank)},
        {"ranks_failed_later", rankset_json(&verdict->failed_later)},
        {"ranks_stopped_after", rankset_json(&verdict->ended_after)},
        {"where", verdict->where ? frame_json(verdict->where) : json_null()},
        {"source", source_json(verdict)},
        {"values", values_json(verdict)},
        {"findings", findings_json(verdict)},
        {"notes", notes},
        {"stacks", stack_groups_json(&stacks)},
        {"waits", hang_json(&verdict->hang)},
        {"log_tail", json_text(verdict->outcome == OUTCOME_OK ? NULL : verdict->log_tail)},
    };
    json_t *summary = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(summary, members[i].key, members[i].value);
    return summary;
}
