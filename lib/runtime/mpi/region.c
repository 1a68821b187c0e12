/* MPI_Pcontrol: IPM's regions, (1, "name") and (-1, "name"), and mpiP's pause and resume, (0) and
 * (1). Both hold for the whole process.
 *
 * MPI_Pcontrol(1) leaves an old value in the name's register, which can look like a name. So a
 * region stays unnamed, and readers ignore it, until we see the code pass the name or close it by
 * name. */
#include "common/sigsafe/hash.h"
#include "runtime/core/symbol.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/region_name.h"
#include "runtime/trace/timeline.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { REGIONS = 1024, SLOTS = 2 * REGIONS, DEEPEST = 256 };

struct control {
    int level;
    const void *site;
    uintptr_t address; /* of the name */
    char name[REGION_NAME_SIZE];
};

/* What goes with a region_record. */
struct region {
    uint64_t key; /* a hash of its parent, name and site */
    const void *site;
    uint32_t text;
};

struct open_region {
    uint32_t id;
    uint32_t repeats; /* times it was entered again from inside itself */
    bool on_resuming, traced;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct region regions[REGIONS + 1]; /* by id */
static uint16_t slots[SLOTS];              /* ids, by key */
static struct open_region open[DEEPEST];
static int depth;

static struct region_record *record_of(uint32_t id)
{
    return SEGMENT_RECORDS(recorder_segment, region) + id - 1;
}

static bool is_named(uint32_t id, const char *name)
{
    return strcmp(recorder_text(regions[id].text), name) == 0;
}

/* 0 if there is no room. */
static uint32_t find_region(const struct control *control)
{
    uint64_t key =
        hash_text(hash_number((uintptr_t)control->site, mpi_state.setting.region), control->name);
    uint16_t *slot;
    for (uint64_t at = key; *(slot = &slots[at % SLOTS]); at++)
        if (regions[*slot].key == key)
            return *slot;
    struct region_record *record = SEGMENT_ADD(recorder_segment, region);
    if (!record)
        return 0;
    *slot = SEGMENT_ID(recorder_segment, region, record);
    regions[*slot] =
        (struct region){key, control->site, segment_add_text(recorder_segment, control->name)};
    record->parent = mpi_state.setting.region;
    if (region_name_is_passed(control->site, control->address))
        record->name = regions[*slot].text;
    return *slot;
}

static void trace(enum event_kind kind, const struct region_record *record, uint64_t ticks)
{
    struct recorder_thread *self = recorder_thread();
    if (self && self->timeline)
        timeline_region(self, kind, record, ticks);
}

static void enter(const struct control *control, bool on_resuming)
{
    const struct region *inner = &regions[mpi_state.setting.region];
    if (inner->site == control->site && is_named(mpi_state.setting.region, control->name)) {
        open[depth - 1].repeats++;
        return;
    }
    if (depth == DEEPEST) {
        table_overflowed(TABLE_region);
        return;
    }
    uint32_t id = find_region(control);
    if (!id)
        return;
    struct region_record *record = record_of(id);
    record->entries++;
    record->opened = clock_ticks();
    open[depth++] = (struct open_region){.id = id, .on_resuming = on_resuming};
    mpi_state.setting.region = id;
    if ((open[depth - 1].traced = record->name))
        trace(EVENT_REGION, record, record->opened);
}

static void leave_innermost(void)
{
    const struct open_region *left = &open[--depth];
    struct region_record *record = record_of(left->id);
    uint64_t opened = record->opened, now = clock_ticks();
    record->opened = 0;
    record->ticks += now - opened;
    mpi_state.setting.region = record->parent;
    if (record->name && !left->traced)
        trace(EVENT_REGION, record, opened);
    if (record->name)
        trace(EVENT_REGION_END, record, now);
}

/* A stale register can repeat the name of an open region. So take the innermost one whose name is
 * confirmed, or else the outermost. */
static int find_open(const char *name)
{
    int found = -1;
    for (int at = depth - 1; at >= 0 && (found < 0 || !record_of(open[found].id)->name); at--)
        if (is_named(open[at].id, name))
            found = at;
    return found;
}

/* Regions that were left open inside it end with it. */
static void leave(const char *name)
{
    int at = find_open(name);
    if (at < 0)
        return;
    while (depth > at + 1)
        leave_innermost();
    record_of(open[at].id)->name = regions[open[at].id].text;
    if (open[at].repeats)
        open[at].repeats--;
    else
        leave_innermost();
}

static void pause_counting(void)
{
    mpi_state.paused = true;
    call_new_era();
    if (depth && open[depth - 1].on_resuming && !record_of(open[depth - 1].id)->name)
        leave_innermost();
}

static void apply(const struct control *control)
{
    bool named = *control->name;
    /* Level 0 with a name is an event of IPM's, not a pause. */
    if (control->level == 0 && !(named && region_name_is_passed(control->site, control->address)))
        pause_counting();
    if (control->level == 1 && named)
        enter(control, mpi_state.paused);
    if (control->level == 1)
        mpi_state.paused = false;
    if (control->level == -1 && named)
        leave(control->name);
}

static void take_control(int level, uintptr_t name, size_t limit, const void *site)
{
    if (!recorder_start(START_FOR_API))
        return;
    int saved = errno;
    struct control control = {.level = level, .site = site, .address = name};
    if (!region_name_read(control.name, name, limit))
        *control.name = '\0';
    pthread_mutex_lock(&lock);
    apply(&control);
    pthread_mutex_unlock(&lock);
    errno = saved;
}

/* MPICH's Fortran binding calls MPI_Pcontrol, without the name. */
static RECORDER_TLS bool in_fortran;

SYMBOL(int, MPI_Pcontrol, int level, uintptr_t name)
{
    static struct entry entry = {.name = "MPI_Pcontrol"};
    if (!in_fortran)
        take_control(level, name, SIZE_MAX, __builtin_return_address(0));
    return ((int (*)(int, ...))entry_next(&entry))(level, name);
}

/* The name's length follows it, or else follows an error code. */
SYMBOL(void, mpi_pcontrol_, const int *level, uintptr_t name, uintptr_t third, uintptr_t fourth)
{
    static struct entry entry = {.name = "mpi_pcontrol_"};
    enum { LONGEST = 4096 };
    take_control(*level, name, third < LONGEST ? third : fourth, __builtin_return_address(0));
    in_fortran = true;
    ((__typeof__(our_mpi_pcontrol_) *)entry_next(&entry))(level, name, third, fourth);
    in_fortran = false;
}

SYMBOL(void, mpi_pcontrol_f08_, const int *level, uintptr_t error)
{
    static struct entry entry = {.name = "mpi_pcontrol_f08_"};
    take_control(*level, 0, 0, NULL);
    in_fortran = true;
    ((__typeof__(our_mpi_pcontrol_f08_) *)entry_next(&entry))(level, error);
    in_fortran = false;
}
