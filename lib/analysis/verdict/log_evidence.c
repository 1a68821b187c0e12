/* A log has no times, so each rank's ending is given one by what it is and where it stands in the
 * log. From there on, the order of failure is found as for a recorded run. */
#include "analysis/verdict/log_evidence.h"

#include "analysis/logs/log_line.h"
#include "analysis/verdict/order.h"
#include "common/memory.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>

enum { MOST_ENDINGS = 1 << 18, MOST_NAMED = 1 << 22, LINES_OF_ONE_EVENT = 200 };

/* What is more likely to be the cause comes first. */
enum stage { STAGE_MEMORY, STAGE_FAULT, STAGE_EXIT, STAGE_KILLED, STAGE_ECHO, STAGE_STOPPED };

struct builder {
    struct evidence *evidence;
    struct pair_index ranks; /* the indices of the endings */
    int64_t start_unix_ns;   /* later than any time that a Backtrace file gives */
    size_t named;            /* how many ranks the notices have listed, which may repeat them */
    uint64_t stop_position, fault_position, memory_position;
};

static int64_t time_of(const struct builder *builder, enum stage stage)
{
    const int64_t stage_ns = 10000000000;
    return builder->start_unix_ns + (stage + 1) * stage_ns + builder->ranks.count;
}

/* NULL if RANK has its ending already. Those of unknown rank have one between them. */
static struct ending *add_ending(struct builder *builder, int32_t rank, enum stage stage,
                                 const char *host)
{
    struct endings *endings = &builder->evidence->endings;
    if (endings->count == MOST_ENDINGS || pair_index_add(&builder->ranks, rank, 0) < endings->count)
        return NULL;
    struct ending *ending = APPEND(endings->items, endings->count);
    /* Only a recorded run can lack the runtime. */
    *ending = (struct ending){.rank = rank,
                              .flags = RANK_RECORDED,
                              .unix_ns = time_of(builder, stage),
                              .host = symbols_string(endings->symbols, host)};
    return ending;
}

static bool follows_stop(const struct builder *builder, uint64_t position)
{
    return builder->stop_position && position > builder->stop_position;
}

static void set_stopped(const struct builder *builder, struct ending *ending, int signal,
                        bool by_peer)
{
    ending->stop = (struct stop_record){by_peer ? STOP_OTHER_RANK : STOP_SIGNAL, signal,
                                        time_of(builder, STAGE_KILLED)};
    ending->unix_ns = time_of(builder, STAGE_STOPPED);
}

static bool has_fault(const struct builder *builder)
{
    EACH_ENDING (&builder->evidence->endings, ending)
        if (fault_of(ending))
            return true;
    return false;
}

static void add_trace(struct builder *builder, const struct backtrace *trace)
{
    const struct last_words *words = &builder->evidence->log.words;
    /* MPI's errors are the cause only if the log's last words are theirs, and no echo. */
    bool is_echo =
        trace->kind == CRASH_MPI_ERROR &&
        (words->kind == MESSAGE_PEER || (words->rank >= 0 && words->rank != trace->rank));
    struct ending *ending =
        add_ending(builder, trace->rank, is_echo ? STAGE_ECHO : STAGE_FAULT, trace->host);
    if (!ending)
        return;
    ending->backtrace = trace;
    if (follows_stop(builder, trace->position))
        set_stopped(builder, ending, SIGTERM, false);
}

static void add_death(struct builder *builder, const struct death *death, enum stage stage,
                      bool by_peer)
{
    for (int32_t rank = death->ranks.first;
         rank <= death->ranks.last && builder->named++ < MOST_NAMED; rank++) {
        struct ending *ending = add_ending(builder, rank, stage, death->host);
        if (!ending)
            continue;
        ending->state = death->kind == DEATH_EXIT ? RANK_EXITED : RANK_SIGNALLED;
        ending->status = death->value;
        ending->flags |= death->kind == DEATH_EXIT ? RANK_MPI_STARTED : 0;
        if (stage == STAGE_STOPPED)
            set_stopped(builder, ending, death->kind == DEATH_SIGNAL ? death->value : SIGTERM,
                        by_peer);
    }
}

