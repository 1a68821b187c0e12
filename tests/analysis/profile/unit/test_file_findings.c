#include "simulate.h"

#include "common/memory.h"

#include <stdlib.h>

enum { RANKS = 4 };

typedef void use_files(struct segment *rank, int number, double time_s);

static const struct profile *run_with(use_files *use, double time_s)
{
    for (int i = 0; i < RANKS; i++)
        use(simulate_rank(i, RANKS, 10), i, time_s);
    return simulate_merge();
}

/* It is the only finding if it takes half of the run, and none if it takes little. */
static void assert_found(use_files *use, const char *kind, const char *words)
{
    const struct profile *profile = run_with(use, 5);
    assert_int_equal(profile->finding_count, 1);
    assert_string_equal(profile->findings->kind, kind);
    assert_contains(profile->findings->text, words);
    assert_near(profile->findings->stake_s, 5);
    assert_int_equal(run_with(use, 0.5)->finding_count, 0);
}

static struct file_record *write_strides(struct segment *rank, double time_s)
{
    struct file_record *file = simulate_writes(rank, "/matrix", 9000, 8192, time_s);
    file->writing = (struct io_pattern){.runs = 9000, .strides = 8998};
    return file;
}

static void strided(struct segment *rank, int number, double time_s)
{
    (void)number;
    write_strides(rank, time_s);
}

static void independent(struct segment *rank, int number, double time_s)
{
    (void)number;
    struct file_record *file = write_strides(rank, time_s / 2);
    file->independent_ticks = file->in_mpi_ticks = file->written.ticks;
    simulate_calls(rank, CALL_File_write_at, 1, 1 << 26, time_s);
}

static void collective(struct segment *rank, int number, double time_s)
{
    (void)number;
    write_strides(rank, time_s)->in_mpi_ticks = ticks_of(time_s);
    simulate_calls(rank, CALL_File_write_all, 1, 1 << 26, time_s);
}

static void small(struct segment *rank, int number, double time_s)
{
    (void)number;
    simulate_writes(rank, "/log", 9000, 1000, time_s)->writing.runs = 1;
}

static void read_part(struct segment *rank, uint64_t from, double time_s)
{
    struct file_record *file = simulate_writes(rank, "/mesh", 100, 1 << 20, time_s);
    file->read = file->written;
    file->written = (struct io_totals){0};
    file->reading.runs = 1;
    file->read_from = from;
    file->read_to = from + file->read.bytes;
}

static void read_all(struct segment *rank, int number, double time_s)
{
    (void)number;
    read_part(rank, 0, time_s);
}

static void read_own_part(struct segment *rank, int number, double time_s)
{
    read_part(rank, (uint64_t)number * (100 << 20), time_s);
}

static void write_own_files(struct segment *rank, int number, uint64_t bytes, double time_s)
{
    for (int step = 0; step < 100; step++) {
        char *path = xasprintf("/step%d/rank%d", step, number);
        simulate_writes(rank, path, 1, bytes, time_s / 100)->writing.runs = 1;
        free(path);
    }
}

static void small_files(struct segment *rank, int number, double time_s)
{
    write_own_files(rank, number, 9000, time_s);
}

static void large_files(struct segment *rank, int number, double time_s)
{
    write_own_files(rank, number, 1 << 26, time_s);
}

static void flushes(struct segment *rank, int number, double time_s)
{
    (void)number;
    struct file_record *file = simulate_writes(rank, "/log", 900, 1000, 0);
    file->syncs = 900;
    file->other_ticks = ticks_of(time_s);
}

static void lookups(struct segment *rank, int number, double time_s)
{
    (void)number;
    *SEGMENT_ADD(rank, file_names) =
        (struct file_names_record){.calls = 900, .ticks = ticks_of(time_s)};
}

static void each_fault_is_found(void **state)
{
    (void)state;
    assert_found(strided, "strided_writes", "36000 pieces of about 8.0 KiB");
    assert_found(independent, "independent_io", "MPI_File_write_all");
    assert_found(small, "small_writes", "setvbuf");
    assert_found(read_all, "all_read_one_file", "MPI_Bcast");
    assert_found(small_files, "file_per_rank", "/step*/rank* (400 files)");
    assert_found(flushes, "file_metadata", "3600 flushes");
    assert_found(lookups, "file_metadata", "3600 calls such as stat");
}

static void slow_but_sound_use_is_no_fault(void **state)
{
    (void)state;
    assert_int_equal(run_with(read_own_part, 5)->finding_count, 0);
    assert_int_equal(run_with(collective, 5)->finding_count, 0);
    assert_int_equal(run_with(large_files, 5)->finding_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(each_fault_is_found),
        simulated_test(slow_but_sound_use_is_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
