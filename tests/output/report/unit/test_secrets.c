#include "../../../support/unit.h"

#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "output/report/secrets.h"

#include <stdlib.h>

#define M SECRET_MASK

static void assert_masked(const char *text, const char *expected)
{
    char *masked = secrets_mask(text);
    assert_string_equal(masked, expected);
    free(masked);
}

static void secrets_are_masked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"./app --password=hunter2 -n 4", "./app --password=" M " -n 4"},
        {"./app --db-password hunter2 in.dat", "./app --db-password " M " in.dat"},
        {"./app '--token=two words' x", "./app '--token=" M "' x"},
        {"./app --secret 'two words' x", "./app --secret " M " x"},
        {"env API_KEY=abc PGPASSWORD=a\\ b ./app", "env API_KEY=" M " PGPASSWORD=" M " ./app"},
        {"WANDB_KEY=1 MYSQL_PWD=2 amr.apiKey=3", "WANDB_KEY=" M " MYSQL_PWD=" M " amr.apiKey=" M},
        {"a: 1\r\n  token: two words\r\nb: 2", "a: 1\r\n  token: " M "\r\nb: 2"},
        {"{\"client_secret\": \"a\\\"b c\", \"n\": 1}", "{\"client_secret\": " M " \"n\": 1}"},
        {"os.environ['HF_TOKEN'] = 'abc'", "os.environ['HF_TOKEN'] = " M},
        {"login (password=0x5555 \"a b\", n=1)", "login (password=" M " n=1)"},
        {"if (password == \"abc\")", "if (password == " M},
        {"postgres://ann:p@ss@db:5432/x", "postgres://ann:" M "@db:5432/x"},
        {"https://0123456789abcdef01@host/x", "https://" M "@host/x"},
        {"https://host/x?a=1&access_token=abc", "https://host/x?a=1&access_token=" M},
        {"curl -u ann:abc -H 'Authorization: Bearer abc' x",
         "curl -u ann:" M " -H 'Authorization: " M "' x"},
        {"sent Authorization: Basic YWJj\nok", "sent Authorization: " M "\nok"},
        {"as AKIA"
         "ABCDEFGHIJKLMNOP and ghp_"
         "0123456789abcdefghij",
         "as " M " and " M},
        {"SLURM_JWT=eyJhbGciOiJIUzI1NiJ9.e30.abc", "SLURM_JWT=" M},
        {"-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nok",
         "-----BEGIN RSA PRIVATE KEY-----" M "-----END RSA PRIVATE KEY-----\nok"},
        {"bc\n-----END PRIVATE KEY-----\nok", M "-----END PRIVATE KEY-----\nok"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked(cases[i][0], cases[i][1]);
}

static void everyday_text_stays(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "next_token at token.c:88, secret.f90:5",
        "token::next() if (token == 0)",
        "pass: 3 key=7 max_tokens=512 PWD=/home/ann",
        "--password-file /home/ann/.pw --token --verbose",
        "wrong password for ann",
        "ssh://git@host:22/x https://host:8080/a@b",
        "python -u train.py",
        "hf_energy_of_each_orbital task-0123456789abcdef0123",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked(cases[i], cases[i]);
}

/* Whatever stands round it, and wherever the text is cut. */
static void a_secret_on_its_own_line_never_shows(void **state)
{
    (void)state;
    static const char *const pieces[] = {"token", "=",   ":",   " ",   "'",          "\"",
                                         "://",   "@",   "-u",  "0x1", "Bearer",     "\n",
                                         "]",     "--x", "sk-", "a",   "-----BEGIN", "\\a"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[256], *end = text;
        for (int i = 0; i < 12; i++)
            end = stpcpy(end, pieces[(seed = hash_number(seed, 0)) % COUNT_OF(pieces)]);
        stpcpy(end, "\nAPI_KEY=hunter2");
        char *cut = xstrndup(text, seed % strlen(text)), *masked = secrets_mask(text);
        free(secrets_mask(cut));
        assert_null(strstr(masked, "hunter2"));
        free(masked);
        free(cut);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked),
        cmocka_unit_test(everyday_text_stays),
        cmocka_unit_test(a_secret_on_its_own_line_never_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
