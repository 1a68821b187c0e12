#include "../../../support/unit.h"

#include "analysis/logs/backtraces.h"
#include "analysis/logs/gdb_log.h"
#include "analysis/logs/memcheck_log.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "output/stacks/stacks_print.h"
#include "output/verdict/crash_text.h"

#include <stdlib.h>

#define SAMPLES "tests/data/backtraces/"

static const char memcheck_log[] =
    "==7== Syscall param writev(vector[1]) points to uninitialised byte(s)\n"
    "==7==    at 0x4A1: writev (in /lib/libc.so.6)\n"
    "==7==    by 0x4A2: PMPI_Init (in /lib/libmpi.so.40)\n"
    "==7==    by 0x109: main (/my run/a.c:5)\n"
    "==7== \n"
    "==7== Thread 2:\n"
    "==7== Invalid read of size 8\n"
    "==7==    at 0x484: memmove (./memcheck/../shared/vg_replace_strmem.c:1398)\n"
    "==7==    by 0x10A: demo::fill(int, double*) (/my run/a.c:12)\n"
    "==7==  Address 0x4e is 0 bytes inside a block of size 80 free'd\n"
    "==7==    at 0x484: free (in /usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so)\n"
    "==7==    by 0x10B: main (/my run/a.c:9)\n"
    "==7==  Block was alloc'd at\n"
    "==7==    by 0x10C: main (/my run/a.c:7)\n"
    "==7== \n"
    "==7== Invalid write of size 8\n";

static const char gdb_log[] =
    "--- Stack, arguments and locals\n"
    "#0  0x00007f01 in ?? () from /lib/libc.so.6\n"
    "No symbol table info available.\n"
    "#1  <signal handler called>\n"
    "#2  0x000055d1 in F<void (int)>::operator() (n=n@entry=3, s=0x40 \"a, b=) at c\", "
    "box={lo = 1, hi=2}) at /my run/a.cpp:12\n"
    "        sum = 1.5\n"
    "#3  main () at /my run/a.cpp:20\n"
    "\n--- All threads\n"
    "#0  other () at b.c:1\n";

/* All that TEXT's traces print as, for the caller to free. */
static char *print_traces(const char *text, size_t size, const char *run_folder)
{
    char *copy = memcpy(xcalloc(size + 1, 1), text, size), *printed;
    struct symbols *symbols = symbols_open(run_folder);
    struct backtraces all = {.symbols = symbols};
    backtraces_parse(&all, copy, size, "Backtrace.4");
    backtraces_finish(&all);
    backtraces_word(&all);
    FILE *out = open_memstream(&printed, &size);
    size_t counted = 0;
    for (size_t i = 0; i < all.groups.count; i++) {
        const struct stack_group *group = all.groups.items[i];
        stack_group_print(out, group, STACK_BRIEF);
        frame_print_source(out, symbols, stack_where(&group->stack));
        counted += group->unnamed + rankset_size(&group->ranks);
    }
    assert_true(counted <= all.count);
    json_t *json = stack_groups_json(&all.groups);
    assert_int_equal(json_array_size(json), all.groups.count);
    json_decref(json);
    fclose(out);
    backtraces_clear(&all);
    symbols_close(symbols);
    free(copy);
    return printed;
}

static void assert_prints(const char *text, const char *expected)
{
    char *printed = print_traces(text, strlen(text), NULL);
    assert_string_equal(printed, expected);
    free(printed);
}

static void test_open_mpi_ranks_that_write_at_once_are_untangled(void **state)
{
    (void)state;
    assert_prints("step 3[n1:10] *** Process received signal ***\n"
                  "[n2:10] *** Process received signal ***\n"
                  "[n1:10] Signal: Aborted (6)\n"
                  "[n1:10] [ 0] ./none(+0x101)[0x550000000101]\n"
                  "[n1:10] [ 1] [n2:10] [ 0] ./none(+0x201)[0x560000000201]\n"
                  "[n2:10] [ 1] ./none(+0x111)[0x550000000111]\n"
                  "./none(+0x211)[0x560000000211]\n"
                  "[n1:10] *** End of error message ***\n",
                  "1 process of unknown rank: SIGABRT\n  #0   none+0x100\n  #1   none+0x110\n"
                  "1 process of unknown rank: crashed\n  #0   none+0x200\n  #1   none+0x210\n");
}

