/* The difference of two runs, and the scaling table, as text. */
#include "analysis/merge/compare.h"

#include "output/text/print.h"

#include <inttypes.h>
#include <math.h>

static struct figure figure_in(const struct compared_row *row, double value)
{
    return column_figure(&(struct column){.unit = row->unit}, value);
}

static struct figure value_cell(const struct compared_row *row, const struct compared_cell *cell)
{
    return cell->present ? figure_in(row, cell->value) : (struct figure){"-"};
}

static struct figure share_cell(double share)
{
    return isfinite(share) ? text_share(share, 1) : (struct figure){"-"};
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
    snprintf(change, sizeof change, "%c%s", new->value < old->value ? '-' : '+',
             figure_in(row, fabs(new->value - old->value)).text);
    if (old->calls != new->calls && old->present &&new->present)
        snprintf(calls, sizeof calls, " (calls: %" PRIu64 " to %" PRIu64 ")", old->calls,
                 new->calls);
    print_line(out, "%10s %10s %10s %8s  %s%s", value_cell(row, old).text,
               value_cell(row, new).text, change,
               !old->present   ? "new"
               : !new->present ? "gone"
                               : growth_cell(old->value, new->value).text,
               row->name, calls);
}

static void print_heading(FILE *out, const struct run_comparison *comparison, const char *title)
{
    putc('\n', out);
    if (comparison->mode == COMPARE_DIFF)
        fprintf(out, "%10s %10s %10s %8s ", "Old", "New", "Change", "");
    for (size_t i = 0; comparison->mode != COMPARE_DIFF && i < comparison->run_count; i++) {
        const struct compared_run *run = &comparison->runs[i];
        int32_t ranks = run->profile->ranks;
        struct figure shape;
        snprintf(shape.text, sizeof shape.text, "%d x %.3g", ranks, run->facts.cores / ranks);
        if (run->facts.cores > ranks)
            fprintf(out, "%12s ", shape.text);
        else
            fprintf(out, ranks == 1 ? "%7d rank " : "%6d ranks ", ranks);
    }
    print_line(out, " %s", title);
}

static void print_rows(FILE *out, const struct run_comparison *comparison)
{
    const struct compared_row *first = comparison->rows, *end = first + comparison->row_count;
    for (const struct compared_row *row = first; row < end; row++) {
        if (row == comparison->rows || row->kind != first->kind)
            print_heading(out, comparison, (first = row)->title);
        bool shown = row->position == 0 || (size_t)(row - first) < comparison->top;
        if (shown && comparison->mode == COMPARE_DIFF)
            print_change(out, row);
        else if (shown) {
            for (size_t run = 0; run < comparison->run_count; run++)
                fprintf(out, "%12s ", value_cell(row, &row->cells[run]).text);
            print_line(out, " %s", row->name);
        } else if (row + 1 == end || row[1].kind != row->kind)
            print_left_out(out, (size_t)(row + 1 - first) - comparison->top);
    }
}

static void print_run(FILE *out, const char *label, const struct profile *profile)
{
    char ranks[32] = "";
    if (profile->ranks)
        snprintf(ranks, sizeof ranks, ", %d rank%s", profile->ranks,
                 profile->ranks == 1 ? "" : "s");
    print_line(out, "%s %s%s%s%s%.200s", label, profile->run, ranks,
               profile->complete ? "" : ", incomplete", profile->command ? ": " : "",
               profile->command ? profile->command : "");
}

static void print_difference(FILE *out, const struct compared_run *old,
                             const struct compared_run *new)
{
    print_run(out, "Old:", old->profile);
    print_run(out, "New:", new->profile);
    print_line(out, "\nWorking time (the slowest rank, without MPI's start and end): %s to %s, %s",
               text_seconds(old->working_s).text, text_seconds(new->working_s).text,
               growth_cell(old->working_s, new->working_s).text);
    double old_bytes = old->profile->peak_memory_bytes.max,
           new_bytes = new->profile->peak_memory_bytes.max;
    if (old_bytes > 0 && new_bytes > 0)
        print_line(out, "Peak memory of the largest rank: %s to %s, %s", text_bytes(old_bytes).text,
                   text_bytes(new_bytes).text, growth_cell(old_bytes, new_bytes).text);
}

