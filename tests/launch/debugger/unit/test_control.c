#include "../../../support/unit.h"

#include "common/error.h"
#include "common/memory.h"
#include "launch/debugger/control.h"

#include <stdio.h>
#include <stdlib.h>

/* The commands with '|' between them, or the error. */
static char *translate(const char *text, struct control *control)
{
    struct error err;
    char *copy = xstrdup(text), *joined = NULL;
    size_t size;
    FILE *out = open_memstream(&joined, &size);
    if (control_parse(control, copy, "file", &err) < 0)
        fputs(err.text, out);
    else
        for (size_t i = 0; i < control->command_count; i++)
            fprintf(out, "%.*s|", (int)strlen(control->commands[i]) - 1, control->commands[i]);
    fclose(out);
    free(copy);
    return joined;
}

static const char *const cases[][2] = {
    {"catch FPE\ncatch SIGSEGV\ncatch sigbus 4\nrun inputfile\nwhere\ndump\nquit\nnever read",
     "handle SIGFPE stop print pass|handle SIGSEGV stop print pass|handle SIGBUS stop print pass|"
     "handle SIGILL stop print pass|run|where|info args|info locals|"},
    {"\r\n  STOP IN update \r\n# note\r\nStop At \"a b.c\":12 if i > 3\r\nCONT\r\nup 2\r\ndown",
     "break update|break 'a b.c':12 if i > 3|continue|up 2|down|"},
    {"# CR alone\rstop total\rstop change x", "watch total|watch x|"},
    {"print a(1,2), \"x,y\",b", "print a(1,2)|print \"x,y\"|print b|"},
    {"ignore USR1\nignore 1 5\ncatch throw",
     "handle SIGUSR1 nostop noprint pass|ignore 1 5|catch throw|"},
    {"dump memory f 1 2\nx/4g $sp\np/x n", "dump memory f 1 2|x/4g $sp|p/x n|"},
    {"break f\ncommands\n if n\n  dump\n else\n  quit\n end\n cont\nend\nrun",
     "break f|commands\nif n\ninfo args\ninfo locals\nelse\nquit\nend\ncontinue\nend|run|"},
    {"python\nif 1:\n  print(1, 2)\nend", "python\nif 1:\n  print(1, 2)\nend|"},
    {"print 1 + \\\n  2\ncatch", "file:3: name a signal, as in 'catch FPE'"},
    {"run a < in", "run a < in|"},
    {"run $(reboot)", "file:1: these arguments need a shell; give them on the command line"},
    {"\nend", "file:2: 'end' is outside any block"},
    {"next\nif 1\nwhile 1\nend", "file:2: this block has no 'end'"},
    {"{", "file:1: unknown command '{'"},
};

static void translates_each_case(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct control control = {0};
        char *result = translate(cases[i][0], &control);
        assert_string_equal(result, cases[i][1]);
        free(result);
        control_clear(&control);
    }
}

static void takes_the_arguments_of_run(void **state)
{
    (void)state;
    struct control control = {0};
    free(translate("run 'a b' \"c>d\" 1 2> errors", &control));
    assert_string_equal(control.arguments.items[0], "a b");
    assert_string_equal(control.arguments.items[1], "c>d");
    assert_string_equal(control.arguments.items[2], "1");
    assert_null(control.arguments.items[3]);
    control_clear(&control);
}

static void asks_gdb_only_about_words_that_nothing_defines(void **state)
{
    (void)state;
    struct control control = {0};
    free(translate("define Show\nbt\nend\nShow\nrwatch x\nsource more\nother", &control));
    assert_int_equal(control.unknown_count, 1);
    assert_string_equal(control.unknown_words[0].word, "rwatch");
    assert_int_equal(control.unknown_words[0].line, 5);
    control_clear(&control);
}

static void damage_gives_whole_commands_or_a_line(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct control control = {0};
        struct error err;
        char *text = xstrdup(cases[random_below(&seed, COUNT_OF(cases))][0]);
        random_damage(&seed, text, strlen(text));
        if (control_parse(&control, text, "file", &err) < 0)
            assert_in_range(strtol(err.text + strlen("file:"), NULL, 10), 1, 20);
        for (size_t i = 0; i < control.command_count; i++)
            assert_int_equal(control.commands[i][strlen(control.commands[i]) - 1], '\n');
        control_clear(&control);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(translates_each_case),
        cmocka_unit_test(takes_the_arguments_of_run),
        cmocka_unit_test(asks_gdb_only_about_words_that_nothing_defines),
        cmocka_unit_test(damage_gives_whole_commands_or_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
