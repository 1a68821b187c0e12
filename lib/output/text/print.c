#include "output/text/print.h"

#include "output/tinyprofiler/print.h"

enum { FIRST_TABLE = 2, MOST_SECTIONS = 64, ZONES_SHOWN_WHOLE = 40, MOST_ZONES_SHOWN = 500 };

const char *const *profile_section_names(void)
{
    static const char *names[MOST_SECTIONS + 1] = {"summary", "findings"};
    size_t count = FIRST_TABLE;
    for (const struct profile_table *const *type = profile_tables; *type; type++)
        if ((*type)->section && count < MOST_SECTIONS)
            names[count++] = (*type)->section;
    return names;
}

static bool print_zones(FILE *out, const struct profile *profile, size_t top)
{
    if (!profile->zones.count)
        return false;
    struct zone_layout layout = {.with_slowest = true};
    if (profile->zones.count > ZONES_SHOWN_WHOLE && profile->zones.count > top &&
        !profile->imported) {
        layout.other_percent = 1;
        layout.most_rows = top > MOST_ZONES_SHOWN ? top : MOST_ZONES_SHOWN;
    }
    putc('\n', out);
    zone_table_print(out, &profile->zones, &layout);
    return true;
}

static bool print_imported_regions(FILE *out, const struct profile *profile, size_t top)
{
    size_t shown = profile->region_count < top ? profile->region_count : top;
    for (size_t i = 0; i < shown; i++) {
        const struct region_row *region = &profile->regions[i];
        print_line(out, "\nBEGIN REGION %s", region->name);
        zone_table_print(out, &region->zones,
                         &(struct zone_layout){.with_slowest = true, .without_total = true});
        print_line(out, "\nEND REGION %s", region->name);
    }
    print_left_out(out, profile->region_count - shown);
    return shown;
}

/* Returns whether there was anything. Zones keep TinyProfiler's layout, which scripts parse. */
static bool print_section(FILE *out, const struct profile *profile,
                          const struct profile_table *type, size_t top)
{
    if (type == &regions_table && profile->imported)
        return print_imported_regions(out, profile, top);
    bool printed = type == &zones_table && print_zones(out, profile, top);
    struct data_table table = profile_list(profile, type, IN_TEXT, top);
    if (table.count)
        table_print(out, table);
    printed |= table.count > 0;
    table_clear(&table);
    return printed;
}

void profile_print(FILE *out, const struct profile *profile, const struct print_options *options)
{
    uint64_t asked = options->sections, wanted = asked ? asked : UINT64_MAX;
    if (wanted & 1)
        profile_print_summary(out, profile);
    if (wanted & 2)
        profile_print_findings(out, profile);
    uint64_t bit = 1 << FIRST_TABLE;
    for (const struct profile_table *const *type = profile_tables; *type; type++) {
        if (!(*type)->section)
            continue;
        if (wanted & bit && !print_section(out, profile, *type, options->top) && asked)
            print_line(out, "\n%s", (*type)->if_empty ? (*type)->if_empty : "None was recorded.");
        bit <<= 1;
    }
}