static void print_scaling(FILE *out, const struct run_comparison *comparison)
{
    print_line(out, "%s; times are the slowest rank's, without MPI's start and end",
               comparison->mode == COMPARE_WEAK ? "Weak scaling (the same work per core)"
                                                : "Strong scaling (the same total work)");
    print_line(out, "\n%7s %7s %10s %8s %11s %7s %7s %10s %10s  Run", "Ranks", "Cores", "Time",
               "Speedup", "Efficiency", "MPI", "I/O", "Imbalance", "Memory");
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct compared_run *run = &comparison->runs[i];
        const struct profile *profile = run->profile;
        struct figure unknown = {"-"};
        double whole_s = profile->wall_s.avg - profile->startup_s.avg;
        print_line(
            out, "%7d %7.0f %10s %8.2f %11s %7s %7s %10s %10s  %s%s", profile->ranks,
            run->facts.cores, text_seconds(run->working_s).text, run->speedup,
            text_share(run->efficiency, 1).text,
            (profile->has_mpi ? text_share(profile->mpi_s.avg, whole_s) : unknown).text,
            (profile->imported ? unknown : text_share(profile->io_s.avg, whole_s)).text,
            (profile->has_mpi ? text_share(spread_imbalance(&profile->compute_s), 100) : unknown)
                .text,
            (profile->imported ? unknown : text_bytes(profile->peak_memory_bytes.max)).text,
            profile->run, profile->complete ? "" : " (incomplete)");
    }
}

static void print_factor(FILE *out, const struct run_comparison *comparison, enum factor factor)
{
    bool known = false;
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct efficiency *efficiency = &comparison->runs[i].profile->efficiency;
        known |= efficiency->measured && !isnan(efficiency->factors[factor]);
    }
    for (size_t i = 0; known && i < comparison->run_count; i++) {
        const struct efficiency *efficiency = &comparison->runs[i].profile->efficiency;
        fprintf(out, "%12s ",
                share_cell(efficiency->measured ? efficiency->factors[factor] : NAN).text);
    }
    if (known)
        print_line(out, " %*s%s", 2 * factor_infos[factor].depth, "",
                   factor ? factor_infos[factor].name : "parallel efficiency");
}

static void print_factors(FILE *out, const struct run_comparison *comparison)
{
    const struct compared_run *last = &comparison->runs[comparison->run_count - 1];
    if (isnan(last->limit.computation))
        return;
    print_heading(out, comparison, "Factors");
    for (size_t i = 0; i < comparison->run_count; i++)
        fprintf(out, "%12s ", share_cell(comparison->runs[i].limit.computation).text);
    print_line(out, " computation, against the first run");
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        print_factor(out, comparison, factor);
    const struct scaling_limit *limit = &last->limit;
    if (limit->factor)
        print_line(
            out, "\nOn %.0f cores, %s limits scaling most, at %.0f%% of the first run's: %s.%s%s%s",
            last->facts.cores, limit->factor, 100 * limit->ratio, limit->meaning,
            limit->place ? " Look at " : "", limit->place ? limit->place : "",
            limit->place ? "." : "");
}

void run_comparison_print(FILE *out, const struct run_comparison *comparison)
{
    if (comparison->mode == COMPARE_DIFF)
        print_difference(out, &comparison->runs[0], &comparison->runs[1]);
    else {
        print_scaling(out, comparison);
        print_factors(out, comparison);
    }
    print_rows(out, comparison);
    const char *gap = "\n";
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct profile *profile = comparison->runs[i].profile;
        for (size_t note = 0; note < profile->note_count; note++, gap = "") {
            fputs(gap, out);
            print_line(out, "%s: %s", profile->run, profile->notes[note]);
        }
    }
}
