#include "analysis/verdict/python_evidence.h"

#include "analysis/stacks/threads.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static const char *one_line(struct symbols *symbols, const char *text, size_t size)
{
    char *copy = xstrndup(text, size);
    for (char *at = copy; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    const char *kept = symbols_string(symbols, copy);
    free(copy);
    return kept;
}

static void add_exception(struct python_evidence *evidence, struct symbols *symbols,
                          const struct view *view, const struct python_exception_record *record)
{
    struct stack stack = {.cut = record->flags & PYTHON_EXCEPTION_CUT};
    for (uint32_t i = 0; i < record->count && i < PYTHON_EXCEPTION_FRAMES; i++)
        stack_add_place(&stack, symbols_in_view(symbols, view, record->frames[i]));
    *APPEND(evidence->exceptions, evidence->exception_count) = (struct python_exception){
        .rank = view->rank.rank,
        .unix_ns = view_unix_ns(view, record->noted),
        .type = one_line(symbols, record->type, sizeof record->type),
        .message = one_line(symbols, record->message, sizeof record->message),
        .is_handled = record->flags & PYTHON_EXCEPTION_HANDLED,
        .stack = &stack_groups_add(&evidence->stacks, -1, ROLE_FAULT, &stack)->stack};
}

static void add_wait(struct python_evidence *evidence, int32_t rank, bool is_for_gil,
                     const struct frame *where)
{
    enum { MOST_WAITS = 4 };
    size_t i = 0;
    while (i < evidence->wait_count &&
           (evidence->waits[i].where != where || evidence->waits[i].is_for_gil != is_for_gil))
        i++;
    if (i == MOST_WAITS)
        return;
    if (i == evidence->wait_count)
        *APPEND(evidence->waits, evidence->wait_count) =
            (struct python_wait){.is_for_gil = is_for_gil, .where = where};
    rankset_add(&evidence->waits[i].ranks, rank);
}

static void look_for_wait(struct python_evidence *evidence, struct symbols *symbols,
                          const struct view *view, const struct stack_record *record)
{
    for (uint32_t i = 0; i < record->count && i < STACK_FRAMES; i++) {
        const struct frame *frame = symbols_in_view(symbols, view, record->frames[i])->frames;
        if (!frame->python || !frame->function)
            continue;
        bool is_for_gil = strcmp(frame->function, PYTHON_AWAITS_GIL) == 0;
        if (is_for_gil || strcmp(frame->function, PYTHON_AWAITS_LOCK) == 0)
            add_wait(evidence, view->rank.rank, is_for_gil, thread_where(symbols, view, record));
        return;
    }
}

void python_evidence_add(struct python_evidence *evidence, struct symbols *symbols,
                         const struct view *view)
{
    const struct python_record *python = VIEW_GET(view, python, 1);
    if (!python || view->rank.rank < 0)
        return;
    evidence->is_found = true;
    if (!python->readable)
        evidence->unreadable = symbols_string(symbols, view_text(view, python->version));
    VIEW_EACH (view, python_exception, record)
        if (record->noted)
            add_exception(evidence, symbols, view, record);
    VIEW_EACH (view, stack, record)
        if (record->flags & STACK_MAIN_THREAD && !view_is_complete(view))
            look_for_wait(evidence, symbols, view, record);
}

void python_evidence_clear(struct python_evidence *evidence)
{
    for (size_t i = 0; i < evidence->wait_count; i++)
        rankset_clear(&evidence->waits[i].ranks);
    free(evidence->waits);
    free(evidence->exceptions);
    stack_groups_clear(&evidence->stacks);
    *evidence = (struct python_evidence){0};
}
