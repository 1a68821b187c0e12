#include "../../../support/unit.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"

#include <stdlib.h>

static struct error err;

static void put_tree(FILE *out, const struct config *node)
{
    if (node->kind == CONFIG_SCALAR) {
        fprintf(out, node->absent ? "null" : "<%s>", node->text);
        return;
    }
    putc(node->kind == CONFIG_MAP ? '{' : '[', out);
    for (size_t i = 0; i < node->count; i++) {
        if (node->children[i]->key)
            fprintf(out, "%s", node->children[i]->key);
        put_tree(out, node->children[i]);
    }
    putc(node->kind == CONFIG_MAP ? '}' : ']', out);
}

/* The tree on one line, or the error. Destroys the tree. */
static void assert_gives(struct config *tree, const char *expected)
{
    char text[1024] = "";
    if (!tree) {
        assert_contains(err.text, expected);
        return;
    }
    FILE *out = fmemopen(text, sizeof text, "w");
    put_tree(out, tree);
    fclose(out);
    config_destroy(tree);
    assert_string_equal(text, expected);
}

static const char *const YAML[][2] = {
    {"", "{}"},
    {"---\na: 1\n---\n", "{a<1>}"},
    {"c: [app, 1.10, 007, 1e-3, no]\r\nt: 12:00:00\r\n",
     "{c[<app><1.10><007><1e-3><no>]t<12:00:00>}"},
    {"a:\nb: ''\nc: 'null'\nd: ~", "{anullb<>c<null>dnull}"},
    {"a: &x {p: 1, q: 2}\nb: {q: 3, <<: *x}", "{a{p<1>q<2>}b{q<3>p<1>}}"},
    {"b: {<<: [{p: 1}, {p: 2, q: 2}], '<<': 3}", "{b{<<<3>p<1>q<2>}}"},
    {"a: 1\nb: 2\na: 3", "f:3: 'a' is given twice, on lines 1 and 3"},
    {"a: &x [*x]", "f:1: no anchor &x"},
    {"a: {<<: 1}", "f:1: <<: expected a mapping"},
    {"a: 1\n---\nb: 2", "f:3: a second YAML document"},
    {"a:\n\tb: 1", "f:2: found character that cannot start any token"},
    {"a: 1\nb: caf\xe9 x", "f:2: invalid trailing UTF-8"},
    {"a: \"x\\0y\"", "NUL"},
    {"[a]: 1", "a key must be text"},
};

static const char *const INPUTS[][2] = {
    {"a = 1 # one\r\n\r\nb=2 3 c.d = x#y\na = 4", "{a<4>b[<2><3>]c.d<x>}"},
    {"a = 1 \\\r\n  2\nb = \"x # y\" \"\"", "{a[<1><2>]b[<x # y><>]}"},
    {"a = (1,2, 3)\nb = [1, # c\n \"x,y\"]\nc = (1+2)/3", "{a[<1><2><3>]b[<1><x,y>]c<(1+2)/3>}"},
    {"a = \"\"\"\nx \"y\" z\"\"\"", "{a<x \"y\" z>}"},
    {"# old Mac\ra = 1\rb = 2\r", "{a<1>b<2>}"},
    {"[amr]\nn = 1\n[geo]\nn = 2", "{amr.n<1>geo.n<2>}"},
    {"a = 1\nb = 2\nUNSET = a", "{anullb<2>}"},
    {"&probin\n x = 1 ! c\n/\na = 1", "{a<1>}"},
    {"#if AMREX_SPACEDIM == 2\na = 2\n#elif (AMREX_SPACEDIM >= 3)\na = 3\n#else\na = 1\n#endif\n"
     "# if you like\n#ifdef AMREX_USE_GPU\nb = 1\n#endif",
     "{a<3>}"},
    {"a = 1\n#endif", "f:2: this line has no #if"},
    {"a = 1\n  2", "f:2: expected 'key = value' at '2'"},
    {"\n\na =\nb = 1", "f:3: a has no value"},
    {"a = \"x\n\n", "f:1: a \" is never closed"},
    {"FILE = no-such-file", "f:1: cannot read the FILE 'no-such-file'"},
};

static void yaml_cases(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(YAML); i++)
        assert_gives(config_parse_yaml(YAML[i][0], "f", &err), YAML[i][1]);
}

static void inputs_cases(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(INPUTS); i++)
        assert_gives(config_parse_inputs(INPUTS[i][0], "f", 3, &err), INPUTS[i][1]);
}

