#include "output/verdict/summary.h"

#include "analysis/profile/profile.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "output/export/findings_json.h"
#include "output/stacks/stacks_print.h"
#include "output/verdict/hang_text.h"
#include "rundir/folder/files.h"
#include "rundir/status/status.h"

#include <stdlib.h>
#include <string.h>

enum { SUMMARY_VERSION = 1, MOST_JSON_GROUPS = 200 };

static int64_t count_recorded(const struct verdict *verdict)
{
    return verdict->profile ? verdict->ranks - rankset_size(&verdict->evidence.missing) : 0;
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

static json_t *program_json(const struct profile *profile)
{
    if (!profile || !profile->command)
        return json_null();
    char *path = xstrndup(profile->command, strcspn(profile->command, " "));
    json_t *name = json_text(basename(path));
    free(path);
    return name;
}

static json_t *mpi_share_json(const struct profile *profile)
{
    if (!profile || !profile->has_mpi)
        return json_null();
    double working_s = profile->wall_s.sum - profile->startup_s.sum;
    return working_s > 0 ? json_figure(profile->mpi_s.sum / working_s) : json_null();
}

static json_t *texts_json(char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_text(texts[i]));
    return list;
}

static json_t *output_json(const struct verdict *verdict)
{
    const struct ending *first = endings_find(&verdict->evidence.endings, verdict->first_rank);
    if (!first || !first->printed.size)
        return json_null();
    return json_pack("{si so sI}", "rank", first->rank, "text", json_text(first->printed.text),
                     "unix_ns", (json_int_t)first->printed.unix_ns);
}

json_t *verdict_json(const struct verdict *verdict)
{
    const struct profile *profile = verdict->profile;
    struct stack_groups stacks = verdict->stacks;
    stacks.count = stacks.count < MOST_JSON_GROUPS ? stacks.count : MOST_JSON_GROUPS;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"version", json_integer(SUMMARY_VERSION)},
        {"run", json_text(verdict->run)},
        {"program", program_json(profile)},
        {"outcome", json_string(outcome_name(verdict->outcome))},
        {"text", json_text(verdict->text)},
        {"details", texts_json(verdict->details, verdict->detail_count)},
        {"ranks", json_integer(verdict->ranks)},
        {"ranks_recorded", json_integer(count_recorded(verdict))},
        {"wall_s", profile ? json_figure(profile->wall_s.max) : json_null()},
        {"working_s", profile ? json_figure(profile->working_s) : json_null()},
        {"mpi_share", mpi_share_json(profile)},
        {"efficiency", efficiency_to_json(profile)},
        {"peak_memory_bytes",
         profile ? json_integer((json_int_t)profile->peak_memory_bytes.max) : json_null()},
        {"still_running", json_boolean(verdict->evidence.is_live)},
        {"checkpointed", json_boolean(verdict->rulings[RULE_checkpoint].holds)},
        {"ranks_at_fault", rankset_json(&verdict->at_fault)},
        {"first_rank", verdict->first_rank < 0 ? json_null() : json_integer(verdict->first_rank)},
        {"ranks_failed_later", rankset_json(&verdict->failed_later)},
        {"ranks_stopped_after", rankset_json(&verdict->ended_after)},
        {"where", verdict->where ? frame_json(verdict->where) : json_null()},
        {"source", source_json(verdict)},
        {"values", values_json(verdict)},
        {"findings", findings_to_json(verdict->findings, verdict->finding_count)},
        {"notes", texts_json(verdict->notes, verdict->note_count)},
        {"stacks", stack_groups_json(&stacks)},
        {"waits", hang_json(&verdict->hang)},
        {"last_output", output_json(verdict)},
        {"log_tail", json_text(verdict->outcome == OUTCOME_OK ? NULL : verdict->log_tail)},
    };
    json_t *summary = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(summary, members[i].key, members[i].value);
    return summary;
}

int summary_write(const char *folder, const json_t *summary, struct error *err)
{
    struct output output;
    if (record_open_file(&output, folder, RUNFILE_SUMMARY, err) < 0)
        return -1;
    json_print(output.stream, json_incref((json_t *)summary));
    return output_commit(&output, err);
}

/* -1 if it has none that is known. */
static int find_outcome(const json_t *summary)
{
    const char *name = json_string_value(json_object_get(summary, "outcome"));
    for (int outcome = 0; name && outcome <= OUTCOME_RUNNING; outcome++)
        if (strcmp(name, outcome_name(outcome)) == 0)
            return outcome;
    return -1;
}

json_t *summary_read(const char *folder)
{
    char *path = xasprintf("%s/" RUNFILE_SUMMARY, folder);
    json_t *summary = file_is_stream(path) ? NULL : json_load_file(path, 0, NULL);
    free(path);
    if (find_outcome(summary) >= 0 && json_is_string(json_object_get(summary, "text")))
        return summary;
    json_decref(summary);
    return NULL;
}

enum outcome summary_outcome(const json_t *summary)
{
    return find_outcome(summary);
}

/* Before 0.3 there was no count, but a run with no profile had no time either. */
static int64_t count_recorded_in(const json_t *summary)
{
    const json_t *count = json_object_get(summary, "ranks_recorded");
    if (!count && json_is_number(json_object_get(summary, "wall_s")))
        count = json_object_get(summary, "ranks");
    return json_integer_value(count);
}

static bool had_ended(const json_t *summary)
{
    return summary_outcome(summary) != OUTCOME_RUNNING &&
           !json_is_true(json_object_get(summary, "still_running"));
}

bool summary_is_complete(const json_t *summary)
{
    int64_t recorded = count_recorded_in(summary);
    return had_ended(summary) && recorded &&
           recorded == json_integer_value(json_object_get(summary, "ranks"));
}

bool summary_is_better(const json_t *stored, const struct verdict *verdict)
{
    return had_ended(stored) && count_recorded_in(stored) > count_recorded(verdict);
}
