#include "../../support/unit.h"

#include "common/error.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static char *written_by(void (*put)(FILE *out, const char *text), const char *text)
{
    char *result;
    size_t size;
    FILE *out = open_memstream(&result, &size);
    put(out, text);
    fclose(out);
    return result;
}

static void a_real_shell_gets_back_each_quoted_word(void **state)
{
    (void)state;
    static const char *const words[] = {"plain", "",     "a b", "it's", "$(echo no)",
                                        "*",     "a\nb", "~",   "\\"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        char *quoted = written_by(text_put_shell, words[i]);
        char *command = xasprintf("printf '[%%s]' %s", quoted),
             *expected = xasprintf("[%s]", words[i]);
        char echoed[64] = "";
        FILE *shell = popen(command, "r");
        assert_true(fread(echoed, 1, sizeof echoed - 1, shell) > 0);
        assert_int_equal(pclose(shell), 0);
        assert_string_equal(echoed, expected);
        free(quoted);
        free(command);
        free(expected);
    }
}

static void text_stays_text_in_csv_and_html(void **state)
{
    (void)state;
    static const struct {
        void (*put)(FILE *out, const char *text);
        const char *text, *expected;
    } cases[] = {
        {text_put_csv, "plain", "plain"},
        {text_put_csv, "a,\"b\"", "\"a,\"\"b\"\"\""},
        {text_put_csv, "=1+1", "\"'=1+1\""},
        {text_put_csv, "-1.5", "-1.5"},
        {text_put_html, "<b a='1'>&", "&#60;b a=&#39;1&#39;&#62;&#38;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *result = written_by(cases[i].put, cases[i].text);
        assert_string_equal(result, cases[i].expected);
        free(result);
    }
}

static void characters_are_those_that_jansson_accepts(void **state)
{
    (void)state;
    static const unsigned char ends[] = {0, 'a', 0x80, 0xbf, 0xc0};
    for (int first = 0x80; first <= 0xff; first++)
        for (int second = 0; second <= 0xff; second++)
            for (size_t i = 0; i < COUNT_OF(ends) * COUNT_OF(ends); i++) {
                const char text[] = {(char)first, (char)second, (char)ends[i / COUNT_OF(ends)],
                                     (char)ends[i % COUNT_OF(ends)], 0};
                size_t expected = 0;
                for (size_t size = 4; size > 1; size--) {
                    json_t *string = json_stringn(text, size);
                    expected = string ? size : expected;
                    json_decref(string);
                }
                assert_int_equal(text_character_size(text), expected);
            }
}

static void a_stray_byte_or_a_cut_spoils_nothing_round_it(void **state)
{
    (void)state;
    static const struct {
        const char *text, *expected;
        size_t most;
    } cases[] = {{"é\xff<\xe2\x82 µ", "é�&#60;�� µ", 99},
                 {"\xef\xbf\xbf", "�", 99},
                 {"a_long_name at a.c:7", "a_long_nam…a.c:7", 15},
                 {"€€€€€€", "€€…€", 12},
                 {"abc", "…", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *result;
        size_t size;
        FILE *out = open_memstream(&result, &size);
        text_put_html_within(out, cases[i].text, cases[i].most);
        fclose(out);
        assert_string_equal(result, cases[i].expected);
        free(result);
    }
    json_t *string = json_text("é\xff µ");
    assert_string_equal(json_string_value(string), "é? µ");
    json_decref(string);
}

static void only_a_close_word_is_suggested(void **state)
{
    (void)state;
    static const char *const keys[] = {"nsteps", "n_cell", "plot_int", "dt"};
    assert_string_equal(text_nearest("nstpes", keys, COUNT_OF(keys)), "nsteps");
    assert_string_equal(text_nearest("NCELLS", keys, COUNT_OF(keys)), "n_cell");
    assert_null(text_nearest("viscosity", keys, COUNT_OF(keys)));
}

static char *read_as_text(const char *bytes, size_t size, size_t limit, struct error *err)
{
    int fd = memfd_create("text", 0);
    assert_int_equal(write(fd, bytes, size), size);
    char *path = xasprintf("/proc/self/fd/%d", fd), *text = file_read_text(path, limit, err);
    free(path);
    close(fd);
    return text;
}

static void files_are_read_as_people_save_them(void **state)
{
    (void)state;
    struct error err;
    char *marked = read_as_text("\xef\xbb\xbfx=1", 6, 99, &err);
    char *wide = read_as_text("\xff\xfex\0=\0001\0", 8, 99, &err);
    assert_string_equal(marked, "x=1");
    assert_string_equal(wide, "x=1");
    free(marked);
    free(wide);
    assert_null(read_as_text("x\0y", 3, 99, &err));
    assert_contains(err.text, "not a text file");
    assert_null(file_read_text("/dev/zero", 99, &err));
    assert_contains(err.text, "/dev/zero: larger than the limit of 99 B");
}

static void a_switch_is_on_only_if_it_says_so(void **state)
{
    (void)state;
    static const char *const on[] = {"1", "2", "true", "TRUE", "Yes", "on\r"};
    static const char *const off[] = {NULL, "", "0", "false", "no", "off", "o", "once"};
    for (size_t i = 0; i < COUNT_OF(on); i++)
        assert_true(safe_is_on(on[i]));
    for (size_t i = 0; i < COUNT_OF(off); i++)
        assert_false(safe_is_on(off[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_shell_gets_back_each_quoted_word),
        cmocka_unit_test(text_stays_text_in_csv_and_html),
        cmocka_unit_test(characters_are_those_that_jansson_accepts),
        cmocka_unit_test(a_stray_byte_or_a_cut_spoils_nothing_round_it),
        cmocka_unit_test(only_a_close_word_is_suggested),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(a_switch_is_on_only_if_it_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
