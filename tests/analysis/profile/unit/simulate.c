#include "simulate.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "output/export/export.h"
#include "rundir/records/stored.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

enum { START_TICKS = 1000 };

static struct {
    char *folder, *path, *text;
    struct segment **ranks;
    size_t rank_count;
    struct profile *profile;
} simulation;

bool is_near(double value, double expected)
{
    if (fabs(value - expected) <= 1e-6 * (1 + fabs(expected)))
        return true;
    print_error("%.9g is not %.9g\n", value, expected);
    return false;
}

int simulate_begin(void **state)
{
    (void)state;
    simulation.folder = xasprintf("%s/simulate-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    assert_non_null(mkdtemp(simulation.folder));
    simulation.path = xasprintf("%s/ranks.prof", simulation.folder);
    return 0;
}

int simulate_end(void **state)
{
    (void)state;
    struct error err;
    int status = file_remove_tree(simulation.folder, &err);
    profile_destroy(simulation.profile);
    free(simulation.ranks);
    free(simulation.folder);
    free(simulation.path);
    free(simulation.text);
    memset(&simulation, 0, sizeof simulation);
    return status;
}

struct segment *simulate_rank(int32_t rank, int32_t ranks, double wall_s)
{
    struct segment *segment = *APPEND(simulation.ranks, simulation.rank_count) =
        segment_create(NULL);
    assert_non_null(segment);
    segment->rank = (struct rank_record){
        .rank = rank,
        .ranks = ranks,
        .flags = RANK_RECORDED | RANK_WRAPS_MPI | RANK_MPI_STARTED | RANK_MPI_FINISHED,
        .state = RANK_EXITED,
        .command = segment_add_text(segment, "./app <input>"),
        .start_unix_ns = clock_ns(CLOCK_REALTIME),
        .start = {START_TICKS, 0},
        .end = {START_TICKS + ticks_of(wall_s), (int64_t)ticks_of(wall_s)},
        .user_ns = (int64_t)ticks_of(wall_s),
        .queued_ns = 1000,
        .peak_memory_bytes = 1 << 20,
        .host = "node0"};
    snprintf(segment->rank.cores, sizeof segment->rank.cores, "%d", rank);
    segment_add(segment, TABLE_thread, 2);
    return segment;
}

void simulate_host(struct segment *rank, const char *host, const char *cores)
{
    snprintf(rank->rank.host, sizeof rank->rank.host, "%s", host);
    if (cores)
        snprintf(rank->rank.cores, sizeof rank->rank.cores, "%s", cores);
}

struct zone_record *simulate_zone(struct segment *rank, const char *name, uint64_t calls,
                                  double inclusive_s, double exclusive_s)
{
    struct zone_record *zone = SEGMENT_ADD(rank, zone);
    *zone = (struct zone_record){.id = SEGMENT_ID(rank, zone, zone),
                                 .name = segment_add_text(rank, name),
                                 .thread = 1,
                                 .calls = calls,
                                 .inclusive = ticks_of(inclusive_s),
                                 .exclusive = ticks_of(exclusive_s)};
    return zone;
}

struct mpi_record *simulate_calls(struct segment *rank, enum mpi_call call, uint64_t calls,
                                  uint64_t bytes, double time_s)
{
    struct mpi_record *record = SEGMENT_ADD(rank, mpi);
    *record = (struct mpi_record){.call = call,
                                  .size_class = size_class(bytes),
                                  .thread = 1,
                                  .calls = calls,
                                  .ticks = ticks_of(time_s),
                                  .bytes_sent = calls * bytes};
    return record;
}

uint32_t simulate_region(struct segment *rank, const char *name, uint32_t parent, double time_s)
{
    struct region_record *region = SEGMENT_ADD(rank, region);
    *region = (struct region_record){name ? segment_add_text(rank, name) : 0, parent, 1,
                                     ticks_of(time_s), 0};
    return SEGMENT_ID(rank, region, region);
}

struct file_record *simulate_writes(struct segment *rank, const char *path, uint64_t calls,
                                    uint64_t bytes, double time_s)
{
    struct file_record *file = SEGMENT_ADD(rank, file);
    *file = (struct file_record){
        .path = segment_add_text(rank, path),
        .opens = 1,
        .written = {.calls = calls, .bytes = calls * bytes, .ticks = ticks_of(time_s)}};
    int size = 0;
    while (size + 1 < IO_SIZE_CLASSES && bytes >= profile_io_size_limit(size))
        size++;
    file->written.sizes[size] = calls;
    return file;
}

uint64_t simulate_code(struct segment *rank, void (*function)(void))
{
    Dl_info info;
    struct link_map *map;
    assert_true(dladdr1((void *)function, &info, (void **)&map, RTLD_DL_LINKMAP));
    char *path = realpath(*map->l_name ? map->l_name : "/proc/self/exe", NULL);
    struct module_record *module = SEGMENT_ADD(rank, module);
    module->path = segment_add_text(rank, path);
    free(path);
    return code_make(SEGMENT_ID(rank, module, module), (uintptr_t)function - map->l_addr);
}

struct sample_record *simulate_sample(struct segment *rank, const struct sample_record *parent,
                                      uint64_t code, double running_s)
{
    struct sample_record *sample = SEGMENT_ADD(rank, sample);
    *sample = (struct sample_record){.code = code,
                                     .parent = parent ? SEGMENT_ID(rank, sample, parent) : 0,
                                     .flags = parent ? parent->flags : 0,
                                     .running_ns = ticks_of(running_s)};
    return sample;
}

const char *simulate_save(void)
{
    int fd = open(simulation.path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(stored_write(fd, "simulated", simulation.ranks, simulation.rank_count), 0);
    close(fd);
    while (simulation.rank_count)
        segment_close(simulation.ranks[--simulation.rank_count]);
    return simulation.path;
}

struct profile *simulate_take(void)
{
    struct run_list list = {0};
    struct error err;
    assert_int_equal(run_list_add(&list, simulate_save(), &err), 0);
    struct profile *profile =
        profile_merge(list.runs, &(struct merge_options){.line_costs = true}, &err);
    run_list_clear(&list);
    assert_non_null(profile);
    return profile;
}

const struct profile *simulate_merge(void)
{
    profile_destroy(simulation.profile);
    return simulation.profile = simulate_take();
}

const char *simulate_export(const struct profile *profile, const char *format)
{
    size_t size, index = 0;
    while (strcmp(export_format_names[index], format) != 0)
        index++;
    free(simulation.text);
    FILE *out = open_memstream(&simulation.text, &size);
    struct error err;
    struct export_source source = {.profile = profile, .print.top = PRINT_DEFAULT_TOP};
    assert_int_equal(export_formats[index].write(out, &source, &err), 0);
    fclose(out);
    return simulation.text;
}
