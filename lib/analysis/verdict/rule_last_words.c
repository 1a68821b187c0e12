/* The cause in the program's own words, and the line that they came from. */
#include "analysis/verdict/rule_last_words.h"

#include "analysis/verdict/order.h"
#include "analysis/verdict/reporter.h"
#include "analysis/verdict/rules.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* How long before its end a rank may have given its reason. Cleaning up can be slow. */
static const double at_once_s = 0.1, just_before_s = 2, before_cleanup_s = 30;

enum { NEAR_LINES = 6, MOST_OTHERS = 8 };

static bool follows_closely(const struct frame *later, const struct frame *earlier, int lines)
{
    return later && earlier && later->line && later->file == earlier->file &&
           later->function == earlier->function && later->line >= earlier->line &&
           later->line - earlier->line <= lines;
}

static const struct frame *printed_at(const struct heard *heard)
{
    return heard->line ? stack_where(&heard->line->stack) : NULL;
}

/* The output ends with a line of stars, dashes or the like. */
static bool ends_in_a_box(const struct printed *printed, size_t size)
{
    enum { SHORTEST_RULE = 12 };
    while (size && isspace((unsigned char)printed->text[size - 1]))
        size--;
    size_t length = 0;
    while (length < size && printed->text[size - 1 - length] == printed->text[size - 1])
        length++;
    return length >= SHORTEST_RULE && ispunct((unsigned char)printed->text[size - 1]);
}

/* Words that do not read like an error are one if they were printed on the way out. */
static bool is_farewell(const struct verdict *verdict, const struct heard *heard)
{
    const struct ending *first = verdict_first(verdict);
    bool has_failed = first->status || first->backtrace;
    return heard->age_s < just_before_s && has_failed &&
           ((heard->line ? heard->line->is_error : heard->speaker->printed.ends_in_error) ||
            follows_closely(verdict->where, printed_at(heard), 2) ||
            (heard->is_boxed && heard->age_s < at_once_s));
}

static bool has_left(const struct ending *ending)
{
    return ending->call == CALL_Finalize || ending->flags & RANK_MPI_FINISHED;
}

/* The rank complained, and went straight on to its wait. Some other rank had no such trouble. */
static bool led_to_wait(const struct verdict *verdict, const struct heard *heard)
{
    /* A program that goes on prints words such as "bad" or "failed" among its results too. */
    if (heard->words->certainty < WORDS_FATAL && !heard->words->is_announced &&
        !(heard->line && heard->line->is_error))
        return false;
    bool is_just_before = false;
    for (size_t i = 0; heard->speaker && i < verdict->hang.groups.count; i++) {
        const struct hang_group *group = &verdict->hang.groups.items[i];
        is_just_before |= rankset_has(&group->ranks, heard->speaker->rank) &&
                          heard->age_s < group->seconds + just_before_s;
    }
    EACH_ENDING (&verdict->evidence.endings, ending)
        if (is_just_before && !printed_has(&ending->printed, heard->words->text))
            return true;
    return false;
}

static enum bearing bearing_of(const struct verdict *verdict, const struct heard *heard)
{
    const struct ending *first = verdict_first(verdict);
    enum certainty certainty = heard->words->certainty;
    if (!fault_of(first)) {
        bool is_firsts = !heard->speaker || heard->speaker == first;
        bool is_cause = hang_is_permanent(verdict->hang.kind) && certainty >= WORDS_LIKELY &&
                        ((is_firsts && has_left(first)) || led_to_wait(verdict, heard));
        return certainty < WORDS_LIKELY ? BEARS_NOT : is_cause ? BEARS_CAUSE : BEARS_PERHAPS;
    }
    if (certainty < WORDS_LIKELY)
        return heard->speaker && ending_gave_up(first) && is_farewell(verdict, heard) ? BEARS_CAUSE
                                                                                      : BEARS_NOT;
    if (!ending_gave_up(first))
        return !heard->speaker                ? BEARS_NOT
               : heard->age_s < just_before_s ? BEARS_BEFORE
                                              : BEARS_PERHAPS;
    return certainty == WORDS_FATAL || heard->age_s < before_cleanup_s ? BEARS_CAUSE
                                                                       : BEARS_PERHAPS;
}

