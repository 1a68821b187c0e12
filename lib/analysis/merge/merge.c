#include "analysis/merge/merge.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/losses.h"
#include "analysis/tables/merger.h"
#include "common/memory.h"
#include "common/sort.h"

#include <math.h>

static struct rank_row *add_row(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct rank_record *rank = &view->rank;
    struct profile *profile = merger->profile;
    struct rank_row *row = APPEND(profile->rank_rows, profile->rank_count);
    *row = (struct rank_row){
        .rank = rank->rank,
        .complete = view_is_complete(view),
        .recorded = rank->flags & RANK_RECORDED,
        .state = rank->state,
        .status = rank->status,
        .host = name_index_keep(&profile->hosts, rank->host),
        .cores = name_index_keep(&profile->texts, rank->cores),
        .wall_s = view_wall_seconds(view),
        .cpu_s = ((double)rank->user_ns + (double)rank->system_ns) / 1e9,
        .queued_s = (double)rank->queued_ns / 1e9,
        .peak_memory_bytes = rank->peak_memory_bytes,
    };
    spread_add(&profile->wall_s, row->rank, row->wall_s);
    spread_add(&profile->cpu_s, row->rank, row->cpu_s);
    spread_add(&profile->peak_memory_bytes, row->rank, (double)row->peak_memory_bytes);

    const char *command = view_text(view, rank->command);
    if (!profile->command || (*command && (row->rank == 0 || !*profile->command))) {
        free(profile->command);
        profile->command = xstrdup(command);
    }
    return row;
}

static int add_rank(const struct view *view, void *context, struct error *err)
{
    struct merger *merger = context;
    const struct merge_options *options = &merger->options;
    if (options->also_visit && options->also_visit(view, options->also_context, err) < 0)
        return -1;
    merger->view = view;
    merger->rank = view->rank.rank;
    merger->row = add_row(merger);
    merge_memory(merger);
    merge_notes(merger);
    if (!merger->row->recorded)
        return 0;

    merger->recorded++;
    merge_code_begin_rank(merger);
    for (size_t i = 0; (merger->type = profile_tables[i]); i++) {
        merger->merged = &merger->profile->merged[i];
        if (merger->type->add_rank)
            merger->type->add_rank(merger);
    }
    return 0;
}

static int by_rank(const void *left, const void *right)
{
    const struct rank_row *a = left, *b = right;
    return SMALLER_FIRST(a->rank, b->rank);
}

static void end_ranks(struct profile *profile)
{
    struct spread *spreads[] = {&profile->wall_s,
                                &profile->compute_s,
                                &profile->mpi_s,
                                &profile->io_s,
                                &profile->startup_s,
                                &profile->cpu_s,
                                &profile->peak_memory_bytes};
    for (size_t i = 0; i < COUNT_OF(spreads); i++)
        spread_end(spreads[i], 0);
    SORT(profile->rank_rows, profile->rank_count, by_rank);
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        profile->working_s = fmax(profile->working_s, row->wall_s - row->startup_s);
        if (!row->complete)
            rankset_add(&profile->cut_short, row->rank);
    }
    profile->complete = !profile->missing.range_count && !profile->cut_short.range_count;
    profile->host_count = profile->hosts.count;
}

static void end_merge(struct merger *merger)
{
    end_ranks(merger->profile);
    merge_memory_end(merger);
    for (size_t i = 0; (merger->type = profile_tables[i]); i++) {
        merger->merged = &merger->profile->merged[i];
        if (merger->type->end)
            merger->type->end(merger);
        merge_rows_end(merger);
    }
    merge_notes_end(merger);
    merge_code_clear(&merger->code);
}

/* One with no stake is a fault, and comes first. */
static int by_stake(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = SMALLER_FIRST(a->stake_s > 0, b->stake_s > 0);
    return order ? order : LARGER_FIRST(a->stake_s, b->stake_s);
}

static void drop_advice_on_speed(struct profile *profile)
{
    while (profile->finding_count && profile->findings[profile->finding_count - 1].stake_s > 0) {
        struct finding *last = &profile->findings[--profile->finding_count];
        free(last->text);
        rankset_clear(&last->ranks);
    }
}

static void add_findings(struct profile *profile)
{
#define FINDER(name) name(profile);
#include "analysis/findings/findings.def"
#undef FINDER
    for (size_t i = 0; profile_tables[i]; i++)
        if (profile_tables[i]->find)
            profile_tables[i]->find(profile, &profile->merged[i]);
    find_losses(profile);
    SORT(profile->findings, profile->finding_count, by_stake);
    if (run_failed_early(profile))
        drop_advice_on_speed(profile);
}

struct profile *profile_merge(const struct run_files *run, const struct merge_options *options,
                              struct error *err)
{
    struct merge_options chosen = options ? *options : (struct merge_options){0};
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->run = xstrdup(run->name);
    profile->start_unix_ns = run->start_unix_ns;
    for (size_t i = 0; profile_tables[i]; i++)
        APPEND(profile->merged, profile->merged_count)->clear = profile_tables[i]->clear;
    if (!chosen.symbols)
        chosen.symbols = profile->own_symbols = symbols_open(run->folder);

    struct merger merger = {
        .profile = profile, .options = chosen, .run = run, .code.symbols = chosen.symbols};
    struct coverage coverage;
    int status = run_read(run, add_rank, &merger, &coverage, err);
    profile->ranks = coverage.ranks;
    profile->missing = coverage.missing;
    end_merge(&merger);
    if (status < 0) {
        profile_destroy(profile);
        return NULL;
    }
    add_findings(profile);
    return profile;
}
