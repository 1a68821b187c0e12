#include "../../../support/unit.h"

#include "analysis/logs/last_words.h"
#include "analysis/logs/log_line.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

#define CASES "tests/analysis/logs/last_words.txt"

static int load_catalogue(void **state)
{
    struct error err;
    (void)state;
    unsetenv("RANKWISE_MESSAGES");
    setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
    /* As a user's file, all its patterns are compiled. */
    if (catalogue_add("share/messages.yaml", &err) == 0)
        return 0;
    print_error("%s\n", err.text);
    return -1;
}

static int forget_catalogue(void **state)
{
    (void)state;
    catalogue_forget();
    return 0;
}

static char *describe(const char *text, size_t size, int32_t rank)
{
    static const char *const certainties[] = {"none", "last", "likely", "fatal"};
    static const char *const kinds[] = {"",    "input", "numerical", "memory", "heap",
                                        "bug", "setup", "system",    "peer"};
    struct last_words words;
    char *description;
    size_t length;
    FILE *out = open_memstream(&description, &length);
    bool found = last_words_find(&words, text, size, rank, "/opt/app");
    fputs(certainties[words.certainty], out);
    if (words.kind)
        fprintf(out, " %s", kinds[words.kind]);
    if (words.rank >= 0)
        fprintf(out, " rank=%d", words.rank);
    if (words.raised_in)
        fprintf(out, " in=%s", words.raised_in);
    if (words.place.file)
        fprintf(out, " at=%s:%d", words.place.file, words.place.line);
    if (found)
        fprintf(out, " | %s", words.text);
    fclose(out);
    last_words_clear(&words);
    return description;
}

static void each_output_gives_its_last_words(void **state)
{
    struct error err;
    char *text = file_read(CASES, 1 << 20, NULL, &err), *start = text;
    size_t wrong = 0, count = 0;
    (void)state;
    assert_non_null(text);
    for (char *answer; (answer = strstr(start, "\n>>> ")); count++) {
        char *end = strchr(answer + 1, '\n');
        *end = '\0';
        while (text_starts_with(start, "<<< ") || *start == '\n')
            start = strchr(start, '\n') + 1;
        char *found = describe(start, answer + 1 - start, -1);
        if (strcmp(found, answer + strlen("\n>>> ")) != 0) {
            print_error("expected %s\n   found %s\n", answer + strlen("\n>>> "), found);
            wrong++;
        }
        free(found);
        start = end + 1;
    }
    free(text);
    assert_true(count > 50);
    assert_int_equal(wrong, 0);
}

static void expect(const char *text, size_t size, int32_t rank, const char *expected)
{
    char *found = describe(text, size, rank);
    assert_string_equal(found, expected);
    free(found);
}

static void another_ranks_words_are_passed_over(void **state)
{
    static const char log[] = "1: ERROR: the mesh has holes\n0: ERROR: rank 1 is gone\n";
    (void)state;
    expect(log, strlen(log), 1, "likely rank=1 | ERROR: the mesh has holes");
    expect(log, strlen(log), 2, "none");
}

static void a_terminals_codes_change_nothing(void **state)
{
    static const char log[] = "\xef\xbb\xbf"
                              "10%\r20%\r\033[1;31mERROR:\033[0m no\xc2\xa0mesh\0given\r\n";
    (void)state;
    expect(log, sizeof log - 1, -1, "likely | ERROR: no mesh given");
    expect("", 0, -1, "none");
}

static void an_error_that_the_program_outlived_is_not_its_last_words(void **state)
{
    char log[2000] = "ERROR: no restart file, so starting afresh\n";
    (void)state;
    for (int step = 1; step <= 50; step++)
        snprintf(log + strlen(log), sizeof log - strlen(log), "step %d\n", step);
    expect(log, strlen(log), -1, "last | step 50");
}

static void an_exceptions_text_is_explained(void **state)
{
    struct last_words words;
    (void)state;
    last_words_explain(&words, "std::bad_alloc");
    assert_int_equal(words.kind, MESSAGE_MEMORY);
    assert_string_equal(words.text, "std::bad_alloc");
    assert_non_null(words.advice);
    last_words_clear(&words);
    last_words_explain(&words, "free(): invalid pointer");
    assert_int_equal(words.kind, MESSAGE_HEAP);
    last_words_clear(&words);
}

static void labels_come_off(void **state)
{
    static const struct {
        const char *line;
        int32_t rank;
        const char *text;
    } cases[] = {{"  12: a", 12, "a"},
                 {"3:forrtl", 3, "forrtl"},
                 {"[1,2]<stderr>:a", 2, "a"},
                 {"[prterun-n1-77@1,5]<stdout>: a", 5, "a"},
                 {"Sat Jan  2 15:53:47 2027[1,4]<stderr>:a", 4, "a"},
                 {"[7] a", 7, "a"},
                 {"[7]", 7, ""},
                 {"n0646.hsn.example.org 162: a", 162, "a"},
                 {"nid001 3: [3] #0  main", 3, "#0  main"},
                 {"[rank9]: a", 9, "a"},
                 {"rank=1 L07:   File", 1, "  File"},
                 {"[6]PETSC ERROR: a", 6, "a"},
                 {"6: [0]PETSC ERROR: a", 6, "a"},
                 {"step 12: a", -1, "step 12: a"},
                 {"12:30:01 a", -1, "12:30:01 a"},
                 {"0::Assertion", -1, "0::Assertion"},
                 {"[n1:4711] a", -1, "[n1:4711] a"}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct labels labels = {0};
        char *copy = xstrdup(cases[i].line);
        struct log_line line = log_unlabel(&labels, copy);
        assert_string_equal(line.text, cases[i].text);
        assert_int_equal(line.rank, cases[i].rank);
        free(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_output_gives_its_last_words),
        cmocka_unit_test(another_ranks_words_are_passed_over),
        cmocka_unit_test(a_terminals_codes_change_nothing),
        cmocka_unit_test(an_error_that_the_program_outlived_is_not_its_last_words),
        cmocka_unit_test(an_exceptions_text_is_explained),
        cmocka_unit_test(labels_come_off)};
    return cmocka_run_group_tests(tests, load_catalogue, forget_catalogue);
}
