/* Folded stacks, for flamegraph.pl and speedscope: "main;step;relax 1234", in microseconds. */
#include "output/export/export.h"

#include "common/memory.h"

#include <stdlib.h>

static void put_name(FILE *out, const char *name)
{
    for (; *name; name++)
        putc_unlocked(*name == ';' ? ':' : (unsigned char)*name < ' ' ? '?' : *name, out);
}

int export_folded(FILE *out, const struct export_source *source, struct error *err)
{
    (void)err;
    const struct samples *samples = &source->profile->samples;
    uint32_t *stack = xcalloc(samples->tree_count, sizeof *stack);
    for (size_t i = 0; i < samples->tree_count; i++) {
        const struct tree_entry *entry = &samples->tree[i];
        stack[entry->depth] = entry->function;
        if (entry->self_s < 1e-6)
            continue;
        for (uint32_t depth = 0; depth <= entry->depth; depth++) {
            put_name(out, samples->functions[stack[depth]].name);
            putc(depth < entry->depth ? ';' : ' ', out);
        }
        fprintf(out, "%.0f\n", entry->self_s * 1e6);
    }
    free(stack);
    return 0;
}
