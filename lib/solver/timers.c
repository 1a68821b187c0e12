#include "solver/timers.h"

#include "common/memory.h"
#include "output/tinyprofiler/print.h"
#include "solver/world.h"

#include <err.h>
#include <mpi.h>
#include <stdlib.h>

enum { MOST_ZONES = 24 };

/* One rank's figures, with no pointers in them. */
struct figures {
    double wall_s;
    int count;
    struct {
        char name[32];
        struct rankwise_zone_totals totals;
    } zones[MOST_ZONES];
};

static void add_zone(const struct rankwise_zone_totals *zone, void *context)
{
    struct figures *figures = context;
    if (figures->count == MOST_ZONES)
        return;
    snprintf(figures->zones[figures->count].name, sizeof figures->zones->name, "%s", zone->name);
    figures->zones[figures->count++].totals = *zone;
}

static void print_tables(FILE *out, struct figures *all, double other_percent)
{
    struct zone_table table = {0};
    for (int rank = 0; rank < world_size(); rank++) {
        zone_table_add_rank(&table, rank, all[rank].wall_s);
        for (int i = 0; i < all[rank].count; i++) {
            all[rank].zones[i].totals.name = all[rank].zones[i].name;
            zone_table_add(&table, rank, &all[rank].zones[i].totals);
        }
    }
    zone_table_end(&table);
    fputc('\n', out);
    zone_table_print(out, &table, &(struct zone_layout){.other_percent = other_percent});
    zone_table_clear(&table);
}

/* A file is added to, so that it keeps the tables of earlier runs. If it cannot be written, the run
 * has succeeded all the same. */
static void write_tables(const struct timers *timers, struct figures *all)
{
    if (*timers->path) {
        FILE *out = fopen(timers->path, "ae");
        if (out)
            print_tables(out, all, timers->other_percent);
        if (out && fclose(out) == 0)
            return;
        warn("writing %s", timers->path);
    }
    print_tables(stdout, all, timers->other_percent);
}

void timers_report(const struct timers *timers, double wall_s)
{
    struct figures own = {.wall_s = wall_s};
    rankwise_zones_visit(add_zone, &own);
    struct figures *all = world_rank() == 0 ? xcalloc(world_size(), sizeof *all) : NULL;
    MPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (all)
        write_tables(timers, all);
    free(all);
}
