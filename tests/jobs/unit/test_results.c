#include "../../support/unit.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/words.h"
#include "jobs/import/import.h"
#include "jobs/results/json_path.h"
#include "jobs/results/pattern.h"
#include "jobs/results/take.h"

#include <math.h>
#include <stdlib.h>

static struct error err;

static bool add_match(const char *value, size_t length, void *matches)
{
    words_add(matches, "%.*s", (int)length, value);
    return true;
}

/* The values with a | between, for the caller to free; NULL if the pattern is refused. */
static char *search(const char *source, const char *text, bool backwards)
{
    struct pattern *pattern = pattern_compile(source, &err);
    struct words matches = {0};
    if (!pattern)
        return NULL;
    /* With no NUL after it, so that reading past the end shows. */
    char *bytes = memcpy(xcalloc(strlen(text) + !*text, 1), text, strlen(text));
    pattern_search(pattern, bytes, strlen(text), backwards, add_match, &matches);
    char *joined = words_join(&matches, "|");
    free(bytes);
    words_clear(&matches);
    pattern_destroy(pattern);
    return joined;
}

/* But for the carriage returns, each is what Python's re.finditer gives in MULTILINE mode. */
static void patterns_match_as_in_python(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"x = (\\S+)", "x = 1 x = 2\nax = 3", "1|2|3"},
        {"^x=(\\d+)$", "x=1\r\n x=2\nx=3 \nx=4", "1|4"},
        {"^(\\d+)%", "1%\r50%\r100%\n", "1|50|100"},
        {"E = ([-+]?\\d+(\\.\\d+)?([eE][-+]?\\d+)?)", "E = -1.5e-3, E = 7", "-1.5e-3|7"},
        {"(?:lift|drag): ([\\d.eE+-]+)", "lift: 1e+3 drag: .5", "1e+3|.5"},
        {"(?i)TIME\\s*(?P<t>\\d{2})", "time 123", "12"},
        {"\\bt=([^,\\]]+)", "[dt=1, t=2]", "2"},
        {"a\\[([]^[-]+)b", "a[]^[-b", "]^[-"},
        {"([\\^])", "a^b", "^"},
        {"colou?r (\\w+)", "color a_1 colour b", "a_1|b"},
        {"{x} (\\d)", "{x} 1", "1"},
        {"head\\n-+\\n\\s*(\\d+)", "head\n--\n 5\nhead\n\n6\n", "5"},
        {"a(\\d)|b", "a1 b", "1"},
        {"(x*)", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *found = search(cases[i][0], cases[i][1], false);
        assert_string_equal(found ? found : err.text, cases[i][2]);
        free(found);
    }
    char *last = search("(\\d)", "1 2\n\n3 4\n", true);
    assert_string_equal(last, "4|2");
    free(last);
}

static void numbers_are_read_as_programs_print_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value; /* NaN if it is refused */
    } cases[] = {{"1.5", 1.5},   {"-1.5D+03", -1500}, {"2.5-103", 2.5e-103},    {"3.", 3},
                 {"0.25.", .25}, {"7,", 7},           {"-Infinity", -INFINITY}, {"1,5", NAN},
                 {"12s", NAN},   {"3d", NAN},         {"2024-101", NAN},        {"", NAN},
                 {"****", NAN},  {"1.2.3", NAN}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double value;
        bool read = result_parse_number(cases[i].text, &value);
        if (read ? value != cases[i].value : !isnan(cases[i].value))
            fail_msg("%s", cases[i].text);
    }
}

static const char DOCUMENT[] =
    "\xef\xbb\xbf{\"a\": [{\"n\": \"x y\", \"v\": 1}, {\"n\": 2, \"v\": [3, 4]}], "
    "\"b.c\": 5, \"NaN\\\"\": NaN, \"big\": 100000000000000000000}";

static void paths_lead_to_their_values(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        double value; /* 0 if there is none */
    } cases[] = {{"a[0].v", 1},      {"$.a[-1].v[1]", 4}, {".a.1.v.0", 3}, {"a[n=x y].v", 1},
                 {"a[n=2].v[0]", 3}, {"[\"b.c\"]", 5},    {"big", 1e20},   {"a[2]", 0},
                 {"a[-3]", 0},       {"b.c", 0},          {"a[n=z]", 0},   {"big.x", 0}};
    json_t *root = json_parse_leniently(DOCUMENT, strlen(DOCUMENT), &err);
    assert_string_equal(json_string_value(json_object_get(root, "NaN\"")), "NaN");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (json_number_value(json_path_follow(root, cases[i].path, &err)) != cases[i].value)
            fail_msg("%s", cases[i].path);
    json_decref(root);
}

static char *damaged(uint64_t *seed, const char *whole)
{
    char *text = xstrdup(whole);
    random_damage(seed, text, strlen(text));
    char *exact = xstrdup(text);
    free(text);
    return exact;
}

static void damaged_patterns_and_paths_are_used_or_refused(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        char *pattern = damaged(&seed, "^a+ ?(?:b|c){1,2}\\n([^\\d\\]x-z[:upper:]]*)\\b\\.$");
        char *path = damaged(&seed, "$.a[n=2][\"v\"][-1]"), *document = damaged(&seed, DOCUMENT);
        free(search(pattern, "aa bc\r\nq.\n\na", round % 2));
        json_t *root = json_parse_leniently(document, strlen(document), &err);
        if (root && json_path_follow(root, path, &err) && *path)
            assert_int_equal(json_path_check(path, &err), 0);
        json_decref(root);
        free(document);
        free(path);
        free(pattern);
    }
}

static void damaged_scripts_are_imported_or_refused(void **state)
{
    (void)state;
    static const char *const scripts[] = {
        "#!/bin/sh\n#SBATCH -N2 -J 'a b' --array=1-3:2,7%2 -w n[1-2] # c\nmodule load a\nexport "
        "A=b\n"
        "cat <<-E >f\n\tx\n\tE\nsrun -n 2 -c $SLURM_CPUS_PER_TASK ./a \"$A\" <in 2>&1\ncd d\n"
        "mpirun -np 2 --mca a b ./b \\\n c\ncase $A in a) x;; esac\n",
        "f() { a; }\nX=$(b `c` ')') ~/d\nfor i in 1; do srun a & done |\n tee ${X:-y}\ntime srun "
        "a"};
    uint64_t seed = 1;
    int imported = 0;
    FILE *out = fopen("/dev/null", "we");
    for (int round = 0; round < 3000; round++) {
        char *script = damaged(&seed, scripts[round % 2]);
        imported += import_text(out, script, "job.slurm", &err) == 0;
        free(script);
    }
    fclose(out);
    assert_true(imported > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_as_in_python),
        cmocka_unit_test(numbers_are_read_as_programs_print_them),
        cmocka_unit_test(paths_lead_to_their_values),
        cmocka_unit_test(damaged_patterns_and_paths_are_used_or_refused),
        cmocka_unit_test(damaged_scripts_are_imported_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
