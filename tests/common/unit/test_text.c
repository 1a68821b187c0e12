#include "../../support/unit.h"

#include "common/error.h"
#include "common/file.h"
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
        cmocka_unit_test(only_a_close_word_is_suggested),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(a_switch_is_on_only_if_it_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
