/* The notes: whatever makes a profile less than the whole truth, in sentences. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/pattern.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 3 };

/* Stored tables whose overflow shows in a profile, and that no profile_table speaks for. */
static const struct {
    enum table table;
    const char *records, *effect;
} limits[] = {
    {TABLE_thread, "threads", "they were not recorded"},
    {TABLE_activity, "threads that call MPI", "their calls were not counted"},
    {TABLE_request, "pending requests", "they are counted, but cannot be used to diagnose a hang"},
    {TABLE_comm, "communicators, windows or files",
     "calls on them have no peers and only part of their bytes"},
    {TABLE_members, "groups of ranks",
     "calls on their communicators have no peers and only part of their bytes"},
    {TABLE_module, "libraries", "their code has no names"},
    {TABLE_text, "names", "some zones, regions or files have no name"},
};

void merge_notes(struct merger *merger)
{
    const struct view *view = merger->view;
    merger->wraps_mpi |= (view->rank.flags & RANK_WRAPS_MPI) != 0;
    merger->separate_worlds |= (view->rank.flags & RANK_ALONE) != 0;
    for (int table = 0; table < TABLE_COUNT; table++) {
        merger->dropped[table].records += view->tables[table].dropped;
        merger->dropped[table].ranks += view->tables[table].dropped > 0;
    }
}

static void add_note(struct profile *profile, char *text)
{
    *APPEND(profile->notes, profile->note_count) = text;
}

/* Clears RANKS. */
static void note_ranks(struct profile *profile, const char *before, struct rankset *ranks,
                       const char *after)
{
    if (!ranks->range_count)
        return;
    char *phrase = rankset_phrase(ranks);
    add_note(profile, xasprintf("%s%s%s", before, phrase, after));
    free(phrase);
    rankset_clear(ranks);
}

static bool ended_alike(const struct rank_row *a, const struct rank_row *b)
{
    return !b->complete && a->state == b->state && a->status == b->status;
}

static char *describe_end(const struct rank_row *row)
{
    if (row->state == RANK_SIGNALLED)
        return xasprintf(" ended on signal %d (%s).", row->status, strsignal(row->status));
    if (row->state == RANK_EXITED)
        return xasprintf(" exited with status %d, without finishing MPI_Finalize.", row->status);
    return xstrdup(" had not ended when the profile was last saved.");
}

static void note_cut_short(struct profile *profile)
{
    const struct rank_row *told[MOST_NAMED], *end = profile->rank_rows + profile->rank_count;
    size_t told_count = 0;
    struct rankset others = {0};
    for (const struct rank_row *row = profile->rank_rows; row < end; row++) {
        bool is_told = row->complete;
        for (size_t i = 0; i < told_count; i++)
            is_told |= ended_alike(told[i], row);
        if (is_told)
            continue;
        if (told_count == MOST_NAMED) {
            rankset_add(&others, row->rank);
            continue;
        }
        told[told_count++] = row;
        struct rankset alike = {0};
        for (const struct rank_row *other = row; other < end; other++)
            if (ended_alike(row, other))
                rankset_add(&alike, other->rank);
        char *how = describe_end(row);
        note_ranks(profile, "Incomplete: ", &alike, how);
        free(how);
    }
    note_ranks(profile, "Incomplete: ", &others, " ended early in other ways.");
}

static void note_in_progress(struct profile *profile)
{
    for (size_t i = 0; i < profile->pending_count && i < MOST_NAMED; i++) {
        const struct pending_call *call = &profile->pending[i];
        char *ranks = rankset_phrase(&call->ranks), *place = frame_phrase(&call->place);
        add_note(profile, xasprintf("Still in progress on %s (its %s so far is counted): %s in %s.",
                                    ranks, text_seconds(call->longest_s).text, call->name, place));
        free(ranks);
        free(place);
    }
    char *names = NULL;
    size_t count = 0;
    for (size_t i = 0; !profile->complete && i < profile->zones.count; i++) {
        const struct zone_row *zone = &profile->zones.rows[i];
        if (!zone->open || ++count > MOST_NAMED + 1)
            continue;
        char *longer = xasprintf("%s%s%s", names ? names : "", names ? ", " : "",
                                 count > MOST_NAMED ? "and more" : zone->name);
        free(names);
        names = longer;
    }
    if (names)
        add_note(
            profile,
            xasprintf("These zones were still open, and are counted up to the end of the run: %s.",
                      names));
    free(names);
}

