#include "output/verdict/wording.h"

#include "analysis/verdict/rule_memcheck.h"
#include "common/memory.h"
#include "output/stacks/stacks_print.h"

#include <stdlib.h>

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

static void tell_first_error(const struct wording *wording, const struct memcheck_ruling *found)
{
    const struct rank_error *first = found->errors;
    char *text = describe_error(first->rank, &first->error);
    struct finding *finding =
        wording_find(wording, "memcheck",
                     "%d.memcheck.log has the whole report on \"%s\", and on any later error",
                     first->rank, first->error.what);
    rankset_clear(&finding->ranks);
    rankset_add(&finding->ranks, first->rank);
    finding->where = stack_where(&first->error.stack);
    if (found->role == MEMCHECK_ONLY_FAULT)
        fputs(text, wording->out);
    else if (found->role == MEMCHECK_CAUSE)
        fprintf(wording->out, "%s; then %s", text, wording->verdict->text);
    else
        fprintf(wording->out, "%s; before that, %s", wording->verdict->text, text);
    free(text);
}

void word_memcheck(const struct wording *wording)
{
    const struct memcheck_ruling *found = wording->ruling->detail;
    for (size_t i = 0; i < found->count; i++)
        if (!found->errors[i].group->heading)
            found->errors[i].group->heading =
                xasprintf("memcheck: %s", found->errors[i].error.what);
    if (found->count) {
        tell_first_error(wording, found);
        return;
    }
    char *ranks = rankset_phrase(&wording->evidence->checked);
    wording_note(wording, "memcheck found no error in the program on %s", ranks);
    free(ranks);
}