static enum stage stage_of(const struct builder *builder, const struct death *death)
{
    if (death->kind == DEATH_MEMORY)
        return STAGE_MEMORY;
    if (follows_stop(builder, death->position))
        return STAGE_STOPPED;
    if (death->kind == DEATH_EXIT)
        return STAGE_EXIT;
    if (death_is_fault(death)) /* it has a trace */
        return STAGE_FAULT;
    return death->value == SIGKILL ? STAGE_KILLED : STAGE_STOPPED;
}

/* A notice that names no rank counts only if none of its stage does. */
static void add_deaths(struct builder *builder, enum stage stage, enum stage as, bool by_peer)
{
    const struct backtraces *all = &builder->evidence->backtraces;
    const struct death *nameless = NULL;
    bool has_named = false;
    for (const struct death *death = all->deaths; death && death < all->deaths + all->death_count;
         death++) {
        if (stage_of(builder, death) != stage)
            continue;
        has_named |= death->ranks.first >= 0;
        nameless = nameless || death->ranks.first >= 0 ? nameless : death;
        if (death->ranks.first >= 0)
            add_death(builder, death, as, by_peer);
    }
    if (nameless && !has_named)
        add_death(builder, nameless, as, by_peer);
}

/* The kernel's notice comes at a step's end, so it may be for the ranks that were merely killed. */
static void add_out_of_memory(struct builder *builder)
{
    const struct backtraces *all = &builder->evidence->backtraces;
    bool names_ranks = false, names_killed = false;
    for (size_t i = 0; i < all->death_count; i++) {
        const struct death *death = &all->deaths[i];
        names_ranks |= death->kind == DEATH_MEMORY && death->ranks.first >= 0;
        names_killed |= stage_of(builder, death) == STAGE_KILLED && death->ranks.first >= 0;
    }
    builder->evidence->log.out_of_memory = true;
    add_deaths(builder, names_killed && !names_ranks ? STAGE_KILLED : STAGE_MEMORY, STAGE_MEMORY,
               false);
}

/* Of several ranks that exit alike, the one that gave the reason leads. */
static void add_speaker(struct builder *builder)
{
    const struct backtraces *all = &builder->evidence->backtraces;
    const struct last_words *words = &builder->evidence->log.words;
    for (size_t i = 0; i < all->death_count && words->certainty >= WORDS_LIKELY && words->rank >= 0;
         i++) {
        struct death death = all->deaths[i];
        if (stage_of(builder, &death) != STAGE_EXIT ||
            (death.ranks.first >= 0 &&
             (words->rank < death.ranks.first || words->rank > death.ranks.last)))
            continue;
        death.ranks = (struct rank_range){words->rank, words->rank};
        add_death(builder, &death, STAGE_EXIT, false);
    }
}

static void find_positions(struct builder *builder)
{
    const struct backtraces *all = &builder->evidence->backtraces;
    builder->stop_position = all->stop_position;
    for (size_t i = 0; i < all->count; i++) {
        const struct backtrace *trace = &all->items[i];
        if (trace->unix_ns > builder->start_unix_ns && trace->unix_ns < INT64_MAX / 4)
            builder->start_unix_ns = trace->unix_ns;
        if (!builder->fault_position && trace->kind != CRASH_STOPPED && !trace->is_outlived)
            builder->fault_position = trace->position;
    }
    for (size_t i = all->death_count; i-- > 0;) {
        const struct death *death = &all->deaths[i];
        builder->memory_position =
            death->kind == DEATH_MEMORY ? death->position : builder->memory_position;
        /* The first notice of all is of an order to stop. */
        if (i == 0 && death->kind == DEATH_SIGNAL && death->value == SIGTERM &&
            death->ranks.first < 0 && !all->count && !builder->stop_position)
            builder->stop_position = death->position;
    }
}

