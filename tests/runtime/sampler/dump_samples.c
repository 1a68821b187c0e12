/* Print each rank's samples and stacks as one line of JSON. A stack is "outer;...;inner". */
#include "analysis/symbols/symbols.h"
#include "common/error.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/runs/reader.h"

#include <jansson.h>
#include <stdlib.h>

static struct symbols *symbols;

static void put_place(FILE *out, const struct view *view, uint64_t code)
{
    const struct place *place = symbols_in_view(symbols, view, code);
    for (size_t i = place->count; i--;) {
        char *name = frame_name(&place->frames[i]);
        fprintf(out, ";%s", code ? name : "?");
        free(name);
    }
}

static void put_path(FILE *out, const struct view *view, const struct sample_record *node)
{
    if (node->parent)
        put_path(out, view, VIEW_GET(view, sample, node->parent));
    fputs(node->flags & SAMPLE_GAP ? ";..." : "", out);
    put_place(out, view, node->code);
}

static json_t *describe_sample(const struct view *view, const struct sample_record *node)
{
    char *path;
    size_t size;
    FILE *out = open_memstream(&path, &size);
    put_path(out, view, node);
    fclose(out);
    json_t *json = json_pack("{ss si ss sb sf sf}", "stack", path, "line",
                             symbols_in_view(symbols, view, node->code)->frames[0].line, "call",
                             node->call ? mpi_call_info(node->call)->name : "", "main",
                             !(node->flags & SAMPLE_OTHER_THREAD), "running",
                             node->running_ns / 1e9, "blocked", node->blocked_ns / 1e9);
    free(path);
    return json;
}

static json_t *describe_stack(const struct view *view, const struct stack_record *stack)
{
    char *path;
    size_t size;
    FILE *out = open_memstream(&path, &size);
    for (uint32_t i = stack->count; i--;)
        put_place(out, view, stack->frames[i]);
    fclose(out);
    uint32_t flags = stack->flags;
    json_t *json = json_pack("{ss sb sb sb sb sb sb}", "stack", path, "cut", flags & STACK_CUT,
                             "blocked", flags & STACK_BLOCKED, "main", flags & STACK_MAIN_THREAD,
                             "helper", flags & STACK_HELPER, "stopped", flags & STACK_STOPPED,
                             "exited", flags & STACK_EXITED);
    free(path);
    return json;
}

static json_t *describe_sampling(const struct view *view)
{
    const struct sampling_record *totals = VIEW_GET(view, sampling, 1);
    if (!totals)
        return json_null();
    return json_pack("{si sI sI sI sI si sf sf}", "asked_hz", totals->asked_hz, "samples",
                     totals->samples, "rooted", totals->rooted, "coarsened", totals->coarsened,
                     "dropped", totals->dropped, "nodes", VIEW_COUNT(view, sample), "cpu",
                     totals->cpu_ns / 1e9, "work_cpu", totals->work_cpu_ns / 1e9);
}

static int print_rank(const struct view *view, void *context, struct error *err)
{
    (void)context, (void)err;
    json_t *samples = json_array(), *stacks = json_array();
    VIEW_EACH (view, sample, node) {
        if (node->running_ns || node->blocked_ns)
            json_array_append_new(samples, describe_sample(view, node));
    }
    VIEW_EACH (view, stack, stack) {
        if (stack->count)
            json_array_append_new(stacks, describe_stack(view, stack));
    }
    json_t *rank = json_pack("{si sb si sf so so so}", "rank", view->rank.rank, "signalled",
                             view->rank.state == RANK_SIGNALLED, "status", view->rank.status,
                             "wall", view_wall_seconds(view), "sampling", describe_sampling(view),
                             "stacks", stacks, "samples", samples);
    json_dumpf(rank, stdout, JSON_COMPACT | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(rank);
    return 0;
}

int main(int argc, char **argv)
{
    struct error err;
    struct run_list runs = {0};
    const struct run_files *run;
    symbols = symbols_open(NULL);
    if (run_list_add(&runs, argc > 1 ? argv[1] : "out", &err) < 0 ||
        !(run = run_list_choose(&runs, NULL, &err)) ||
        run_read(run, print_rank, NULL, NULL, &err) < 0) {
        fprintf(stderr, "%s\n", err.text);
        return 1;
    }
    return 0;
}
