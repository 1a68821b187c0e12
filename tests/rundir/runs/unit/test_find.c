#include "../../../support/unit.h"

#include "common/error.h"
#include "common/file.h"
#include "rundir/folder/files.h"
#include "rundir/folder/run.h"
#include "rundir/runs/find.h"
#include "rundir/status/status.h"

#include <stdio.h>
#include <stdlib.h>

static char out[64];

static int make_out(void **state)
{
    (void)state;
    snprintf(out, sizeof out, "/tmp/rankwise-find.XXXXXX");
    unsetenv("RANKWISE_RUN");
    return mkdtemp(out) ? 0 : -1;
}

static int remove_out(void **state)
{
    (void)state;
    struct error err;
    return file_remove_tree(out, &err);
}

static struct run start(const char *name, struct run_origin origin)
{
    struct run run;
    assert_int_equal(run_choose(&run, out, name, &origin), 0);
    assert_int_equal(run_open(&run, NULL), 0);
    return run;
}

/* The programs of JOB's runs, each after a blank; or the error. */
static const char *programs_of(const char *job)
{
    static char text[sizeof(struct error)];
    struct found_runs runs = {0};
    struct error err;
    int length = 0;
    if (runs_find_job(&runs, out, job, &err) < 0)
        snprintf(text, sizeof text, "%s", err.text);
    for (size_t i = 0; i < runs.count; i++)
        length += snprintf(text + length, sizeof text - length, " %s", runs.items[i].program);
    runs_clear(&runs);
    return text;
}

static void a_name_shows_job_step_and_program(void **state)
{
    (void)state;
    struct run_origin origin = {0xabcdef0000000000, "12", "3", NULL, "../bin/pw.x"};
    assert_string_equal(start(NULL, origin).name, "job12-step3-pw_x-abcdef");
    assert_string_equal(programs_of("12"), " pw.x");
}

static void ranks_with_different_programs_arrive_at_one_run(void **state)
{
    (void)state;
    struct run ocean = start(NULL, (struct run_origin){.key = 7, .program = "ocean"});
    struct run ice = start(NULL, (struct run_origin){.key = 7, .program = "ice"});
    assert_string_equal(ice.folder, ocean.folder);
}

static void a_jobs_steps_come_in_order(void **state)
{
    (void)state;
    start(NULL, (struct run_origin){1, "12", "10", "9_3", "plot"});
    start(NULL, (struct run_origin){2, "13", "0", "9_4", "other"});
    start("named", (struct run_origin){3, "12", "2", "9_3", "solve"});
    start(NULL, (struct run_origin){4, "12", "0", "9_3", "mesh"});
    assert_string_equal(programs_of("12"), " mesh solve plot");
    assert_string_equal(programs_of("9_3"), " mesh solve plot");
    assert_string_equal(programs_of(NULL), " mesh solve plot");
    assert_string_equal(programs_of("9_4"), " other");
    assert_contains(programs_of("1"), "no run of job 1 there");
}

static void outside_slurm_a_run_is_a_job(void **state)
{
    (void)state;
    assert_contains(programs_of(NULL), "no run there");
    start(NULL, (struct run_origin){.program = "first"});
    start(NULL, (struct run_origin){.program = "second"});
    assert_string_equal(programs_of(NULL), " second");
}

static void a_run_of_an_earlier_release_is_known_by_its_name(void **state)
{
    (void)state;
    struct run run;
    struct error err;
    run_choose(&run, out, "job9-c07511f8369b", NULL);
    run_open(&run, NULL);
    record_write_file(run.folder, RUNFILE_EXIT_STATUS, "0\n", &err);
    start(NULL, (struct run_origin){.program = "later"});
    assert_string_equal(programs_of("9"), " ");
}

static void only_our_own_files_belong_to_an_attempt(void **state)
{
    (void)state;
    static const char *const ours[] = {"n1.prof",    "Backtrace.0",  "Backtrace.10.2",
                                       "12.gdb.log", "output.log.1", NULL};
    static const char *const theirs[] = {"000100.chk",     "1.dat",         "0001.stdout", ".prof",
                                         "output.log.old", "Backtrace.txt", "job.log",     NULL};
    for (const char *const *name = ours; *name; name++)
        assert_true(run_file_is(*name, RUN_FILE_OF_ATTEMPT));
    for (const char *const *name = theirs; *name; name++)
        assert_false(run_file_is(*name, RUN_FILE_OF_ATTEMPT));
}

static const char *yes_or_no(const struct run_file *file, enum run_file_trait trait)
{
    return file->traits & trait ? "yes" : "no";
}

static void the_manual_has_a_row_for_each_file(void **state)
{
    (void)state;
    struct error err;
    char *page = file_read("share/doc/reference/run-folder.md", 1 << 20, NULL, &err), row[256];
    assert_non_null(page);
    for (const struct run_file *file = run_files; file < run_files + run_file_count; file++) {
        snprintf(row, sizeof row, "\n| `%s` | %s | %s | %s | ", file->pattern, file->writer,
                 yes_or_no(file, RUN_FILE_OF_ATTEMPT), yes_or_no(file, RUN_FILE_PRIVATE));
        assert_contains(page, row);
    }
    free(page);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_out, remove_out)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(a_name_shows_job_step_and_program),
        IN_A_FOLDER(ranks_with_different_programs_arrive_at_one_run),
        IN_A_FOLDER(a_jobs_steps_come_in_order),
        IN_A_FOLDER(outside_slurm_a_run_is_a_job),
        IN_A_FOLDER(a_run_of_an_earlier_release_is_known_by_its_name),
        cmocka_unit_test(only_our_own_files_belong_to_an_attempt),
        cmocka_unit_test(the_manual_has_a_row_for_each_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