/* What its handlers and MPI print once it has failed, or been told to stop, is no reason. */
static size_t size_before_end(const struct ending *ending)
{
    if (!fault_of(ending) && ending->stop.cause)
        return printed_size_before(&ending->printed, ending->stop.unix_ns, NULL);
    int64_t end_ns = ending->backtrace ? ending->backtrace->unix_ns : 0;
    return printed_size_before(&ending->printed, end_ns, ending_stack(ending));
}

/* A message may be printed by several statements in a row. Put the lines of the earlier ones before
 * it, if they read like an error too, or if all of it is plain text on standard error. */
static void add_opening(struct heard *heard)
{
    enum { MOST_LINES = 8, LONGEST = 300 };
    static const int64_t in_a_row_ns = 200000000;
    const struct printed *printed = &heard->speaker->printed;
    for (int i = 0; i < MOST_LINES && heard->line && heard->line > printed->lines; i++) {
        const struct printed_line *line = heard->line, *before = line - 1;
        const char *text = printed->text + before->offset;
        size_t size = line->offset - before->offset;
        struct last_words opening = {0};
        if (line->unix_ns - before->unix_ns > in_a_row_ns || !size ||
            memchr(text, '\n', size - 1) || stack_called(&line->stack) ||
            !follows_closely(stack_where(&line->stack), stack_where(&before->stack), 3) ||
            !last_words_find(&opening, text, size, -1, NULL))
            return;
        bool belongs = heard->own.certainty == WORDS_LAST ? line->is_error && before->is_error
                                                          : opening.certainty >= WORDS_LIKELY;
        belongs &= !strstr(heard->own.text, opening.text);
        if (belongs) {
            char *joined = xasprintf("%s %.*s", opening.text, LONGEST, heard->own.text);
            free(heard->own.text);
            heard->own.text = joined;
            heard->line = before;
        }
        last_words_clear(&opening);
        if (!belongs)
            return;
    }
}

/* Another rank's words count if they are plainly an error, or if it failed in the same way. */
static bool speaks_for_all(const struct verdict *verdict, const struct heard *heard)
{
    return heard->bearing == BEARS_CAUSE && heard->own.kind != MESSAGE_PEER &&
           (heard->age_s < just_before_s || !fault_of(verdict_first(verdict))) &&
           (heard->own.certainty >= WORDS_LIKELY ||
            rankset_has(&verdict->at_fault, heard->speaker->rank) ||
            follows_closely(verdict->where, printed_at(heard), NEAR_LINES));
}

/* Take SPEAKER's last words if they bear on the failure more than those so far. */
static void listen_to(const struct verdict *verdict, struct heard *best,
                      const struct ending *speaker)
{
    const struct printed *printed = &speaker->printed;
    const struct ending *first = verdict_first(verdict);
    struct heard heard = {.words = &heard.own, .speaker = speaker};
    size_t size = size_before_end(speaker);
    if (!size || !last_words_find(&heard.own, printed->text, size, -1, speaker->program))
        return;
    heard.is_boxed = ends_in_a_box(printed, size);
    heard.line = printed_find(printed, size, heard.own.text);
    heard.age_s = ((double)order_time_of(first) -
                   (double)(heard.line ? heard.line->unix_ns : printed->unix_ns)) /
                  1e9;
    heard.bearing = bearing_of(verdict, &heard);
    if (heard.bearing == BEARS_CAUSE)
        add_opening(&heard);
    bool is_better = speaker == first || speaks_for_all(verdict, &heard);
    last_words_clear(is_better ? &best->own : &heard.own);
    if (is_better) {
        *best = heard;
        best->words = &best->own;
    }
}

/* Often rank 0 alone gives the reason for which they all give up. */
static void listen_to_others(const struct verdict *verdict, struct heard *best)
{
    const struct ending *first = verdict_first(verdict);
    size_t tried = 0;
    EACH_ENDING (&verdict->evidence.endings, ending)
        if (best->bearing < BEARS_CAUSE && ending != first && ending->printed.size &&
            tried++ < MOST_OTHERS)
            listen_to(verdict, best, ending);
}

static bool was_recorded(const struct endings *endings, const char *message)
{
    EACH_ENDING (endings, ending)
        if (printed_has(&ending->printed, message))
            return true;
    return false;
}

/* The log also has what scripts, static programs and the C library's own `error` print. */
static void listen_to_log(const struct verdict *verdict, struct heard *best)
{
    const struct last_words *words = &verdict->evidence.log.words;
    if (words->certainty < WORDS_LIKELY || was_recorded(&verdict->evidence.endings, words->text))
        return;
    struct heard heard = {.words = words};
    heard.bearing = bearing_of(verdict, &heard);
    if (heard.bearing <= best->bearing)
        return;
    last_words_clear(&best->own);
    *best = heard;
}