static void test_a_label_can_split_open_mpis_line(void **state)
{
    (void)state;
    assert_prints("[1,2]<stderr>:[n1:10] *** Process received signal ***\n"
                  "[1,3]<stderr>:[n1:11] *** Process received signal ***\n"
                  "[1,2]<stderr>:[n1:10] [1,3]<stderr>:[n1:11] [1,2]<stderr>:[ 0] "
                  "[1,2]<stderr>:./none(+0x21)[0x21]\n"
                  "[1,3]<stderr>:[ 0] ./none(+0x31)[0x31]\n",
                  "rank 2: crashed\n  #0   none+0x20\nrank 3: crashed\n  #0   none+0x30\n");
}

static void test_each_launchers_labels_give_the_rank(void **state)
{
    (void)state;
    assert_prints(
        " 2: Program received signal SIGFPE: Floating-point exception\n"
        " 2: Backtrace for this error:\n"
        "[1,3]<stderr>:Backtrace for this error:\n"
        "[4] Backtrace for this error:\n"
        "[job-n1-9@1,5]<stderr>: Backtrace for this error:\n"
        "[1,3]<stderr>:#0  0x5501 in f\n"
        " 2: #0  0x5601 in f\n"
        "[1,3]<stderr>:\tat /a.f90:3\n"
        " 2: \tat /a.f90:3\n"
        "[4] #0  0x5701 in f\n[4] \tat /a.f90:3\n"
        "[job-n1-9@1,5]<stderr>: #0  0x5801 in f\n[job-n1-9@1,5]<stderr>: \tat /a.f90:3\n",
        "ranks 2-5: SIGFPE\n  #0   f at /a.f90:3\n");
}

static void test_srun_names_the_ranks_of_traces_that_are_alike(void **state)
{
    (void)state;
    assert_prints("Backtrace for this error:\n#0  0x5501 in f\n"
                  "Backtrace for this error:\n#0  0x5501 in f\n"
                  "srun: error: n1: tasks 3,7: Segmentation fault (core dumped)\n"
                  "srun: error: n2: task 9: Terminated\n",
                  "ranks 3,7: crashed\n  #0   f\n");
}

static void test_repeated_frames_are_folded(void **state)
{
    (void)state;
    assert_prints("Rankwise backtrace 1\ncause: boom\nrank: 1\nnew key: 5\nzone: a\\nb\n"
                  "#0 /none+0x1\n#1 /none+0x2\n#2 /none+0x1\n#3 /none+0x2\n#4 /none+0x1\n"
                  "#5 /none+0x2\n#6 /none+0x1\n#7 /none+0x2\n#8 /none+0x3\n"
                  "repeat: last 1 frames, 90 more times\n#99 /none+0x4\nomitted: 10\n"
                  "#110 /none+0x5\ncut: yes\nend\n",
                  "rank 1: boom\n  open zones: a b\n  #0   none+0x1\n  #1   none+0x2\n"
                  "       ... the last 2 frames, 3 more times\n  #8   none+0x3\n"
                  "       ... the last frame, 90 more times\n  #99  none+0x4\n"
                  "       ... 10 frames that were not recorded\n  #110 none+0x5\n"
                  "       ... the rest of the stack is not known\n");
}

static void test_gdbs_frames_and_values(void **state)
{
    (void)state;
    static const char *const expected[][2] = {
        {"n", "3"}, {"s", "0x40 \"a, b=) at c\""}, {"box", "{lo = 1, hi=2}"}, {"sum", "1.5"}};
    struct symbols *symbols = symbols_open(NULL);
    struct gdb_report report;
    char *text = xstrdup(gdb_log);
    gdb_report_parse(&report, symbols, text);
    assert_int_equal(report.stack.count, 3);
    assert_string_equal(stack_where(&report.stack)->function, "F<void (int)>::operator()");
    assert_string_equal(stack_where(&report.stack)->file, "/my run/a.cpp");
    assert_int_equal(report.variable_count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(report.variables[i].name, expected[i][0]);
        assert_string_equal(report.variables[i].value, expected[i][1]);
        assert_int_equal(report.variables[i].is_argument, i < 3);
    }
    gdb_report_clear(&report);
    symbols_close(symbols);
    free(text);
}

static void test_memchecks_noise_is_passed_over(void **state)
{
    (void)state;
    struct symbols *symbols = symbols_open(NULL);
    struct memcheck_error error;
    char *text = xstrdup(memcheck_log);
    assert_true(memcheck_error_parse(&error, symbols, text));
    assert_string_equal(error.what, "Invalid read of size 8");
    assert_string_equal(stack_where(&error.stack)->function, "demo::fill");
    assert_string_equal(stack_where(&error.stack)->file, "/my run/a.c");
    assert_contains(error.detail, "free'd");
    assert_int_equal(error.origin.count, 2);
    assert_int_equal(stack_where(&error.origin)->line, 9);
    memcheck_error_clear(&error);
    symbols_close(symbols);
    free(text);
}

