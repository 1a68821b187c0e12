#include "runtime/mpi/types.h"

#include "rundir/records/mpi_types.h"
#include "runtime/mpi/handles.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PREDEFINED = 128, DEEPEST = 16, MOST_ARGUMENTS = 1 << 16 };

static bool is_predefined(mpi_handle type)
{
    if (abi.kind == ABI_MPICH)
        return type >> 16 == 0x4c00 || type - 0x8c000000 <= 4;
    if (abi.kind == ABI_STANDARD)
        return type > 0x200 && type < 0x300;
    /* Open MPI's are globals, and so are its other predefined handles. */
    static const char *const others[] = {"comm_", "op_", "group_", "err", "info", "win", "null"};
    Dl_info info;
    if (!dladdr((void *)type, &info) || info.dli_saddr != (void *)type ||
        strncmp(info.dli_sname, "ompi_mpi_", strlen("ompi_mpi_")) != 0)
        return false;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strstr(info.dli_sname, others[i]))
            return false;
    return true;
}

static void add_run(struct datatype_record *map, struct type_run run, uint64_t times)
{
    struct type_run *last = map->run_count ? &map->runs[map->run_count - 1] : NULL;
    bool joins = last && type_runs_match(*last, run);
    uint64_t count = times > UINT32_MAX ? times : run.count * times + (joins ? last->count : 0);
    if (map->is_cut || count > UINT32_MAX || (!joins && map->run_count == TYPE_RUNS)) {
        map->is_cut = true;
        return;
    }
    if (!joins)
        *(last = &map->runs[map->run_count++]) = run;
    last->count = (uint32_t)count;
}

static void add_runs(struct datatype_record *map, const struct datatype_record *part,
                     uint64_t times)
{
    if (part->run_count == 1 && !part->is_cut && times)
        add_run(map, part->runs[0], times);
    else if (part->run_count || part->is_cut)
        for (; times && !map->is_cut; times--) {
            for (int i = 0; i < part->run_count; i++)
                add_run(map, part->runs[i], 1);
            map->is_cut |= part->is_cut;
        }
}

/* COUNT of PART, one after the other from OFFSET. Only a basic type's are followed past the first.
 */
static void add_blocks(struct datatype_record *map, const struct datatype_record *part,
                       bool is_basic, int64_t offset, int count)
{
    for (int i = 0; count > 0 && i < part->block_count && map->block_count < TYPE_BLOCKS; i++) {
        struct type_block *block = &map->blocks[map->block_count++];
        *block = part->blocks[i];
        block->offset += offset;
        block->run.count *= is_basic ? count : 1;
    }
}

static void map_basic(struct datatype_record *map, mpi_handle type)
{
    char name[ABI_OBJECT_NAME] = "";
    int length;
    int64_t size = 0;
    host.Type_get_name(type, name, &length);
    host.Type_size_x(type, &size);
    if (size <= 0)
        return;
    uint8_t id = basic_type_named(name);
    const struct basic_type *basic = basic_type(id);
    size -= basic->then_int ? (int64_t)sizeof(int) : 0;
    struct type_run run = {
        .basic = id, .size = (uint8_t)(size / basic->parts), .count = basic->parts};
    add_run(map, run, 1);
    if (basic->then_int)
        add_run(map, (struct type_run){basic_type_named("MPI_INT"), sizeof(int), 0, 1}, 1);
    else
        map->blocks[map->block_count++].run = run;
}

struct envelope {
    int integers, addresses, types, combiner;
};

/* False for a type that was made with large counts, on which the plain call raises an error. */
static bool read_envelope(mpi_handle type, struct envelope *envelope)
{
    static int (*large)(mpi_handle, int64_t *, int64_t *, int64_t *, int64_t *, int *);
    static bool looked;
    if (!looked)
        large = host_symbol("PMPI_Type_get_envelope_c");
    looked = true;
    int64_t other, large_counts = 0;
    if (large)
        large(type, &other, &other, &large_counts, &other, &envelope->combiner);
    return !large_counts &&
           host.Type_get_envelope(type, &envelope->integers, &envelope->addresses, &envelope->types,
                                  &envelope->combiner) == ABI_SUCCESS;
}

static int64_t size_of(mpi_handle type)
{
    int64_t size = 0;
    host.Type_size_x(type, &size);
    return size;
}

