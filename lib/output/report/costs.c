/* The tables of where the time went, and the flame graph. */
#include "output/report/sections.h"

#include "analysis/tables/tables.h"
#include "common/memory.h"
#include "output/export/flame.h"
#include "output/report/html.h"

static bool is_for_html(const struct profile_table *type)
{
    for (const struct column *column = type->columns; column && column->source.type; column++)
        if (column_is_in(column, IN_HTML))
            return type->section;
    return false;
}

static void put_section(FILE *out, const struct profile *profile, const struct profile_table *type)
{
    struct data_table table = profile_list(profile, type, IN_HTML, HTML_MOST_ROWS);
    if (table.count) {
        html_section(out, type->section, table.title, table.lead);
        html_put_table(out, table, NULL);
        html_end_section(out);
    }
    table_clear(&table);
}

static void put_part(FILE *out, const struct profile *profile, const struct profile_table *type)
{
    struct data_table table = profile_list(profile, type, IN_HTML, HTML_MOST_ROWS);
    if (table.count) {
        fprintf(out, "<h3>%s</h3>", table.title);
        html_put_table(out, table, NULL);
    }
    table_clear(&table);
}

static void put_flame(FILE *out, const struct profile *profile)
{
    if (!profile->samples.tree_count)
        return;
    html_section(
        out, "flame", "Flame graph",
        "A function's width is its share of the time, and those that it calls lie below it.");
    flame_write_figure(out, &profile->samples, text_seconds, html_text);
    html_end_section(out);
}

static void put_mpi(FILE *out, const struct profile *profile)
{
    if (!profile->call_count)
        return;
    html_section(out, "mpi", "MPI", "Times are a rank's; calls and bytes are of all ranks.");
    put_part(out, profile, &sites_table);
    put_part(out, profile, &calls_table);
    put_part(out, profile, &regions_table);
    html_end_section(out);
}

static void put_waiting(FILE *out, const struct profile *profile)
{
    if (!profile->efficiency.method)
        return;
    html_section(out, "late", "Waiting", NULL);
    put_part(out, profile, &late_code_table);
    put_part(out, profile, &critical_path_table);
    put_part(out, profile, &waits_table);
    html_end_section(out);
}

/* The tables that have a place of their own on the page. Any other follows them. */
static const struct {
    const struct profile_table *type;
    void (*put)(FILE *out, const struct profile *profile); /* if it is more than the table */
    bool is_part;                                          /* of the section before it */
} layout[] = {{&over_time_table, section_over_time},
              {&late_code_table, put_waiting},
              {&critical_path_table, .is_part = true},
              {&waits_table, .is_part = true},
              {&ranks_table, section_ranks},
              {&zones_table},
              {&part_efficiency_table},
              {&lines_table},
              {&functions_table},
              {&tree_table, put_flame},
              {&calls_table, put_mpi},
              {&sites_table, .is_part = true},
              {&regions_table, .is_part = true},
              {&traffic_table, section_traffic},
              {&heap_table, section_heap}};

void sections_of_profile(FILE *out, const struct profile *profile)
{
    for (size_t i = 0; i < COUNT_OF(layout); i++)
        if (layout[i].put)
            layout[i].put(out, profile);
        else if (!layout[i].is_part)
            put_section(out, profile, layout[i].type);
    for (const struct profile_table *const *type = profile_tables; *type; type++) {
        bool is_placed = false;
        for (size_t i = 0; i < COUNT_OF(layout); i++)
            is_placed |= layout[i].type == *type;
        if (!is_placed && is_for_html(*type))
            put_section(out, profile, *type);
    }
    section_memory(out, profile);
}