static void aliases_and_nesting_are_bounded(void **state)
{
    (void)state;
    char text[4096] = "a0: &a0 [x, x]\n";
    for (int i = 1; i < 40; i++)
        sprintf(text + strlen(text), "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_gives(config_parse_yaml(text, "f", &err), "once aliases are expanded");
    memset(text, '[', sizeof text - 1);
    assert_gives(config_parse_yaml(text, "f", &err), "nested more than 64 deep");
}

static void arguments_override(void **state)
{
    (void)state;
    char *arguments[] = {"a.b=2", "n=1", "2", "m", "=", "3 4", "g.h=x", "p=a b/c=#d", "q=(x"};
    struct config *map = config_parse_yaml("a: {b: 1}\ng.h: 0", "f", &err);
    assert_int_equal(config_override(map, COUNT_OF(arguments), arguments, &err), 0);
    const char *path = NULL;
    assert_int_equal(config_text(config_find(map, "p"), &path, &err), 0);
    assert_string_equal(path, "a b/c=#d");
    assert_int_equal(config_override(map, 1, (char *[]){"word"}, &err), -1);
    assert_gives(map, "{a{b<2>}g.h<x>n[<1><2>]m[<3><4>]p[<a><b/c=#d>]q<(x>}");
}

static void numbers_are_typed_on_demand(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {{"007", 7},  {"1e3", 1000},     {"32.", 32},     {"2*n", 16}, {"-2^2+5", 1},
                 {"1.5", -1}, {"2**3/(1+1)", 4}, {"cbrt(27)", 3}, {"x", -1},   {"1,000", -1},
                 {"1/0", -1}, {"5000", -1},      {"1 2", -1},     {"y^0", -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = xasprintf("n = 8\nx = %s", cases[i].text);
        struct config *map = config_parse_inputs(text, "f", 3, &err);
        int64_t value = -1;
        if (config_integer(config_find(map, "x"), 0, 1000, &value, &err) < 0)
            assert_contains(err.text, "f:2: x: expected ");
        assert_int_equal(value, cases[i].value);
        config_destroy(map);
        free(text);
    }
}

static void unknown_keys_get_a_suggestion(void **state)
{
    (void)state;
    static const char *const known[] = {"ranks", "slurm.nodes", "slurm.time", "env", "amrex.*"};
    static const char *const cases[][2] = {
        {"ranks: 1\nenv: {A: 1}\namrex: {v: 1}\namrex.w: 2\nslurm.time: 1", NULL},
        {"rnaks: 1", "f:1: unknown key 'rnaks'; did you mean 'ranks'?"},
        {"slurm:\n  node: 1", "f:2: unknown key 'slurm.node'; did you mean 'slurm.nodes'?"},
        {"slrum:\n  nodes: 1", "f:1: unknown key 'slrum'; did you mean 'slurm'?"},
        {"ranks\xc2\xa0: 1", "it has a no-break space"},
        {"time: 1", "did you mean 'slurm.time'?"},
        {"slurm: 1", "f:1: slurm: expected a mapping"},
        {"slurm.time: 1\nslurm:\n  time: 2", "f:3: slurm.time: given twice, here and at f:1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct config *map = config_parse_yaml(cases[i][0], "f", &err);
        assert_int_equal(config_check_keys(map, known, COUNT_OF(known), &err), -!!cases[i][1]);
        if (cases[i][1])
            assert_contains(err.text, cases[i][1]);
        config_destroy(map);
    }
}

static char *as_yaml(const struct config *tree)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_int_equal(config_write_yaml(out, tree, &err), 0);
    fclose(out);
    return text;
}

static void assert_reads_back(const struct config *tree)
{
    char *first = as_yaml(tree);
    struct config *again = config_parse_yaml(first, "f", &err);
    assert_non_null(again);
    char *second = as_yaml(again);
    assert_string_equal(first, second);
    config_destroy(again);
    free(first);
    free(second);
}

static void damaged_text_is_read_or_refused_with_its_place(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        bool yaml = round % 2;
        char *text = xstrdup(yaml ? YAML[random_below(&seed, COUNT_OF(YAML))][0]
                                  : INPUTS[random_below(&seed, COUNT_OF(INPUTS))][0]);
        random_damage(&seed, text, strlen(text));
        struct config *tree =
            yaml ? config_parse_yaml(text, "f", &err) : config_parse_inputs(text, "f", 3, &err);
        double number;
        if (!tree)
            assert_contains(err.text, ":");
        else if (yaml)
            assert_reads_back(tree);
        else
            config_number(config_find(tree, "c"), &number, &err);
        config_destroy(tree);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yaml_cases),
        cmocka_unit_test(inputs_cases),
        cmocka_unit_test(aliases_and_nesting_are_bounded),
        cmocka_unit_test(arguments_override),
        cmocka_unit_test(numbers_are_typed_on_demand),
        cmocka_unit_test(unknown_keys_get_a_suggestion),
        cmocka_unit_test(damaged_text_is_read_or_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
