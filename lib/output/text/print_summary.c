/* The first screen: the summary and the findings. */
#include "output/text/print.h"

#include "analysis/findings/losses.h"
#include "analysis/profile/order.h"
#include "analysis/tables/libraries.h"
#include "common/memory.h"
#include "output/text/efficiency_text.h"
#include "rundir/records/mpi_calls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { COSTLIEST = 3, LONGEST_COMMAND = 200 };

static void print_heading(FILE *out, const struct profile *profile)
{
    if (profile->imported) {
        print_line(out, "TinyProfiler output in %s", profile->run);
        if (profile->ranks)
            print_line(out, "%d rank%s", profile->ranks, profile->ranks == 1 ? "" : "s");
        return;
    }
    print_line(out, "Run %s: %.*s%s", profile->run, LONGEST_COMMAND, profile->command,
               strlen(profile->command) > LONGEST_COMMAND ? "..." : "");
    print_line(out, "%d rank%s on %zu node%s, %s", profile->ranks, profile->ranks == 1 ? "" : "s",
               profile->host_count, profile->host_count == 1 ? "" : "s",
               profile->complete ? "complete" : "incomplete");
}

static void print_part(FILE *out, const char *label, const struct spread *time_s, double whole_s)
{
    print_line(out, "%-16s%s", label, spread_text(time_s, UNIT_SECONDS, whole_s).text);
}

static void print_split(FILE *out, const struct profile *profile)
{
    double whole_s = profile->zones.wall_s.sum;
    print_line(out, "\n%-16s%s", "", SPREAD_HEADING);
    print_part(out, "Wall time", &profile->wall_s, profile->wall_s.sum);
    if (profile->compute_s.count) {
        print_part(out, profile->has_mpi ? "  compute" : "  all but I/O", &profile->compute_s,
                   whole_s);
        if (profile->has_mpi)
            print_part(out, "  MPI", &profile->mpi_s, whole_s);
        print_part(out, "  I/O", &profile->io_s, whole_s);
        if (profile->has_mpi)
            print_part(out, "  MPI start, end", &profile->startup_s, whole_s);
    }
    if (profile->imported)
        return;
    print_part(out, "CPU time", &profile->cpu_s, profile->wall_s.sum);
    const struct spread *memory = &profile->peak_memory_bytes;
    char rank[16];
    snprintf(rank, sizeof rank, "(%d)", memory->max_rank);
    print_line(out, "%-23s %9s %9s %9s %7s  %s in all", "Peak memory", text_bytes(memory->min).text,
               text_bytes(memory->avg).text, text_bytes(memory->max).text, rank,
               text_bytes(memory->sum).text);
}

/* The few costliest of a kind, under one label. */
struct shortlist {
    FILE *out;
    const char *label;
    double whole_s;
    int shown;
};

/* Frees TEXT. Returns whether there is room for more. */
static bool list_item(struct shortlist *list, const struct spread *time_s, char *text)
{
    print_line(list->out, "%-16s%7s  %s", list->shown ? "" : list->label,
               text_share(time_s->sum, list->whole_s).text, text);
    free(text);
    return ++list->shown < COSTLIEST;
}

/* The table is in TinyProfiler's order, by the slowest rank; shares go by all ranks. */
static void list_zones(struct shortlist *list, const struct zone_table *zones)
{
    struct branch *branches = xcalloc(zones->count, sizeof *branches);
    for (size_t i = 0; i < zones->count; i++)
        branches[i] = (struct branch){INDEX_ABSENT, zones->rows[i].exclusive_s.sum};
    uint32_t *positions = order_depth_first(branches, (uint32_t)zones->count);
    for (uint32_t position = 0; position < COSTLIEST; position++)
        for (size_t i = 0; i < zones->count; i++)
            if (positions[i] == position)
                list_item(list, &zones->rows[i].exclusive_s, xstrdup(zones->rows[i].name));
    free(positions);
    free(branches);
}