static void add_endings(struct builder *builder)
{
    struct backtraces *all = &builder->evidence->backtraces;
    find_positions(builder);
    if (builder->memory_position &&
        (!builder->fault_position ||
         builder->memory_position < builder->fault_position + LINES_OF_ONE_EVENT))
        add_out_of_memory(builder);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].kind != CRASH_STOPPED && !all->items[i].is_outlived)
            add_trace(builder, &all->items[i]);
    /* Those that exited are then the ones whose traces these are, and did not fail later. */
    if (pair_index_find(&builder->ranks, (uint64_t)-1, 0) == INDEX_ABSENT) {
        add_speaker(builder);
        add_deaths(builder, STAGE_EXIT, STAGE_EXIT, false);
    }
    bool by_peer = has_fault(builder) && builder->evidence->log.words.kind != MESSAGE_PEER;
    add_deaths(builder, STAGE_KILLED, by_peer ? STAGE_STOPPED : STAGE_KILLED, by_peer);
    by_peer = has_fault(builder);
    for (size_t i = 0; i < all->count; i++) {
        const struct backtrace *trace = &all->items[i];
        struct ending *ending = trace->kind == CRASH_STOPPED
                                    ? add_ending(builder, trace->rank, STAGE_STOPPED, trace->host)
                                    : NULL;
        if (ending)
            ending->backtrace = trace;
        if (ending && !trace->unix_ns)
            set_stopped(builder, ending, trace->signal ? trace->signal : SIGTERM, by_peer);
    }
    add_deaths(builder, STAGE_STOPPED, STAGE_STOPPED, by_peer);
    /* With nothing else to go by, a traceback counts however much came after it. */
    if (all->count && !builder->evidence->endings.count && !all->stop)
        add_trace(builder, all->items);
}

/* A trace's parser takes only the first line of a message. */
static void complete_message(struct evidence *evidence)
{
    const char *whole = evidence->log.error_message;
    const struct backtrace *first = evidence->first ? evidence->first->backtrace : NULL;
    if (!first || !first->message || !whole || first->unix_ns ||
        !text_starts_with(whole, first->message))
        return;
    struct backtrace *trace = &evidence->backtraces.items[first - evidence->backtraces.items];
    free(trace->message);
    trace->message = xstrdup(whole);
}

void evidence_from_logs(struct evidence *evidence, struct backtraces *backtraces)
{
    *evidence = (struct evidence){
        .symbols = backtraces->symbols, .backtraces = *backtraces, .launcher_status = -1};
    *backtraces = (struct backtraces){0};
    struct backtraces *all = &evidence->backtraces;
    struct builder builder = {.evidence = evidence};
    if (all->excerpt) {
        log_make_plain(all->excerpt, strlen(all->excerpt));
        job_log_parse(&evidence->log, all->excerpt, all->program);
        evidence->log_name = all->excerpt_path;
    }
    job_log_find_words(&evidence->log, -1);
    evidence->log.stop = all->stop;
    evidence->log.out_of_memory = false;
    evidence->ranks = all->count ? all->items[0].ranks : 0;
    evidence->endings.symbols = evidence->symbols;
    add_endings(&builder);
    pair_index_clear(&builder.ranks);
    endings_finish(&evidence->endings, &(struct backtraces){0});
    evidence->stop = order_find_stop(&evidence->endings);
    evidence->first = order_find_first(&evidence->endings, evidence->stop, false);
    int32_t speaker = evidence->log.words.rank;
    if (evidence->first && evidence->first->rank >= 0 && speaker >= 0 &&
        speaker != evidence->first->rank)
        job_log_find_words(&evidence->log, evidence->first->rank);
    complete_message(evidence);
}
