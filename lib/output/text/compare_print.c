/* The difference of two runs, and the scaling table, as text. */
#include "analysis/merge/compare.h"

#include "output/text/print.h"

#include <inttypes.h>
#include <math.h>

static const char *const titles[COMPARED_KINDS] = {[COMPARED_RUN] = "The average rank",
                                                   [COMPARED_ZONE] = "Zones, exclusive",
                                                   [COMPARED_FUNCTION] =
                                                       "Functions, by their own time",
                                                   [COMPARED_CALL] = "MPI calls",
                                                   [COMPARED_SITE] = "Call sites",
                                                   [COMPARED_REGION] = "Regions"};

static struct figure time_cell(const struct compared_cell *cell)
{
    return cell->present ? text_seconds(cell->time_s) : (struct figure){"-"};
}

static struct figure growth_cell(double old, double new)
{
    struct figure cell = {"-"};
    if (old > 0 && new > 10 * old)
        snprintf(cell.text, sizeof cell.text, "x%.3g", new / old);
    else if (old > 0)
        snprintf(cell.text, sizeof cell.text, "%+.1f%%", 100 * (new / old - 1));
    return cell;
}

static void print_change(FILE *out, const struct compared_row *row)
{
    const struct compared_cell *old = &row->cells[0], *new = &row->cells[1];
    char change[40], calls[80] = "";
    snprintf(change, sizeof change, "%c%s", new->time_s < old->time_s ? '-' : '+',
             text_seconds(fabs(new->time_s - old->time_s)).text);
    if (old->calls != new->calls && old->present &&new->present)
        snprintf(calls, sizeof calls, " (calls: %" PRIu64 " to %" PRIu64 ")", old->calls,
                 new->calls);
    profile_print_line(out, "%10s %10s %10s %8s  %s%s", time_cell(old).text, time_cell(new).text,
                       change,
                       !old->present   ? "new"
                       : !new->present ? "gone"
                                       : growth_cell(old->time_s, new->time_s).text,
                       row->name, calls);
}

static void print_heading(FILE *out, const struct run_comparison *comparison,
                          enum compared_kind kind)
{
    putc('\n', out);
    if (comparison->mode == COMPARE_DIFF)
        fprintf(out, "%10s %10s %10s %8s ", "Old", "New", "Change", "");
    for (size_t i = 0; comparison->mode != COMPARE_DIFF && i < comparison->run_count; i++) {
        int32_t ranks = comparison->runs[i].profile->ranks;
        fprintf(out, ranks == 1 ? "%7d rank " : "%6d ranks ", ranks);
    }
    profile_print_line(out, " %s", titles[kind]);
}

static void print_rows(FILE *out, const struct run_comparison *comparison)
{
    const struct compared_row *first = comparison->rows, *end = first + comparison->row_count;
    for (const struct compared_row *row = first; row < end; row++) {
        if (row == comparison->rows || row->kind != first->kind)
            print_heading(out, comparison, (first = row)->kind);
        bool shown = row->kind == COMPARED_RUN || (size_t)(row - first) < comparison->top;
        if (shown && comparison->mode == COMPARE_DIFF)
            print_change(out, row);
        else if (shown) {
            for (size_t run = 0; run < comparison->run_count; run++)
                fprintf(out, "%12s ", time_cell(&row->cells[run]).text);
            profile_print_line(out, " %s", row->name);
        } else if (row + 1 == end || row[1].kind != row->kind)
            profile_page_rest(&(struct page){.out = out, .top = comparison->top}, row + 1 - first);
    }
}

static void print_run(FILE *out, const char *label, const struct profile *profile)
{
    char ranks[32] = "";
    if (profile->ranks)
        snprintf(ranks, sizeof ranks, ", %d rank%s", profile->ranks,
                 profile->ranks == 1 ? "" : "s");
    profile_print_line(out, "%s %s%s%s%s%.200s", label, profile->run, ranks,
                       profile->complete ? "" : ", incomplete", profile->command ? ": " : "",
                       profile->command ? profile->command : "");
}

static void print_difference(FILE *out, const struct compared_run *old,
                             const struct compared_run *new)
{
    print_run(out, "Old:", old->profile);
    print_run(out, "New:", new->profile);
    profile_print_line(
        out, "\nWorking time (the slowest rank, without MPI's start and end): %s to %s, %s",
        text_seconds(old->working_s).text, text_seconds(new->working_s).text,
        growth_cell(old->working_s, new->working_s).text);
    double old_bytes = old->profile->peak_memory_bytes.max,
           new_bytes = new->profile->peak_memory_bytes.max;
    if (old_bytes > 0 && new_bytes > 0)
        profile_print_line(out, "Peak memory of the largest rank: %s to %s, %s",
                           text_bytes(old_bytes).text, text_bytes(new_bytes).text,
                           growth_cell(old_bytes, new_bytes).text);
}

static void print_scaling(FILE *out, const struct run_comparison *comparison)
{
    profile_print_line(out, "%s; times are the slowest rank's, without MPI's start and end",
                       comparison->mode == COMPARE_WEAK ? "Weak scaling (the same work a rank)"
                                                        : "Strong scaling (the same work in all)");
    profile_print_line(out, "\n%7s %10s %8s %11s %7s %7s %10s %10s  Run", "Ranks", "Time",
                       "Speedup", "Efficiency", "MPI", "I/O", "Imbalance", "Memory");
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct compared_run *run = &comparison->runs[i];
        const struct profile *profile = run->profile;
        struct figure unknown = {"-"};
        double whole_s = profile->wall_s.avg - profile->startup_s.avg;
        profile_print_line(
            out, "%7d %10s %8.2f %11s %7s %7s %10s %10s  %s%s", profile->ranks,
            text_seconds(run->working_s).text, run->speedup,
            profile_share_cell(run->efficiency, 1).text,
            (profile->has_mpi ? profile_share_cell(profile->mpi_s.avg, whole_s) : unknown).text,
            (profile->imported ? unknown : profile_share_cell(profile->io_s.avg, whole_s)).text,
            (profile->has_mpi ? profile_share_cell(spread_imbalance(&profile->compute_s), 100)
                              : unknown)
                .text,
            profile_bytes_cell((uint64_t)profile->peak_memory_bytes.max).text, profile->run,
            profile->complete ? "" : " (incomplete)");
    }
}

void run_comparison_print(FILE *out, const struct run_comparison *comparison)
{
    if (comparison->mode == COMPARE_DIFF)
        print_difference(out, &comparison->runs[0], &comparison->runs[1]);
    else
        print_scaling(out, comparison);
    print_rows(out, comparison);
    const char *gap = "\n";
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct profile *profile = comparison->runs[i].profile;
        for (size_t note = 0; note < profile->note_count; note++, gap = "") {
            fputs(gap, out);
            profile_print_line(out, "%s: %s", profile->run, profile->notes[note]);
        }
    }
}