static void list_gpu_work(struct shortlist *list, const struct profile *profile)
{
    struct data_table table = profile_list(profile, &gpu_work_table, IN_TEXT, COSTLIEST);
    for (size_t i = 0; i < table.count; i++) {
        const void *row = table_row(&table, i);
        struct cell name = table_cell(&table, column_with(table.columns, COLUMN_NAME), row);
        struct cell place = table_cell(&table, column_with(table.columns, COLUMN_PLACE), row);
        bool has_place = place.type == CELL_TEXT;
        list_item(
            list, table_cell(&table, column_with(table.columns, COLUMN_MAIN), row).spread,
            xasprintf("%s%s%s", name.text, has_place ? " from " : "", has_place ? place.text : ""));
        free(place.owned);
    }
    table_clear(&table);
}

static void list_libraries(struct shortlist *list, const struct profile *profile)
{
    struct library_share shares[LIBRARY_KINDS];
    size_t count = libraries_summarise(profile, shares);
    for (const struct library_share *share = shares; share < shares + count; share++) {
        const char *name = library_kind_name(share->kind);
        list_item(list, &(struct spread){.sum = share->time_s},
                  share->module ? xasprintf("%s (%s)", name, basename(share->module))
                                : xstrdup(name));
    }
}

static bool is_startup(uint16_t call)
{
    return mpi_call_info(call)->kind == KIND_LIFECYCLE;
}

static void print_costliest(FILE *out, const struct profile *profile)
{
    const struct samples *samples = &profile->samples;
    double whole_s = profile->zones.wall_s.sum;
    list_zones(&(struct shortlist){out, "Zones", whole_s, 0}, &profile->zones);
    list_libraries(&(struct shortlist){out, "Libraries", libraries_whole_s(profile), 0}, profile);
    struct shortlist functions = {out, "Functions", samples->time_s.sum, 0};
    for (size_t i = 0; i < samples->function_count; i++) {
        const struct function_row *function = &samples->functions[i];
        if (!function->is_mpi && function->self_s.sum > 0 &&
            !list_item(&functions, &function->self_s, profile_function_label(function)))
            break;
    }
    list_gpu_work(&(struct shortlist){out, "On the GPU", whole_s, 0}, profile);
    struct shortlist calls = {out, "MPI calls", whole_s, 0};
    for (size_t i = 0; i < profile->call_count; i++) {
        const struct call_row *call = &profile->calls[i];
        if (!is_startup(call->call) &&
            !list_item(&calls, &call->totals.time_s,
                       xasprintf("%s, %" PRIu64 " call%s", call->name, call->totals.calls,
                                 call->totals.calls == 1 ? "" : "s")))
            break;
    }
    struct shortlist sites = {out, "Call sites", whole_s, 0};
    for (size_t i = 0; i < profile->site_count; i++) {
        const struct site_row *site = &profile->sites[i];
        if (!is_startup(site->call) &&
            !list_item(&sites, &site->totals.time_s, profile_site_label(site)))
            break;
    }
}

void profile_print_summary(FILE *out, const struct profile *profile)
{
    print_heading(out, profile);
    efficiency_print(out, &profile->efficiency, profile->ranks);
    print_split(out, profile);
    if (profile->zones.count || profile->samples.function_count || profile->call_count)
        putc('\n', out);
    print_costliest(out, profile);
    for (size_t i = 0; i < profile->note_count; i++)
        print_line(out, i ? "%s" : "\n%s", profile->notes[i]);
}

void profile_print_findings(FILE *out, const struct profile *profile)
{
    if (profile->imported)
        return;
    bool healthy;
    char *remark = loss_remark(profile, &healthy);
    putc('\n', out);
    if (profile->finding_count || healthy)
        print_line(out, profile->finding_count ? "Findings" : "No findings.");
    for (size_t i = 0; i < profile->finding_count; i++)
        print_line(out, "  %zu. %s", i + 1, profile->findings[i].text);
    if (remark)
        print_line(out, "%s", remark);
    free(remark);
}