static void take_stated_place(struct verdict *verdict, struct heard *heard)
{
    const struct stated_place *place = &heard->words->place;
    const char *function = place->function                           ? place->function
                           : verdict->where && !verdict->where->line ? verdict->where->function
                                                                     : NULL;
    heard->stated = symbols_frame(verdict->symbols, function, place->file, place->line, NULL);
    heard->stated.own = true;
    verdict->where = &heard->stated;
    verdict->called = heard->words->raised_in;
}

/* An error code may be passed up through many callers before one of them ends the rank. The line
 * that printed the message is then nearer to the cause. */
static void find_line(struct verdict *verdict, struct heard *heard)
{
    const struct ending *first = verdict_first(verdict);
    const struct stack *stack = fault_of(first) ? ending_stack(first) : NULL;
    const struct frame *end = stack ? stack_where(stack) : NULL, *print = printed_at(heard);
    const char *message = verdict->message;
    if (print && print->line &&
        (stack_called(&heard->line->stack) || !follows_closely(end, print, NEAR_LINES))) {
        stack = &heard->line->stack;
        verdict->where = reporter_find_caller(verdict->symbols, stack, message);
        verdict->called = verdict->where == print ? stack_called(stack) : NULL;
    } else if (end) {
        verdict->where = reporter_find_caller(verdict->symbols, stack, message);
    }
    const struct frame *where = verdict->where;
    if (!message || !heard->words->place.file)
        return;
    /* A library's own trace, such as PETSc's, reaches further in than the call that gave up. */
    bool names_users_call = heard->words->raised_in && !(print && print->line) &&
                            !verdict->called && where && where->line != heard->words->place.line;
    if (!where || !where->line || names_users_call || (!fault_of(first) && !(print && print->line)))
        take_stated_place(verdict, heard);
}

static void release(void *detail)
{
    last_words_clear(&((struct heard *)detail)->own);
    free(detail);
}

static void hear(struct verdict *verdict, struct heard *heard)
{
    const struct ending *first = verdict_first(verdict);
    if (fault_of(first) && ending_has_crashed(first) && first->backtrace->message) {
        last_words_explain(&heard->own, first->backtrace->message);
        heard->words = &heard->own;
        heard->bearing = BEARS_CAUSE;
        bool is_raw = first->backtrace->kind == CRASH_MPI_ERROR;
        verdict->message = is_raw ? heard->own.text : first->backtrace->message;
        return;
    }
    listen_to(verdict, heard, first);
    if (fault_of(first) ? ending_gave_up(first) : hang_is_permanent(verdict->hang.kind))
        listen_to_others(verdict, heard);
    if (heard->bearing < BEARS_CAUSE)
        listen_to_log(verdict, heard);
    if (heard->bearing != BEARS_CAUSE)
        return;
    verdict->message = heard->words->text;
    const struct ending *speaker = heard->speaker;
    if (speaker && !fault_of(first) && !rankset_has(&verdict->at_fault, speaker->rank)) {
        rankset_clear(&verdict->at_fault);
        rankset_add(&verdict->at_fault, speaker->rank);
        EACH_ENDING (&verdict->evidence.endings, ending)
            if (printed_has(&ending->printed, verdict->message))
                rankset_add(&verdict->at_fault, ending->rank);
        verdict->where = ending_stack(speaker) ? stack_where(ending_stack(speaker)) : NULL;
    }
    if (speaker && rankset_has(&verdict->at_fault, speaker->rank)) {
        verdict->first_rank = speaker->rank;
        if (fault_of(first))
            verdict->rulings[RULE_rank_failed].ending = speaker;
    }
}

bool rule_last_words(struct verdict *verdict, struct ruling *ruling)
{
    if (verdict->outcome == OUTCOME_OK || !verdict_first(verdict))
        return false;
    struct heard *heard = xcalloc(1, sizeof *heard);
    *ruling = (struct ruling){.detail = heard, .release = release};
    hear(verdict, heard);
    const struct ending *first = verdict_first(verdict);
    if (verdict->message)
        verdict->message_kind = heard->words->kind;
    if (verdict->message || (fault_of(first) && ending_gave_up(first))) {
        if (!verdict->message)
            heard->line = NULL;
        find_line(verdict, heard);
    }
    return heard->words;
}
