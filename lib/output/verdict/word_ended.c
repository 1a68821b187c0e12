/* Runs that ended by themselves, well or badly. */
#include "output/verdict/wording.h"

#include "analysis/profile/profile.h"
#include "analysis/verdict/order.h"
#include "common/signal_name.h"
#include "common/text.h"
#include "output/stacks/stacks_print.h"
#include "output/verdict/crash_text.h"
#include "rundir/records/mpi_calls.h"

#include <signal.h>
#include <stdlib.h>

/* An older stack is said to be so. */
static const double fresh_s = 0.05;

void word_checkpoint(const struct wording *wording)
{
    fputs("the job stopped at a checkpoint, to be continued (exit status 75)", wording->out);
}

void word_launcher_killed(const struct wording *wording)
{
    int signal = wording->evidence->launcher_status - 128;
    bool is_known = signal > 0 && signal <= SIGSYS;
    fprintf(wording->out, "the launcher %s%s, and its ranks ended without it",
            is_known ? "was killed by " : "died", is_known ? signal_name(signal).text : "");
}

static void put_memory(FILE *out, const struct ending *ending)
{
    if (ending->memory_bytes)
        fprintf(out, ", having used %s of memory", text_bytes((double)ending->memory_bytes).text);
}

static void put_last_seen(FILE *out, const struct ending *ending)
{
    put_memory(out, ending);
    if (ending->stack && ending->stack_age_s > fresh_s)
        fprintf(out, "; %s earlier it was", text_seconds(ending->stack_age_s).text);
    else if (ending->stack || ending->zones)
        fputs("; it was last seen", out);
    if (ending->stack)
        stack_print_where(out, ending->stack);
    else if (ending->zones)
        fprintf(out, " in zone %s", ending->zones);
    if (ending->stack && ending->call)
        fprintf(out, ", during %s", mpi_call_info(ending->call)->name);
}

static void put_exit(FILE *out, const struct ending *ending)
{
    fprintf(out, " exited with status %d", ending->status);
    if (!ending->status)
        fputs(" without calling MPI_Finalize", out);
    if (!ending->stack_is_exit) {
        put_last_seen(out, ending);
        return;
    }
    if (ending_returned(ending))
        fputs(" by returning from main", out);
    else
        stack_print_where(out, ending->stack);
    put_memory(out, ending);
}

static void put_first(FILE *out, const struct evidence *evidence, const struct ending *first)
{
    enum fault fault = fault_of(first);
    if (fault == FAULT_CRASH && first->backtrace) {
        struct backtrace crash = *first->backtrace;
        crash.rank = first->rank;
        char *text = backtraces_sentence(&evidence->backtraces, &crash);
        fputs(text, out);
        free(text);
        if (!crash.message && (crash.kind == CRASH_MPI_ABORT || crash.kind == CRASH_ABORT))
            put_error_message(out, &evidence->log);
        return;
    }
    fprintf(out, "rank %d", first->rank);
    if (fault == FAULT_EXIT || fault == FAULT_NO_FINALIZE) {
        put_exit(out, first);
        put_error_message(out, &evidence->log);
        return;
    }
    if (first->stop.cause == STOP_DEBUGGER) {
        fputs(" was ended from its debugger", out);
        return;
    }
    int signal = first->state == RANK_SIGNALLED ? first->status : first->stop.signal;
    fprintf(out, fault == FAULT_CRASH ? " crashed: %s" : " was killed by %s",
            signal_name(signal).text);
    if (fault == FAULT_KILLED && evidence->log.out_of_memory)
        fputs(" when memory ran out", out);
    if (first->stack_is_exit && fault == FAULT_CRASH)
        stack_print_where(out, first->stack);
    else
        put_last_seen(out, first);
}

void word_rank_failed(const struct wording *wording)
{
    const struct ending *first = wording->ruling->ending;
    put_first(wording->out, wording->evidence, first);
    struct rankset others = {0};
    for (int32_t rank = -1; (rank = rankset_next(&wording->verdict->at_fault, rank)) >= 0;)
        if (rank != first->rank)
            rankset_add(&others, rank);
    if (others.range_count) {
        fputs("; ", wording->out);
        put_ranks(wording->out, &others);
        fputs(" ended in the same way", wording->out);
    }
    rankset_clear(&others);
}

void word_vanished(const struct wording *wording)
{
    const struct job_log *log = &wording->evidence->log;
    put_ranks(wording->out, &wording->verdict->at_fault);
    fprintf(wording->out, " vanished, %s",
            log->out_of_memory ? "killed when memory ran out"
            : log->stop == SLURM_NODE_FAILURE
                ? "with a node that failed"
                : "most likely by SIGKILL or with a node that failed");
    if (wording->ruling->ending)
        put_last_seen(wording->out, wording->ruling->ending);
}

void word_finished(const struct wording *wording)
{
    FILE *out = wording->out;
    const struct verdict *verdict = wording->verdict;
    const struct evidence *evidence = wording->evidence;
    size_t count = verdict->profile ? evidence->endings.count : 0;
    struct rankset unsaved = {0};
    EACH_ENDING (&evidence->endings, ending)
        if (ending_is_unknown(ending))
            rankset_add(&unsaved, ending->rank);
    if (unsaved.range_count) {
        fputs("the job exited with status 0, but the end of ", out);
        put_ranks(out, &unsaved);
        fputs(" was not saved, so the profile is incomplete", out);
        rankset_clear(&unsaved);
        return;
    }
    if (count == 0 && evidence->launcher_status == 0)
        fputs("the job exited with status 0, but no rank left a record that can be read", out);
    else if (count == 0)
        fputs("no rank left a record", out);
    else if (evidence->missing.range_count)
        fprintf(out, "%zu of %d ranks finished normally, and the others left no record", count,
                verdict->ranks);
    else if (count == 1)
        fputs("the program finished normally", out);
    else
        fprintf(out, "all %zu ranks finished normally", count);
    if (verdict->profile && verdict->outcome == OUTCOME_OK)
        fprintf(out, " in %s", text_seconds(verdict->profile->wall_s.max).text);
    if (evidence->launcher_status > 0)
        fprintf(out, ", %s the job exited with status %d", count ? "but" : "and",
                evidence->launcher_status);
    if (verdict->outcome != OUTCOME_OK)
        put_error_message(out, &evidence->log);
}