static void note_unseen(const struct merger *merger)
{
    struct profile *profile = merger->profile;
    if (profile->missing.range_count) {
        char *ranks = rankset_phrase(&profile->missing);
        add_note(profile,
                 xasprintf("Missing: no profile for %s. The figures are for the other %zu.", ranks,
                           profile->rank_count));
        free(ranks);
    }
    struct rankset unrecorded = {0};
    for (size_t i = 0; i < profile->rank_count; i++)
        if (!profile->rank_rows[i].recorded)
            rankset_add(&unrecorded, profile->rank_rows[i].rank);
    note_ranks(profile, "Only time and memory are known for ", &unrecorded,
               ": Rankwise's library was not loaded. If the program is linked statically, link it "
               "again with -lrankwise-mpi.");
    if (merger->separate_worlds)
        add_note(profile,
                 xstrdup("Each process was alone in its MPI_COMM_WORLD. This happens when the "
                         "launcher belongs to another MPI, or srun has the wrong --mpi option."));
    if (!profile->has_mpi)
        add_note(profile,
                 xasprintf("MPI time is not known: no MPI_Init was seen. %s",
                           merger->wraps_mpi || !merger->recorded
                               ? "The program may not use MPI, or have it linked statically."
                               : "To record MPI, run the program with profile-ranks."));
}

static void note_no_room(const struct merger *merger, enum table table, const char *records,
                         const char *effect)
{
    const struct dropped *dropped = &merger->dropped[table];
    if (effect && dropped->records)
        add_note(merger->profile, xasprintf("Dropped: %" PRIu64
                                            " %s did not fit in the table, on %d of the ranks; %s.",
                                            dropped->records, records, dropped->ranks, effect));
}

static void note_dropped(const struct merger *merger)
{
    struct profile *profile = merger->profile;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        note_no_room(merger, limits[i].table, limits[i].records, limits[i].effect);
    for (const struct profile_table *const *type = profile_tables; *type; type++)
        note_no_room(merger, (*type)->if_full.table, (*type)->if_full.records,
                     (*type)->if_full.effect);
    const struct samples *samples = &profile->samples;
    if (samples->lost > samples->taken / 100 || merger->samples.coarsened > samples->taken / 100)
        add_note(profile, xasprintf("Dropped: of %" PRIu64 " samples, %" PRIu64
                                    " have no place in the code, and %" PRIu64
                                    " lost their line or some callers, because a table was full.",
                                    samples->taken, samples->lost, merger->samples.coarsened));
}

static void note_full(const struct merger *merger)
{
    struct profile *profile = merger->profile;
    if (profile->zones.count > PATTERN_MOST_NAMES)
        add_note(profile, xasprintf("There are over %d zones: the rest are grouped, with '*' for "
                                    "each number in a name.",
                                    PATTERN_MOST_NAMES));
    if (merger->regions.full)
        add_note(profile, xasprintf("There are over %zu regions: each further one is counted as "
                                    "part of the region around it.",
                                    profile->region_count));
    if (merger->samples.pruned)
        add_note(profile, xstrdup("The call tree is full, so the time of some functions is counted "
                                  "in one of their callers."));
}

void merge_notes_end(struct merger *merger)
{
    note_cut_short(merger->profile);
    note_in_progress(merger->profile);
    note_unseen(merger);
    note_dropped(merger);
    note_full(merger);
    const char *remark;
    for (size_t i = 0; (remark = symbols_remark(merger->code.symbols, i)); i++)
        add_note(merger->profile, xasprintf("Source lines: %s.", remark));
}
