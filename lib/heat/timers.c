#include "heat/timers.h"

#include "base/error.h"
#include "base/memory.h"
#include "heat/world.h"
#include "profile/zones.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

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
    zone_table_print(out, &table, &(struct zone_layout){.other_percent = other_percent});
    zone_table_clear(&table);
}

/* A file is added to, so that it keeps the tables of earlier runs. */
static int write_tables(const struct timers *timers, struct figures *all, struct error *err)
{
    FILE *out = *timers->path ? fopen(timers->path, "ae") : stdout;
    if (!out)
        return error_system(err, "writing %s", timers->path);
    fputc('\n', out);
    print_tables(out, all, timers->other_percent);
    if (out != stdout && fclose(out) != 0)
        return error_system(err, "writing %s", timers->path);
    return 0;
}

int timers_report(const struct timers *timers, double wall_s, struct error *err)
{
    struct figures own = {.wall_s = wall_s};
    rankwise_zones_visit(add_zone, &own);
    struct figures *all = world_rank() == 0 ? xcalloc(world_size(), sizeof *all) : NULL;
    MPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    int status = all ? write_tables(timers, all, err) : 0;
    free(all);
    return world_agree(status, err);
}
