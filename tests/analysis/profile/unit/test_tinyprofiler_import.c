#include "simulate.h"

#include "analysis/profile/tinyprofiler_import.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "output/tinyprofiler/print.h"

#include <stdlib.h>

static char *sample(const char *name)
{
    struct error err;
    char *path = xasprintf("tests/data/tinyprofiler/%s.txt", name);
    char *text = file_read_text(path, 1 << 20, &err);
    if (!text)
        fail_msg("%s", err.text);
    free(path);
    return text;
}

/* Frees TEXT. */
static struct profile *parse(char *text)
{
    struct error err;
    struct profile *profile = tiny_parse(text, "log", &err);
    if (!profile)
        fail_msg("%s", err.text);
    free(text);
    return profile;
}

/* The table without its last column, which AMReX takes from times that it has not yet rounded. */
static char *without_percentages(const char *text, const char *end)
{
    char *copy = xstrndup(text, end - text);
    for (char *percent = copy; (percent = strstr(percent, "%\n")); percent++)
        memset(percent - 6, ' ', 6);
    return copy;
}

static void the_tables_are_printed_as_amrex_prints_them(void **state)
{
    (void)state;
    char *text = sample("omp2"), *printed;
    struct profile *profile = parse(xstrdup(text));
    size_t size;
    FILE *out = open_memstream(&printed, &size);
    zone_table_print(out, &profile->zones, &(struct zone_layout){0});
    fclose(out);

    char *ours = without_percentages(printed, printed + size);
    char *theirs =
        without_percentages(strstr(text, "TinyProfiler total"), strstr(text, "\n\n\nBEGIN"));
    assert_string_equal(ours, theirs);
    free(ours), free(theirs), free(printed), free(text);
    profile_destroy(profile);
}

static void small_zones_fold_into_other(void **state)
{
    (void)state;
    struct profile *profile = parse(sample("omp2"));
    char *printed;
    size_t size;
    FILE *out = open_memstream(&printed, &size);
    zone_table_print(out, &profile->zones, &(struct zone_layout){.other_percent = 1});
    fclose(out);
    assert_contains(printed, "\nOther                          8 ");
    assert_contains(printed, "FabArray::sum()");
    assert_null(strstr(printed, "DistributionMapping"));
    free(printed);
    profile_destroy(profile);
}

static void assert_is_mpi2(struct profile *profile)
{
    assert_int_equal(profile->ranks, 2);
    assert_int_equal(profile->zones.count, 14);
    assert_string_equal(profile->zones.rows[0].name, "demo::advance()");
    assert_int_equal(profile->zones.rows[0].calls, 10);
    assert_string_equal(profile->zones.rows[8].name, "reduce<Sum, Real>");
    assert_near(profile->zones.rows[8].inclusive_s.max * 1e6, 498.6);
    assert_string_equal(profile->zones.rows[13].name, "Other");
    assert_int_equal(profile->region_count, 2);
    assert_string_equal(profile->regions[0].name, "Diagnostics and IO");
    assert_near(profile->regions[1].wall_s.avg, 0.01995);
    assert_int_equal(profile->regions[1].zones.count, 8);
    profile_destroy(profile);
}

static char *with_each_line(const char *before, const char *after)
{
    char *text = sample("mpi2"), *result;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    for (char *cursor = text, *line; (line = strsep(&cursor, "\n"));)
        fprintf(out, "%s%s%s", before, line, after);
    fclose(out);
    free(text);
    return result;
}

static void logs_are_read_as_launchers_leave_them(void **state)
{
    (void)state;
    assert_is_mpi2(parse(sample("mpi2")));
    assert_is_mpi2(parse(with_each_line("", " \r\n\r\n")));
    assert_is_mpi2(parse(with_each_line(" 0: ", "\n 1: step done\n")));
    assert_is_mpi2(parse(with_each_line("[1,0]<stdout>:", "\n")));

    char *first = sample("serial"), *second = sample("mpi2");
    assert_is_mpi2(parse(xasprintf("%s%s", first, second)));
    free(first);
    free(second);
}

static void faults_are_located(void **state)
{
    (void)state;
    struct error err;
    char *text = sample("mpi2");
    strstr(text, "0.003879")[3] = 'x';
    assert_null(tiny_parse(text, "log", &err));
    assert_contains(err.text, "log:19: expected a name");
    free(text);

    text = sample("mpi2");
    *strstr(text, "FabArray::setVal()") = '\0';
    assert_null(tiny_parse(text, "log", &err));
    assert_contains(err.text, "cut short");
    free(text);
}

static void damaged_text_does_no_harm(void **state)
{
    (void)state;
    char *sound = sample("mpi2");
    uint64_t seed = 1;
    for (long round = strtol(getenv("ROUNDS") ?: "1000", NULL, 10); round > 0; round--) {
        char *text = xstrdup(sound);
        random_damage(&seed, text, strlen(text));
        struct error err;
        struct profile *profile = tiny_parse(text, "log", &err);
        if (profile)
            assert_contains(simulate_export(profile, "text"), "Wall time");
        else
            assert_contains(err.text, "log:");
        profile_destroy(profile);
        free(text);
    }
    free(sound);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tables_are_printed_as_amrex_prints_them),
        cmocka_unit_test(small_zones_fold_into_other),
        cmocka_unit_test(logs_are_read_as_launchers_leave_them),
        cmocka_unit_test(faults_are_located),
        simulated_test(damaged_text_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