/* Fill in the zeroed MAP. Returns whether TYPE is predefined, and so is not to be freed. */
static bool map_type(struct datatype_record *map, mpi_handle type, int depth)
{
    struct envelope e;
    bool is_read = read_envelope(type, &e);
    if (is_read && !e.types) {
        map_basic(map, type);
        return true;
    }
    int64_t *addresses = NULL;
    if (is_read && depth < DEEPEST && e.integers <= MOST_ARGUMENTS && e.addresses <= MOST_ARGUMENTS)
        addresses = calloc((size_t)e.addresses + e.types + e.integers, sizeof *addresses);
    if (!addresses) {
        map->is_cut = true;
        return false;
    }
    struct mpi_handles *types = (struct mpi_handles *)(addresses + e.addresses);
    int *integers = (int *)(addresses + e.addresses + e.types);
    host.Type_get_contents(type, e.integers, e.addresses, e.types, integers, addresses, types);
    for (int i = 0; i < e.types; i++) {
        struct datatype_record part = {0};
        mpi_handle old = abi_handle_at(types, i);
        bool is_basic = map_type(&part, old, depth + 1);
        int64_t size = size_of(old);
        if (e.combiner == abi.combiner_struct) {
            add_runs(map, &part, integers[1 + i]);
            add_blocks(map, &part, is_basic, addresses[i], integers[1 + i]);
        } else if (size > 0) {
            add_runs(map, &part, size_of(type) / size);
        }
        if (e.combiner == abi.combiner_contiguous || !e.integers)
            add_blocks(map, &part, is_basic, 0, e.integers ? integers[0] : 1);
        for (int n = 0; e.combiner == abi.combiner_hvector && n < integers[0] && n < TYPE_BLOCKS;
             n++)
            add_blocks(map, &part, is_basic, n * addresses[0], integers[1]);
        if (!is_basic)
            host.Type_free(abi_handles(&old));
    }
    free(addresses);
    return false;
}

static uint32_t record_of(mpi_handle type)
{
    static struct record_index index = {TABLE_datatype, NULL};
    struct datatype_record map = {0};
    map_type(&map, type, 0);
    if (map.run_count == 1 && !map.is_cut)
        map.runs[0].count = 1; /* so that types of all lengths share it */
    struct datatype_record *record = misuse_record_for(&index, &map, sizeof map);
    return record ? SEGMENT_ID(recorder_segment, datatype, record) : 0;
}

static struct known_type describe(mpi_handle type, bool predefined)
{
    int64_t size = size_of(type), lower;
    struct known_type known = {.size = size > 0 ? size : 0};
    host.Type_get_extent_x(type, &lower, &known.extent);
    host.Type_get_true_extent_x(type, &known.true_lower, &known.true_extent);
    struct datatype_record map = {0};
    if (predefined)
        map_basic(&map, type);
    if (map.run_count && basic_type(map.runs[0].basic)->class == CLASS_REAL) {
        known.real_size = map.runs[0].size;
        known.reals = (uint8_t)map.runs[0].count;
    }
    known.datatype = checks.strict ? record_of(type) : 0;
    return known;
}

/* Each new era empties the threads' caches, and this makes refilling them quick. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_type predefined[MOST_PREDEFINED];
static uint32_t predefined_count;

static bool learn(struct known_type *known, mpi_handle argument, bool is_valid)
{
    mpi_handle type = abi_handle(argument);
    uint32_t era = __atomic_load_n(&mpi_state.setting.era, __ATOMIC_ACQUIRE), at = 0;
    uint32_t count = __atomic_load_n(&predefined_count, __ATOMIC_ACQUIRE);
    while (at < count && predefined[at].handle != type)
        at++;
    const struct origin_record *origin = at == count ? handles_origin(HANDLE_TYPE, type) : NULL;
    if (at < count) {
        *known = predefined[at];
    } else if (!origin && is_predefined(type)) {
        *known = describe(type, true);
        known->handle = type;
        pthread_mutex_lock(&lock);
        if (predefined_count < MOST_PREDEFINED) {
            predefined[predefined_count] = *known;
            __atomic_fetch_add(&predefined_count, 1, __ATOMIC_RELEASE);
        }
        pthread_mutex_unlock(&lock);
    } else if (origin || is_valid) {
        *known = describe(type, false);
        known->made_at = origin ? origin->site : 0;
    } else {
        return false;
    }
    known->handle = argument;
    known->era = era;
    return true;
}

void types_learn(struct known_type *known, mpi_handle type)
{
    learn(known, type, true);
}

bool types_learn_if_valid(struct known_type *known, mpi_handle type)
{
    return learn(known, type, false);
}

struct span types_span(const struct known_type *type, int64_t count)
{
    if (!type || count <= 0 || !type->size)
        return (struct span){0};
    int64_t reach = (int64_t)((uint64_t)(count - 1) * type->extent);
    struct span span = {.offset = type->true_lower + (reach < 0 ? reach : 0),
                        .length = type->true_extent + (reach < 0 ? -reach : reach),
                        .bytes = count * type->size,
                        .datatype = type->datatype,
                        .type_site = type->made_at};
    span.has_gaps = span.length != span.bytes;
    return span;
}
