/* view.h: reading one rank's records, whether it is running or was saved. Signal-safe.
 * The records may be damaged, so follow ids and text only through these calls, which check them. */
#ifndef RANKWISE_RUNDIR_RECORDS_VIEW_H
#define RANKWISE_RUNDIR_RECORDS_VIEW_H

#include "rundir/records/records.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct segment;

struct view_table {
    const void *records;
    uint32_t count, dropped;
};

struct view {
    struct rank_record rank;
    double seconds_per_tick;
    struct view_table tables[TABLE_COUNT];
};

/* View a segment as of now. The records are borrowed, and go on changing if the rank runs.
 * One that the program has written over has RANK_DAMAGED, and none of what the runtime recorded. */
void view_segment(struct view *view, const struct segment *segment);

/* Derive what `rank` implies, after filling in a view by other means. */
void view_settle(struct view *view);

#define VIEW_COUNT(view, name) ((view)->tables[TABLE_##name].count)
#define VIEW_RECORDS(view, name)                                                                   \
    ((const struct name##_record *)(view)->tables[TABLE_##name].records)
/* The record with that id, or NULL. */
#define VIEW_GET(view, name, id) ((const struct name##_record *)view_record(view, TABLE_##name, id))
#define VIEW_ID(view, name, record) ((uint32_t)((record)-VIEW_RECORDS(view, name)) + 1)
#define VIEW_EACH(view, name, item)                                                                \
    for (const struct name##_record *item = VIEW_RECORDS(view, name);                              \
         item && item < VIEW_RECORDS(view, name) + VIEW_COUNT(view, name); item++)

static inline const void *view_record(const struct view *view, enum table table, uint32_t id)
{
    if (id == 0 || id > view->tables[table].count)
        return NULL;
    return (const char *)view->tables[table].records +
           (size_t)(id - 1) * table_shapes[table].record_size;
}

static inline const char *view_text(const struct view *view, uint32_t text)
{
    return text < VIEW_COUNT(view, text) ? (const char *)VIEW_RECORDS(view, text) + text : "";
}

/* The same for the python_text table. Text that does not end within it is "". */
static inline const char *view_python_text(const struct view *view, uint32_t offset)
{
    uint32_t size = VIEW_COUNT(view, python_text);
    const char *text = offset < size ? &VIEW_RECORDS(view, python_text)[offset].byte : NULL;
    return text && memchr(text, '\0', size - offset) ? text : "";
}

static inline double view_seconds(const struct view *view, uint64_t ticks)
{
    return (double)ticks * view->seconds_per_tick;
}

/* From the moment TICKS to the rank's end, or to the save. Never negative. */
double view_seconds_since(const struct view *view, uint64_t ticks);
double view_wall_seconds(const struct view *view);
/* The moment TICKS by the node's calendar clock, for ordering events across ranks. */
int64_t view_unix_ns(const struct view *view, uint64_t ticks);

/* It exited by itself, and through MPI_Finalize if it began MPI. */
bool view_is_complete(const struct view *view);

struct zone_time {
    double inclusive_s, exclusive_s;
};
struct zone_time view_zone_time(const struct view *view, const struct zone_record *zone);

/* THREAD's open zones, outermost first: pass NULL for the first. NULL after the last. */
const struct zone_record *view_next_open_zone(const struct view *view, uint32_t thread,
                                              const struct zone_record *outer);

#endif
