/* What to try next, faults that are not why the job ended, and why something is missing. */
#include "output/verdict/wording.h"

#include "analysis/verdict/order.h"
#include "analysis/verdict/rule_exception.h"
#include "analysis/verdict/rules.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"
#include "output/verdict/crash_text.h"
#include "output/verdict/hang_text.h"

#include <stdlib.h>
#include <string.h>

void word_sigkill(const struct wording *wording)
{
    wording_find(wording, "killed",
                 "SIGKILL most often means that memory ran out on %s: ask for more memory, or run "
                 "fewer ranks on each node",
                 wording->ruling->ending->host);
}

void word_mpi_start(const struct wording *wording)
{
    wording_find(
        wording, "next_step",
        "MPI could not start. If you use srun, give it --mpi=pmix, or another type that srun "
        "--mpi=list shows. Or let profile-ranks start the ranks, and it chooses the type");
}

void word_illegal_instruction(const struct wording *wording)
{
    const struct ending *first = wording->ruling->ending;
    const struct stack *stack = ending_stack(first);
    const char *module = stack && stack->count ? stack->frames[0].frame.module : NULL;
    if (strstr(first->backtrace->cause, "trap")) {
        wording_find(wording, "next_step",
                     "the compiler inserts a trap instruction where the code's behaviour is "
                     "undefined, as for a missing return statement or the use of a null pointer: "
                     "build with -Wall to find it");
        return;
    }
    wording_cause(
        wording,
        "SIGILL: an illegal instruction, most likely because %s was built for another processor",
        module ? basename(module) : "the program");
    wording_find(wording, "wrong_processor",
                 "use a build for the processor of %s: rebuild the program on that node, or "
                 "rebuild it without options such as -march=native and -xHost, or run on the kind "
                 "of node that it was built on",
                 first->host && *first->host ? first->host : "that node");
}

void word_stack_overflow(const struct wording *wording)
{
    wording_find(wording, "stack_overflow",
                 "look for an endless recursion; if there is none, move large local arrays to the "
                 "heap, or raise %s",
                 verdict_first(wording->verdict)->backtrace->thread ? "OMP_STACKSIZE"
                                                                    : "ulimit -s");
}

void word_heap_damaged(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    const char *what =
        verdict->message ? verdict->message : verdict_first(verdict)->backtrace->cause;
    bool is_bad_free =
        what && (strstr(what, "double free detected") || strstr(what, "invalid pointer"));
    wording_cause(
        wording, "%s: %s", what ? what : "a crash in the allocator",
        is_bad_free
            ? "this block was already freed or never allocated, or the heap was damaged earlier"
            : "the heap was most likely damaged earlier, and this line only noticed it");
    wording_find(wording, "heap_damaged",
                 "look for a write past the end of an array, or a use after free. To find where, "
                 "run it under profile-ranks --guard-heap, or "
                 "debug-ranks --ranks %d --tool memcheck",
                 wording->verdict->first_rank);
}

void word_try_debugger(const struct wording *wording)
{
    wording_find(wording, "next_step",
                 "to see its variables, run the job under debug-ranks --ranks %d",
                 wording->verdict->first_rank);
}

void word_no_runtime(const struct wording *wording)
{
    wording_note(wording,
                 "rank %d never loaded Rankwise's library, so its stack is not known: the program "
                 "is a script, is linked statically, or did not start",
                 wording->verdict->first_rank);
}

void word_clock_order(const struct wording *wording)
{
    const struct ending *first = wording->evidence->first, *rival = wording->ruling->ending;
    int64_t gap_ns = llabs(order_time_of(rival) - order_time_of(first));
    wording_note(wording,
                 "rank %d failed within %s of rank %d, according to the clocks of %s and %s; if "
                 "these clocks differ, it may have failed first",
                 rival->rank, text_seconds((double)gap_ns / 1e9).text, first->rank, rival->host,
                 first->host);
}

void word_hang_advice(const struct wording *wording)
{
    if (wording->verdict->message || exception_is_cause(wording->verdict)) {
        wording_find(wording, "next_step",
                     "an error on one rank leaves the others waiting: end the job with MPI_Abort "
                     "there, before any destructor or clean-up makes a collective call");
        return;
    }
    char *advice = hang_advice(&wording->verdict->hang);
    wording_find(wording, "next_step", "%s", advice);
    free(advice);
}

static void tell_crash(const struct wording *wording, const char *kind, const char *circumstance)
{
    const struct ending *ending = wording->ruling->ending;
    const struct frame *where = stack_where(&ending->backtrace->group->stack);
    char *place = where ? frame_phrase(where) : xstrdup("a library");
    wording_find(wording, kind, "rank %d got %s in %s, %s", ending->rank, ending->backtrace->cause,
                 place, circumstance);
    free(place);
}

void word_handled_signal(const struct wording *wording)
{
    tell_crash(wording, "handled_signal", "but then exited with status 0");
}

void word_survived_signal(const struct wording *wording)
{
    const struct ending *ending = wording->ruling->ending;
    wording_note(wording, "rank %d was sent %s, but then exited with status 0", ending->rank,
                 signal_name(ending->stop.signal).text);
}

void word_late_crash(const struct wording *wording)
{
    tell_crash(wording, "late_crash", "after the job was told to stop");
}

void word_no_finalize(const struct wording *wording)
{
    wording_find(wording, "no_finalize", "rank %d exited without calling MPI_Finalize",
                 wording->ruling->ending->rank);
}

void word_missing_ranks(const struct wording *wording)
{
    char *ranks = rankset_phrase(&wording->evidence->missing);
    struct finding *finding = wording_find(wording, "missing_ranks", "%s left no profile", ranks);
    rankset_clear(&finding->ranks);
    rankset_add_all(&finding->ranks, &wording->evidence->missing);
    finding->where = NULL;
    free(ranks);
}

void word_missing_lines(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    if (verdict->where)
        symbols_source(verdict->symbols, verdict->where, 0); /* so that an edit is remarked on */
    /* The user cannot rebuild what the site installed, and needs no lines from a library. */
    bool is_packaged =
        verdict->where && (verdict->where->line || frame_is_installed(verdict->where));
    const char *remark;
    for (size_t i = 0; (remark = backtraces_remark(&wording->evidence->backtraces, i)); i++)
        if (!is_packaged || !strstr(remark, "built without -g"))
            wording_note(wording, "%s", remark);
}
