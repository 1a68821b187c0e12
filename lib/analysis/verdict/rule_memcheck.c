/* An error that memcheck found fails a run that was otherwise well. A bad access is the likely
 * cause of a crash on the same rank, so it takes the crash's place. */
#include "analysis/verdict/rule_memcheck.h"

#include "analysis/verdict/rules.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"

#include <stdlib.h>

static void add_error_of(struct memcheck_ruling *found, struct verdict *verdict, int32_t rank)
{
    struct memcheck_error error;
    char *text = evidence_read_log(&verdict->evidence, rank, RUNFILE_MEMCHECK_LOG);
    if (text && memcheck_error_parse(&error, verdict->symbols, text))
        *APPEND(found->errors, found->count) = (struct rank_error){
            rank, error, verdict_add_stack(verdict, rank, ROLE_FAULT, &error.stack)};
    free(text);
}

static void release(void *detail)
{
    struct memcheck_ruling *found = detail;
    for (size_t i = 0; i < found->count; i++)
        memcheck_error_clear(&found->errors[i].error);
    free(found->errors);
    free(found);
}

static void blame_errors(struct memcheck_ruling *found, struct verdict *verdict)
{
    const struct rank_error *first = found->errors;
    bool is_cause =
        first->rank == verdict->first_rank && text_starts_with(first->error.what, "Invalid");
    found->role = verdict->outcome == OUTCOME_OK ? MEMCHECK_ONLY_FAULT
                  : is_cause                     ? MEMCHECK_CAUSE
                                                 : MEMCHECK_UNRELATED;
    if (found->role != MEMCHECK_UNRELATED)
        verdict->where = stack_where(&first->group->stack);
    if (found->role != MEMCHECK_ONLY_FAULT)
        return;
    verdict->outcome = OUTCOME_FAILED;
    verdict->first_rank = first->rank;
    for (size_t i = 0; i < found->count; i++)
        rankset_add(&verdict->at_fault, found->errors[i].rank);
}

bool rule_memcheck(struct verdict *verdict, struct ruling *ruling)
{
    const struct rankset *checked = &verdict->evidence.checked;
    if (!checked->range_count)
        return false;
    struct memcheck_ruling *found = xcalloc(1, sizeof *found);
    if (rankset_has(checked, verdict->first_rank))
        add_error_of(found, verdict, verdict->first_rank);
    for (int32_t rank = -1; (rank = rankset_next(checked, rank)) >= 0;)
        if (rank != verdict->first_rank)
            add_error_of(found, verdict, rank);
    if (found->count)
        blame_errors(found, verdict);
    *ruling = (struct ruling){.detail = found, .release = release};
    return true;
}
