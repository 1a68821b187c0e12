/* The words of a verdict. */
#include "analysis/verdict/evidence.h"

#include "analysis/profile/profile.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

/* An older stack is said to be so. */
static const double fresh_s = 0.05;

struct sentence {
    FILE *out;
    char *text;
    size_t size;
};

static FILE *begin(struct sentence *sentence)
{
    return sentence->out = open_memstream(&sentence->text, &sentence->size);
}

static char *end(struct sentence *sentence)
{
    fclose(sentence->out);
    return sentence->text;
}

static void put_ranks(FILE *out, const struct rankset *ranks)
{
    char *phrase = rankset_phrase(ranks);
    fputs(phrase, out);
    free(phrase);
}

static void put_error_message(FILE *out, const struct job_log *log)
{
    if (log->error_message)
        fprintf(out, "; the log says \"%s\"", log->error_message);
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

char *fault_sentence(const struct verdict *verdict, const struct evidence *evidence,
                     const struct ending *first)
{
    struct sentence sentence;
    FILE *out = begin(&sentence);
    put_first(out, evidence, first);
    struct rankset others = {0};
    for (int32_t rank = -1; (rank = rankset_next(&verdict->at_fault, rank)) >= 0;)
        if (rank != first->rank)
            rankset_add(&others, rank);
    if (others.range_count) {
        fputs("; ", out);
        put_ranks(out, &others);
        fputs(" ended in the same way", out);
    }
    rankset_clear(&others);
    return end(&sentence);
}

char *vanished_sentence(const struct verdict *verdict, const struct evidence *evidence)
{
    struct sentence sentence;
    FILE *out = begin(&sentence);
    const struct ending *first = endings_find(&evidence->endings, verdict->first_rank);
    put_ranks(out, &verdict->at_fault);
    fputs(" vanished, ", out);
    fputs(evidence->log.out_of_memory  ? "killed when memory ran out"
          : evidence->log.node_failure ? "with a node that failed"
                                       : "most likely by SIGKILL or with a node that failed",
          out);
    if (first)
        put_last_seen(out, first);
    return end(&sentence);
}

char *blameless_sentence(const struct verdict *verdict, const struct evidence *evidence)
{
    struct sentence sentence;
    FILE *out = begin(&sentence);
    size_t count = evidence->endings.count;
    if (count == 0 || !verdict->profile)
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
    return end(&sentence);
}

char *ending_heading(const struct ending *ending, bool is_live)
{
    enum fault fault = fault_of(ending);
    const char *call = ending->call ? mpi_call_info(ending->call)->name : NULL;
    if (ending_has_crashed(ending))
        return backtrace_heading(ending->backtrace);
    if (fault == FAULT_EXIT || fault == FAULT_NO_FINALIZE)
        return xasprintf("exited with status %d", ending->status);
    if (fault && ending->state == RANK_SIGNALLED)
        return xasprintf("%s%s", signal_name(ending->status).text,
                         ending->stack_is_exit ? "" : "; last seen here");
    bool was_stopped = ending->stop.cause || ending->state != RANK_RUNNING || ending->backtrace;
    return xasprintf("%s %s%s",
                     was_stopped ? "stopped"
                     : is_live   ? "now"
                                 : "last seen",
                     call ? "in " : "here", call ? call : "");
}
