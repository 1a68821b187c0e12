/* A rank that failed: the cause as far as its ending shows it, and how it ended. */
#include "output/verdict/wording.h"

#include "analysis/verdict/order.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"
#include "output/stacks/stacks_print.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_MESSAGE = 400 };

/* An older stack is said to be so. */
static const double fresh_s = 0.05;

static char *with_memory(const char *what, const char *why, const struct ending *ending)
{
    if (!ending || !ending->memory_bytes)
        return xasprintf("%s%s", what, why);
    return xasprintf("%s%s, having used %s of memory", what, why,
                     text_bytes((double)ending->memory_bytes).text);
}

/* "SIGSEGV writing address 0x0", "exited with status 3". The caller frees it. */
static char *describe_end(const struct evidence *evidence, const struct ending *first)
{
    enum fault fault = fault_of(first);
    if (fault == FAULT_CRASH && first->backtrace)
        return xstrdup(first->backtrace->cause ? first->backtrace->cause : "crashed");
    if (fault == FAULT_EXIT || fault == FAULT_NO_FINALIZE)
        return xasprintf("exited with status %d%s%s", first->status,
                         first->status ? "" : " without calling MPI_Finalize",
                         ending_returned(first) ? " by returning from main" : "");
    if (first->stop.cause == STOP_DEBUGGER)
        return xstrdup("ended from its debugger");
    int signal = first->state == RANK_SIGNALLED ? first->status : first->stop.signal;
    if (fault == FAULT_CRASH)
        return xstrdup(signal_name(signal).text);
    char killed[64];
    snprintf(killed, sizeof killed, "killed by %s", signal_name(signal).text);
    return with_memory(killed, evidence->log.out_of_memory ? " when memory ran out" : "", first);
}

static const char *exception_type(const struct ending *ending)
{
    static const char words[] = " of type ";
    const struct backtrace *crash = ending->backtrace;
    const char *at = crash && crash->kind == CRASH_EXCEPTION && crash->cause
                         ? strstr(crash->cause, words)
                         : NULL;
    return at ? at + strlen(words) : NULL;
}

void word_rank_failed(const struct wording *wording)
{
    const struct ending *first = wording->ruling->ending;
    const char *message = wording->verdict->message, *type = exception_type(first);
    char *end = describe_end(wording->evidence, first);
    if (message)
        wording_cause(wording, "%s%s%.*s", type ? type : "", type ? ": " : "", LONGEST_MESSAGE,
                      message);
    else
        wording_cause(wording, "%s", end);
    free(end);
}

static void put_last_seen(FILE *out, const struct ending *ending)
{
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

static void put_crash(FILE *out, const struct verdict *verdict, const struct backtrace *crash,
                      const char *end)
{
    bool is_first = crash->unix_ns && (crash->ranks > 1 || verdict->evidence.backtraces.count > 1);
    /* A program that gives a reason and gives up has not crashed. */
    bool gave_up = crash->kind == CRASH_MPI_ABORT || crash->kind == CRASH_RUNTIME_ERROR ||
                   crash->kind == CRASH_MPI_ERROR || crash->kind == CRASH_EXCEPTION;
    fprintf(out, " %s%s", gave_up ? "ended" : "crashed", is_first ? " first" : "");
    if (crash->cause && !strstr(verdict->text, end))
        fprintf(out, ": %s", end);
    stack_print_where(out, &crash->group->stack);
    if (crash->mpi_call && !strstr(end, crash->mpi_call))
        fprintf(out, ", during %s", crash->mpi_call);
    if (crash->thread > 0)
        fprintf(out, ", on thread %d", crash->thread);
}

static void put_end(FILE *out, const struct verdict *verdict, const struct ending *first)
{
    enum fault fault = fault_of(first);
    char *end = describe_end(&verdict->evidence, first);
    if (first->rank >= 0)
        fprintf(out, "rank %d", first->rank);
    else
        fputs("a process", out);
    if (fault == FAULT_CRASH && first->backtrace) {
        put_crash(out, verdict, first->backtrace, end);
    } else {
        const char *verb = fault == FAULT_CRASH ? "crashed: " : fault == FAULT_KILLED ? "was " : "";
        fprintf(out, " %s%s", verb, end);
        if (!first->stack_is_exit || fault == FAULT_KILLED)
            put_last_seen(out, first);
        else if (!ending_returned(first))
            stack_print_where(out, first->stack);
    }
    free(end);
}

static void put_those_alike(FILE *out, const struct verdict *verdict, const struct ending *first)
{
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
}

void wording_ending(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    const struct ending *first = wording->ruling->ending;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    put_end(out, verdict, first);
    put_those_alike(out, verdict, first);
    fclose(out);
    wording_detail(wording, "%s", text);
    free(text);
    if (verdict->message && !memmem(verdict->text, strlen(verdict->text), verdict->message,
                                    strnlen(verdict->message, LONGEST_MESSAGE)))
        wording_detail(wording, "it said \"%.*s\"", LONGEST_MESSAGE, verdict->message);
}

void word_vanished(const struct wording *wording)
{
    const struct job_log *log = &wording->evidence->log;
    const struct ending *first = wording->ruling->ending;
    char *how = with_memory(" vanished, ",
                            log->out_of_memory ? "killed when memory ran out"
                            : log->stop == SLURM_NODE_FAILURE
                                ? "with a node that failed"
                                : "most likely by SIGKILL or with a node that failed",
                            first);
    put_ranks(wording->out, &wording->verdict->at_fault);
    fputs(how, wording->out);
    free(how);
    if (first)
        put_last_seen(wording->out, first);
}