static char *damaged_copy(uint64_t *seed, const char *text, size_t *size)
{
    *size = strlen(text);
    char *copy = xstrdup(text);
    for (uint32_t n = 1 + random_below(seed, 6); n; n--)
        random_damage(seed, copy, *size);
    if (random_below(seed, 4) == 0)
        copy[ *size = random_below(seed, *size)] = '\0';
    return copy;
}

static int rounds(void)
{
    const char *wanted = getenv("FUZZ_ROUNDS");
    return wanted ? (int)strtol(wanted, NULL, 10) : 150;
}

static void test_damaged_traces_do_no_harm(void **state)
{
    (void)state;
    static const char *const names[] = {SAMPLES "run_v1/Backtrace.1",
                                        SAMPLES "amrex_abort_binutils/Backtrace.0.0",
                                        SAMPLES "amrex_abort_binutils/stderr.txt",
                                        SAMPLES "amrex_fpe_elfutils/Backtrace.0.0",
                                        SAMPLES "gfortran_bounds.txt",
                                        SAMPLES "gfortran_segv_nodebug.txt",
                                        SAMPLES "openmpi_segv_both_ranks.txt"};
    uint64_t seed = 2;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *sample = file_read(names[i], 1 << 20, NULL, &err);
        assert_non_null(sample);
        /* Opening this machine's C library each time would be most of the work. */
        for (char *path = sample; (path = strstr(path, "/x86_64-linux-gnu/"));)
            *++path = '_';
        for (int round = 0; round < rounds(); round++) {
            size_t size;
            char *text = damaged_copy(&seed, sample, &size);
            free(print_traces(text, size, NULL));
            free(text);
        }
        free(sample);
    }
}

static void test_damaged_tool_logs_do_no_harm(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct symbols *symbols = symbols_open(NULL);
    for (int round = 0; round < 10 * rounds(); round++) {
        size_t size;
        struct gdb_report report;
        struct memcheck_error error;
        char *gdb = damaged_copy(&seed, gdb_log, &size);
        char *memcheck = damaged_copy(&seed, memcheck_log, &size);
        gdb_report_parse(&report, symbols, gdb);
        for (size_t i = 0; i < report.variable_count; i++)
            assert_true(report.variables[i].frame < report.stack.count);
        if (memcheck_error_parse(&error, symbols, memcheck))
            assert_non_null(stack_where(&error.stack));
        gdb_report_clear(&report);
        memcheck_error_clear(&error);
        free(gdb);
        free(memcheck);
    }
    symbols_close(symbols);
}

static void test_a_damaged_store_does_no_harm(void **state)
{
    (void)state;
    char folder[] = "/tmp/rankwise-store.XXXXXX";
    struct error err;
    uint64_t seed = 4;
    char *path = xasprintf("%s/symbols.txt", mkdtemp(folder));
    char *store = file_read(SAMPLES "run_v1/symbols.txt", 1 << 20, NULL, &err);
    char *trace = file_read(SAMPLES "run_v1/Backtrace.1", 1 << 20, NULL, &err);
    for (int round = 0; round < rounds(); round++) {
        size_t size = strlen(store);
        char *text = round ? damaged_copy(&seed, store, &size) : xstrdup(store);
        FILE *file = fopen(path, "w");
        fwrite(text, 1, size, file);
        fclose(file);
        char *printed = print_traces(trace, strlen(trace), folder);
        assert_contains(printed, round ? "rank 1: SIGSEGV" : "8 |     ghost[width] = value;");
        free(printed);
        free(text);
    }
    file_remove_tree(folder, &err);
    free(trace);
    free(store);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_open_mpi_ranks_that_write_at_once_are_untangled),
        cmocka_unit_test(test_a_label_can_split_open_mpis_line),
        cmocka_unit_test(test_each_launchers_labels_give_the_rank),
        cmocka_unit_test(test_srun_names_the_ranks_of_traces_that_are_alike),
        cmocka_unit_test(test_repeated_frames_are_folded),
        cmocka_unit_test(test_gdbs_frames_and_values),
        cmocka_unit_test(test_memchecks_noise_is_passed_over),
        cmocka_unit_test(test_damaged_traces_do_no_harm),
        cmocka_unit_test(test_damaged_tool_logs_do_no_harm),
        cmocka_unit_test(test_a_damaged_store_does_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
