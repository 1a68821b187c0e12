/* The sections on zones and MPI. */
#include "output/text/print.h"

#include "common/memory.h"
#include "common/sort.h"

#include <inttypes.h>

enum { ZONES_SHOWN_WHOLE = 40, MOST_ZONES_SHOWN = 500, CALLS_PER_REGION = 3 };

static double whole_of(const struct page *page)
{
    return page->profile->zones.wall_s.sum;
}

static void print_zone_shares(const struct page *page)
{
    const struct zone_table *zones = &page->profile->zones;
    size_t count = 0;
    for (const struct zone_row *zone = zones->rows; zone < zones->rows + zones->count; zone++) {
        if (!zone->mpi_calls || ++count > page->top)
            continue;
        if (count == 1) {
            profile_print_line(page->out,
                               "\nMPI in zones, as a share of each zone's exclusive time");
            profile_print_line(page->out, SPREAD_HEADING " %11s  Zone", "MPI calls");
        }
        profile_print_line(page->out, "%s %11" PRIu64 "  %s",
                           profile_spread_cells(&zone->mpi_s, zone->exclusive_s.sum).text,
                           zone->mpi_calls, zone->name);
    }
    profile_page_rest(page, count);
}

bool profile_section_zones(const struct page *page)
{
    const struct profile *profile = page->profile;
    if (!profile->zones.count)
        return false;
    bool folds = profile->zones.count > ZONES_SHOWN_WHOLE && profile->zones.count > page->top;
    putc('\n', page->out);
    struct zone_layout layout = {.with_slowest = true};
    if (folds && !profile->imported) {
        layout.other_percent = 1;
        layout.most_rows = page->top > MOST_ZONES_SHOWN ? page->top : MOST_ZONES_SHOWN;
    }
    zone_table_print(page->out, &profile->zones, &layout);
    print_zone_shares(page);
    return true;
}

static void print_totals_heading(const struct page *page, const char *title, const char *name)
{
    profile_print_line(page->out, "\n%s", title);
    profile_print_line(page->out, SPREAD_HEADING " %11s %9s  %s", "Calls", "Sent", name);
}

static void print_totals(const struct page *page, const struct mpi_totals *totals, int indent,
                         const char *name)
{
    profile_print_line(page->out, "%s %11" PRIu64 " %9s  %*s%s",
                       profile_spread_cells(&totals->time_s, whole_of(page)).text, totals->calls,
                       profile_bytes_cell(totals->bytes_sent).text, indent, "", name);
}

bool profile_section_calls(const struct page *page)
{
    const struct profile *profile = page->profile;
    if (!profile->call_count)
        return false;
    /* There are few enough kinds of call that twice the usual rows mostly shows them all. */
    struct page longer = {page->out, profile,
                          page->top == PRINT_DEFAULT_TOP ? 2 * page->top : page->top};
    print_totals_heading(page, "MPI calls", "Call");
    for (size_t i = 0; i < profile_page_limit(&longer, profile->call_count); i++)
        print_totals(page, &profile->calls[i].totals, 0, profile->calls[i].name);
    profile_page_rest(&longer, profile->call_count);
    return true;
}

bool profile_section_sites(const struct page *page)
{
    const struct profile *profile = page->profile;
    if (!profile->site_count)
        return false;
    print_totals_heading(page, "Call sites", "Site");
    for (size_t i = 0; i < profile_page_limit(page, profile->site_count); i++) {
        char *label = profile_site_label(&profile->sites[i]);
        print_totals(page, &profile->sites[i].totals, 0, label);
        free(label);
    }
    profile_page_rest(page, profile->site_count);
    return true;
}

/* The heaviest MOST links in order, found without sorting them all. The caller frees them. */
static struct link *heaviest_links(const struct traffic *traffic, size_t most)
{
    struct link *links = xcalloc(2 * most, sizeof *links), bar = {0};
    size_t count = 0;
    bool has_bar = false;
    for (size_t i = 0; i < traffic->link_count; i++) {
        if (has_bar && profile_link_order(&traffic->links[i], &bar) > 0)
            continue;
        links[count++] = traffic->links[i];
        if (count == 2 * most) {
            SORT(links, count, profile_link_order);
            count = most;
            bar = links[most - 1];
            has_bar = true;
        }
    }
    SORT(links, count, profile_link_order);
    return links;
}

bool profile_section_traffic(const struct page *page)
{
    const struct traffic *traffic = &page->profile->traffic;
    if (!traffic->link_count)
        return false;
    profile_print_line(page->out,
                       "\nWho sends to whom: %s in %" PRIu64 " messages, between %" PRIu64
                       " pair%s of ranks",
                       text_bytes((double)traffic->bytes).text, traffic->messages,
                       traffic->all_links, traffic->all_links == 1 ? "" : "s");
    profile_print_line(page->out, "%7s %9s %11s %8s %8s", "Share", "Sent", "Messages", "From",
                       "To");
    size_t shown = profile_page_limit(page, traffic->link_count);
    struct link *links = heaviest_links(traffic, shown);
    for (const struct link *link = links; link < links + shown; link++)
        profile_print_line(page->out, "%7s %9s %11" PRIu64 " %8d %8d",
                           profile_share_cell((double)link->bytes, (double)traffic->bytes).text,
                           profile_bytes_cell(link->bytes).text, link->messages, link->from,
                           link->to);
    profile_page_rest(page, traffic->link_count);
    if (traffic->link_count < traffic->all_links)
        profile_print_line(page->out, "  (only the heaviest %zu pairs are kept)",
                           traffic->link_count);
    free(links);
    return true;
}

static void print_region(const struct page *page, const struct region_row *region)
{
    profile_print_line(page->out, "%s %11" PRIu64 " %9s  %s, with %s in MPI",
                       profile_spread_cells(&region->wall_s, whole_of(page)).text, region->entries,
                       "", region->path,
                       profile_share_cell(region->mpi_s.sum, region->wall_s.sum).text);
    size_t most = page->top == PRINT_DEFAULT_TOP ? CALLS_PER_REGION : page->top;
    for (size_t i = 0; i < region->call_count && i < most; i++)
        print_totals(page, &region->calls[i].totals, 4, region->calls[i].name);
}

static void print_imported_region(const struct page *page, const struct region_row *region)
{
    profile_print_line(page->out, "\nBEGIN REGION %s", region->name);
    zone_table_print(page->out, &region->zones,
                     &(struct zone_layout){.with_slowest = true, .without_total = true});
    profile_print_line(page->out, "\nEND REGION %s", region->name);
}

bool profile_section_regions(const struct page *page)
{
    const struct profile *profile = page->profile;
    if (profile->region_count < (profile->imported ? 1 : 2))
        return false;
    if (!profile->imported)
        print_totals_heading(page, "Regions; an MPI call counts in the innermost alone", "Region");
    for (size_t i = 0; i < profile_page_limit(page, profile->region_count); i++)
        (profile->imported ? print_imported_region : print_region)(page, &profile->regions[i]);
    profile_page_rest(page, profile->region_count);
    return true;
}
