#include "output/verdict/log_verdict.h"

#include "common/json.h"
#include "common/memory.h"
#include "output/verdict/summary.h"
#include "output/verdict/verdict_text.h"

void log_verdict_print(FILE *out, const struct verdict *verdict, enum stack_detail detail)
{
    const struct stack_groups *groups = &verdict->evidence.backtraces.groups;
    verdict_print_cause(out, verdict);
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i]->stack.count) {
            putc('\n', out);
            stack_group_print(out, groups->items[i], detail);
        }
    verdict_print_advice(out, verdict);
}

/* A group at a time: as one tree, tens of thousands of them would take gigabytes. */
void log_verdict_write_json(FILE *out, const struct verdict *verdict)
{
    static const char *const keys[] = {"text",
                                       "outcome",
                                       "details",
                                       "first_rank",
                                       "ranks_at_fault",
                                       "ranks_failed_later",
                                       "ranks_stopped_after",
                                       "where",
                                       "findings",
                                       "notes"};
    const struct stack_groups *groups = &verdict->evidence.backtraces.groups;
    json_t *summary = verdict_json(verdict);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        fprintf(out, "%s\"%s\": ", i ? ", " : "{", keys[i]);
        json_print(out, json_incref(json_object_get(summary, keys[i])));
    }
    json_decref(summary);
    fputs(", \"groups\": [", out);
    for (size_t i = 0; i < groups->count; i++) {
        fputs(i ? ", " : "", out);
        json_print(out, stack_group_json(groups->items[i]));
    }
    fputs("]}\n", out);
}
