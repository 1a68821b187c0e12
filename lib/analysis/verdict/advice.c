/* What to try next, where the kind of failure says, and why something is missing. */
#include "analysis/verdict/evidence.h"

#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_allocator(const struct stack *stack)
{
    static const char *const names[] = {"malloc", "calloc",      "realloc",
                                        "free",   "_int_malloc", "_int_free"};
    for (size_t i = 0; i < stack->count && !stack->frames[i].frame.own; i++)
        for (size_t j = 0; stack->frames[i].frame.function && j < COUNT_OF(names); j++)
            if (strcmp(stack->frames[i].frame.function, names[j]) == 0)
                return true;
    return false;
}

static void advise_on_crash(struct verdict *verdict, const struct evidence *evidence,
                            const struct ending *first)
{
    const struct backtrace *crash = first->backtrace;
    if (crash->cause && strstr(crash->cause, "stack overflow"))
        verdict_add_finding(verdict, "stack_overflow",
                            xasprintf("unless a recursion is endless, move large local arrays to "
                                      "the heap, or raise %s",
                                      crash->thread ? "OMP_STACKSIZE" : "ulimit -s"));
    else if (is_in_allocator(&crash->group->stack) && !evidence->checked.range_count)
        verdict_add_finding(verdict, "heap_damaged",
                            xasprintf("the heap may have been damaged before this line; to find "
                                      "where, run it under debug-ranks --ranks %d --tool memcheck",
                                      first->rank));
    else if (crash->kind == CRASH_SIGNAL && !rankset_has(&evidence->debugged, first->rank) &&
             verdict->where && verdict->where->line)
        verdict_add_finding(
            verdict, "next_step",
            xasprintf("for the values of its variables, run it under debug-ranks --ranks %d",
                      first->rank));
}

static void advise_on_fault(struct verdict *verdict, const struct evidence *evidence,
                            const struct ending *first)
{
    enum fault fault = fault_of(first);
    if (fault == FAULT_KILLED && first->status == SIGKILL && first->stop.cause != STOP_DEBUGGER)
        verdict_add_finding(verdict, "killed",
                            xasprintf("SIGKILL most often means that memory ran out on %s: ask for "
                                      "more, or run fewer ranks on each node",
                                      first->host));
    if (fault == FAULT_EXIT && (first->call == CALL_Init || first->call == CALL_Init_thread))
        verdict_add_finding(verdict, "next_step",
                            xstrdup("MPI could not start. After srun, it may need --mpi=pmix or "
                                    "another from srun --mpi=list; profile-ranks chooses one if "
                                    "it starts the ranks"));
    if (fault == FAULT_CRASH && first->backtrace)
        advise_on_crash(verdict, evidence, first);
    if (fault && !(first->flags & RANK_RECORDED) && !ending_stack(first))
        verdict_add_note(verdict,
                         xasprintf("rank %d never loaded the runtime, so it has no stack: "
                                   "it is a script, is linked statically, or did not start",
                                   first->rank));
}

static char *hang_advice(const struct hang *hang)
{
    switch (hang->kind) {
    case HANG_DEADLOCK:
        return xstrdup("each rank in the cycle waits for another to go first: make the calls in "
                       "the same order on all of them. For an exchange, use MPI_Sendrecv, or post "
                       "MPI_Irecv before sending, since a large MPI_Send waits for its receive");
    case HANG_STRAGGLER: {
        int32_t rank = rankset_next(&hang->at_fault, -1);
        return xasprintf("rank %d is either slow or in a loop that cannot end; for the values of "
                         "its variables, run it under debug-ranks --ranks %d with --hang-timeout",
                         rank, rank);
    }
    case HANG_COLLECTIVE:
        return xstrdup("all ranks of a communicator must make the same collective calls, in the "
                       "same order and with the same root: look for a branch, a loop count or an "
                       "early return that differs between ranks");
    case HANG_TAG:
        return xstrdup("give the send and the receive the same tag, or receive with MPI_ANY_TAG; "
                       "a tag made from a direction or a rank must be the sender's on both sides");
    case HANG_COMMUNICATOR:
        return xstrdup("give the send and the receive the same communicator: a copy made by "
                       "MPI_Comm_dup or MPI_Cart_create is another one");
    case HANG_UNMATCHED:
        return xstrdup("the awaited rank went on to the collective without making the matching "
                       "call: check the peer, the tag and the number of messages on both sides, "
                       "and that none is meant to be matched only after the collective");
    case HANG_LOCK:
        return xstrdup("call MPI_Win_unlock before waiting for ranks that need the same lock: look "
                       "for a branch or an early return that passes it by");
    case HANG_INSIDE:
        return xstrdup("check that all ranks give the call matching counts, datatypes and tags. If "
                       "they do, it may only be slow, or held up by the network or a file system");
    case HANG_DESERTED:
        return xstrdup("the awaited rank makes no more calls: check that each send has its "
                       "receive, that no rank leaves a loop early, and that no node was lost");
    case HANG_NONE:
        break;
    }
    return NULL;
}

