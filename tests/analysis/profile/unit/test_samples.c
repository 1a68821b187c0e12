#include "simulate.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "output/export/export.h"

#include <stdlib.h>
#include <unistd.h>

/* Only their addresses are used. The bodies differ so that the linker keeps them apart. */
static volatile int sink;
#define FUNCTION(name)                                                                             \
    static void name(void)                                                                         \
    {                                                                                              \
        sink = __LINE__;                                                                           \
    }
FUNCTION(outer)
FUNCTION(middle)
FUNCTION(inner)

static struct sample_record *at(struct segment *rank, const struct sample_record *parent,
                                void (*function)(void), double running_s)
{
    return simulate_sample(rank, parent, simulate_code(rank, function), running_s);
}

static const struct function_row *function_named(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->samples.function_count; i++)
        if (strcmp(profile->samples.functions[i].name, name) == 0)
            return &profile->samples.functions[i];
    return NULL;
}

static void recursion_is_counted_once(void **state)
{
    (void)state;
    struct segment *a = simulate_rank(0, 2, 10), *b = simulate_rank(1, 2, 10);
    at(a, at(a, at(a, at(a, NULL, outer, 1), middle, 2), outer, 3), inner, 4);
    at(b, at(b, NULL, outer, 0), inner, 10);

    const struct profile *profile = simulate_merge();
    assert_near(function_named(profile, "outer")->total_s.max, 10);
    assert_near(function_named(profile, "outer")->self_s.avg, 2);
    assert_near(function_named(profile, "middle")->total_s.min, 0);
    assert_near(function_named(profile, "middle")->total_s.max, 9);
    assert_string_equal(profile->samples.functions->name, "inner");
    assert_int_equal(profile->samples.functions->self_s.max_rank, 1);
    assert_string_equal(simulate_export(profile, "folded"), "outer 1000000\n"
                                                            "outer;inner 10000000\n"
                                                            "outer;middle 2000000\n"
                                                            "outer;middle;outer 3000000\n"
                                                            "outer;middle;outer;inner 4000000\n");
}

static void mpi_and_libraries_count_on_the_calling_line(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 10);
    struct sample_record *root = at(rank, NULL, outer, 0);
    at(rank, root, middle, 5)->call = CALL_Allreduce;
    struct sample_record *line = at(rank, root, middle, 1);
    at(rank, line, (void (*)(void))fsync, 0)->blocked_ns = ticks_of(4);

    const struct profile *profile = simulate_merge();
    const struct line_row *hot = profile->samples.lines;
    assert_int_equal(profile->samples.line_count, 1);
    assert_string_equal(hot->place.function, "middle");
    assert_near(hot->time_s.max, 10);
    assert_near(hot->mpi_s, 5);
    assert_near(hot->blocked_s, 4);
    assert_near(function_named(profile, "middle")->self_s.max, 1);
    assert_near(function_named(profile, "MPI_Allreduce")->self_s.max, 5);
    assert_contains(simulate_export(profile, "text"), "fsync (blocked)");
}

static void idle_threads_do_not_swamp_the_shares(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 10);
    at(rank, NULL, outer, 10);
    struct sample_record *pool = at(rank, NULL, (void (*)(void))pause, 0);
    pool->flags = SAMPLE_OTHER_THREAD;
    pool->blocked_ns = ticks_of(100);
    struct sample_record *worker = at(rank, pool, middle, 1);
    at(rank, worker, (void (*)(void))fsync, 0)->blocked_ns = ticks_of(2);

    const struct profile *profile = simulate_merge();
    assert_near(profile->samples.time_s.max, 13);
    assert_near(profile->samples.idle_s, 100);
}

static void save_rank_with_everything(int32_t number)
{
    struct segment *rank = simulate_rank(number, 3, 10);
    struct mpi_record *calls = simulate_calls(rank, CALL_Send, 100000, 8, number ? 1 : 7);
    calls->site = simulate_code(rank, inner);
    calls->zone = simulate_zone(rank, "=a <b>,\"c\"\n", 1, 8, 8)->id;
    calls->region = simulate_region(rank, "inner", simulate_region(rank, "outer", 0, 9), 8);
    *SEGMENT_ADD(rank, activity) =
        (struct activity_record){.current.call = CALL_Wait, .entered = 2000};
    *SEGMENT_ADD(rank, peer) = (struct peer_record){.rank = 2, .messages = 1, .bytes = 8};
    *SEGMENT_ADD(rank, memory) = (struct memory_record){ticks_of(5), 1000};
    *SEGMENT_ADD(rank, sampling) = (struct sampling_record){.samples = 9, .cpu_ns = 1000};
    simulate_writes(rank, "/plt001/\xff", 10000, 8, 2);
    at(rank, at(rank, at(rank, NULL, outer, 1), middle, 2), inner, 3)->call = CALL_Send;
}

static void write_in_every_format(const struct profile *profile)
{
    for (size_t i = 0; export_format_names[i]; i++) {
        uint32_t needs = export_formats[i].needs;
        if (needs & NEEDS_RANKS || (needs & NEEDS_SAMPLES && !profile->samples.tree_count))
            continue;
        const char *text = simulate_export(profile, export_format_names[i]);
        if (export_formats[i].write == export_json) {
            json_error_t problem;
            json_t *json = json_loads(text, JSON_DECODE_INT_AS_REAL, &problem);
            if (!json)
                fail_msg("%s in %s", problem.text, text);
            json_decref(json);
        }
    }
}

/* Whatever is wrong with a file, it is refused by name or shown in every format. */
static void damaged_profiles_do_no_harm(void **state)
{
    (void)state;
    for (int32_t rank = 0; rank < 3; rank++)
        save_rank_with_everything(rank);
    const char *path = simulate_save();
    struct error err;
    size_t size;
    char *sound = file_read(path, SIZE_MAX / 2, &size, &err), *bytes = xcalloc(size, 1);
    struct symbols *symbols = symbols_open(NULL);
    uint64_t seed = 1;
    long rounds = strtol(getenv("ROUNDS") ?: "500", NULL, 10), merged = 0;
    for (long round = 0; round < rounds; round++) {
        memcpy(bytes, sound, size);
        for (long n = 0; round && n <= round % 8; n++)
            random_damage(&seed, bytes, size);
        FILE *file = fopen(path, "w");
        fwrite(bytes, 1, round % 20 == 19 ? random_below(&seed, size) : size, file);
        fclose(file);

        struct run_list list = {0};
        struct merge_options options = {.symbols = symbols, .line_costs = true};
        struct profile *profile =
            run_list_add(&list, path, &err) < 0 ? NULL : profile_merge(list.runs, &options, &err);
        if (profile && profile->ranks < 1000) /* listing millions of missing ranks takes long */
            write_in_every_format(profile);
        if (!profile)
            assert_contains(err.text, path);
        merged += profile != NULL;
        profile_destroy(profile);
        run_list_clear(&list);
    }
    assert_in_range(merged, rounds / 10, rounds - 1);
    symbols_close(symbols);
    free(sound);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(recursion_is_counted_once),
        simulated_test(mpi_and_libraries_count_on_the_calling_line),
        simulated_test(idle_threads_do_not_swamp_the_shares),
        simulated_test(damaged_profiles_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