static void advise_on_hang(struct verdict *verdict, const struct evidence *evidence)
{
    if (verdict->hang.at_fault.range_count && evidence->log.error_message)
        verdict_add_finding(verdict, "log",
                            xasprintf("the log says \"%s\"", evidence->log.error_message));
    /* The brief waits of a job that is running put nobody at fault. */
    bool is_lasting = verdict->at_fault.range_count || verdict->outcome != OUTCOME_RUNNING;
    char *advice = is_lasting ? hang_advice(&verdict->hang) : NULL;
    if (advice)
        verdict_add_finding(verdict, "next_step", advice);
}

static void tell_crash(struct verdict *verdict, const char *kind, const struct ending *ending,
                       const char *circumstance)
{
    const struct frame *where = stack_where(&ending->backtrace->group->stack);
    char *place = where ? frame_phrase(where) : xstrdup("a library");
    verdict_add_finding(verdict, kind,
                        xasprintf("rank %d met %s in %s, %s", ending->rank,
                                  ending->backtrace->cause, place, circumstance));
    free(place);
}

/* What went wrong without being why the job ended. Each is told for its lowest rank. */
static void tell_hidden_faults(struct verdict *verdict, const struct endings *endings)
{
    const struct ending *handled = NULL, *late = NULL, *unfinished = NULL;
    for (size_t i = endings->count; i-- > 0;) {
        const struct ending *ending = &endings->items[i];
        if (ending_has_crashed(ending) && ending->backtrace->cause)
            *(ending_is_clean(ending) ? &handled : &late) = ending;
        if (fault_of(ending) == FAULT_NO_FINALIZE && verdict->outcome == OUTCOME_OK)
            unfinished = ending;
    }
    if (handled)
        tell_crash(verdict, "handled_signal", handled, "and went on to exit with status 0");
    if (late && verdict->hang.text)
        tell_crash(verdict, "late_crash", late, "after the job was told to stop");
    if (unfinished)
        verdict_add_finding(
            verdict, "no_finalize",
            xasprintf("rank %d exited without calling MPI_Finalize", unfinished->rank));
}

void advise(struct verdict *verdict, const struct evidence *evidence)
{
    const struct ending *first = endings_find(&evidence->endings, verdict->first_rank);
    if (first && first->rank >= 0)
        advise_on_fault(verdict, evidence, first);
    advise_on_hang(verdict, evidence);
    tell_hidden_faults(verdict, &evidence->endings);
    if (evidence->missing.range_count && !evidence->is_live) {
        char *ranks = rankset_phrase(&evidence->missing);
        verdict_add_finding(verdict, "missing_ranks", xasprintf("%s left no profile", ranks));
        free(ranks);
    }
    if (verdict->outcome == OUTCOME_OK)
        return;
    if (verdict->where)
        symbols_source(verdict->symbols, verdict->where, 0); /* so that an edit is remarked on */
    const char *remark;
    for (size_t i = 0; (remark = backtraces_remark(&evidence->backtraces, i)); i++)
        verdict_add_note(verdict, xstrdup(remark));
}
