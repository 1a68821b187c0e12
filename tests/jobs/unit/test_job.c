#include "../../support/unit.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "jobs/results/results.h"
#include "jobs/spec/hash.h"
#include "jobs/spec/job.h"
#include "jobs/spec/load.h"
#include "jobs/spec/sbatch.h"
#include "jobs/spec/sweep.h"
#include "launch/slurm/options.h"

#include <stdlib.h>
#include <unistd.h>

static struct error err;

static void times_are_read_as_slurm_reads_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {{"90", 5400},     {"1:30", 90},     {"12:00:00", 43200},
                 {"1-12", 129600}, {"1-0:5", 86700}, {"2-1:2:3", 176523},
                 {"UNLIMITED", 0}, {"", -1},         {"1:2:3:4", -1},
                 {"1-2-3", -1},    {"1:", -1},       {"-5", -1},
                 {"1.5", -1},      {"1:2-3", -1},    {"99999999999999999999", -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(slurm_parse_time(cases[i].text), cases[i].seconds);
}

static void every_option_is_found_by_each_of_its_names(void **state)
{
    (void)state;
    for (const struct slurm_option *option = slurm_options;
         option < slurm_options + slurm_option_count; option++) {
        assert_ptr_equal(slurm_option_find(option->name), option);
        assert_true(!option->alias || slurm_option_find(option->alias) == option);
        assert_true(!option->letter || slurm_option_find((char[]){option->letter, 0}) == option);
    }
}

static struct config *load(const char *text)
{
    char path[] = "/tmp/rankwise-job.XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    close(fd);
    struct config *config = job_load(&(struct job_sources){.path = path, .site = ""}, &err);
    unlink(path);
    return config;
}

/* The case's command and its folder's name, with a | between. The caller frees it. */
static char *describe(const char *text, size_t index)
{
    struct sweep *sweep = sweep_create(load(text), &err);
    assert_non_null(sweep);
    struct job *job = sweep_case(sweep, index, &err);
    assert_non_null(job);
    char *command = words_join(&job->command, " "), *name = sweep_case_name(job);
    char *both = xasprintf("%s|%s", command, name);
    free(name);
    free(command);
    job_destroy(job);
    sweep_destroy(sweep);
    return both;
}

static void cases_come_in_order_with_their_values(void **state)
{
    (void)state;
    static const char text[] = "command: [app, 'a={a}', {b}, '{ranks}']\n"
                               "sweep:\n- {a: [x, 007], b: {from: 1, to: 5, step: 4}}\n"
                               "- {a: [[1, 2]], b: [[p, q]], ranks: 2*3}\n";
    static const char *const expected[] = {"app a=x 1 1|a=x+b=1-", "app a=x 5 1|", "app a=007 1 1|",
                                           "app a=007 5 1|", "app a=1 2 p q 2*3|a=1_2+b=p_q+"};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        char *seen = describe(text, i);
        assert_contains(seen, expected[i]);
        free(seen);
    }
}

/* Finished cases are found by name, so a later release must arrive at the same one. */
static void a_case_is_named_by_what_it_computes(void **state)
{
    (void)state;
    static const char same[] = "app 1|n=1-a49ed029";
    static const char *const texts[] = {
        "command: [app, '{n}']\nenv: {A: 1, B: 2}\nsweep: {n: [1]}",
        "sweep: {n: [1, 2]}\nenv: {B: 2, A: 1}\ncommand: app {n}\nranks: 1\nslurm: {time: 5}",
        "command: [app, '{n}']\nenv: {A: 2, B: 1}\nsweep: {n: [1]}",
        "command: [app, '{n}']\nenv: {A: 1, B: 2}\nsweep: {n: [1]}\nslurm: {nodes: 2}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char *seen = describe(texts[i], 0);
        if (i < 2)
            assert_string_equal(seen, same);
        else
            assert_string_not_equal(seen, same);
        free(seen);
    }
}

static void use(struct config *config)
{
    struct sweep *sweep = sweep_create(config, &err);
    struct job *job = sweep ? sweep_case(sweep, sweep->count - 1, &err) : NULL;
    struct words options = {0};
    if (job &&
        sbatch_add_options(job, (struct allocation){.tasks = job->tasks}, &options, &err) == 0)
        free(slurm_describe(&options));
    if (job) {
        free(sweep_case_name(job));
        results_check(job, &err);
    }
    for (size_t i = 0; job && i < job->step_count; i++)
        hash_of_step(job->steps[i], 0);
    words_clear(&options);
    job_destroy(job);
    sweep_destroy(sweep);
}

static void damaged_configs_are_used_or_refused(void **state)
{
    (void)state;
    static const char whole[] =
        "command: [a, '{n}']\nranks: '{r}'\nthreads: 2\nenv: {A: b}\nsetup: c {n}\nsignal: USR1\n"
        "slurm: {nodes: 1-2, time: 1-2, mem: 1G, nice: 1, extra: [--a=b], ntasks_per_node: 2}\n"
        "debug: {ranks: [0, 1], trace: 1}\nsweep: [{n: {to: 3}, r: [2, 4], solver: {x: [1]}}]\n";
    static const char study[] =
        "sweep: {n: [1, 2], steps: {b: {ranks: [2]}}}\nrepeat: 2\ntemplate: {a: b}\nsetup: s\n"
        "slurm: {w: 'n[1-2]', gres: gpu:2, B: '2:2', ntasks-per-gpu: 1}\nsteps:\n"
        "- {name: a, shared: true, command: a, stdin: i, template: [t], setup: [u]}\n"
        "- {name: b, ranks: '{n}', threads: 3, command: [b], profile: {trace: 1}, env: {A: b}}\n"
        "results: {x: '{n} (.)', y: {json: a, step: b, reference: 1, tolerance: 1%}}\n";
    uint64_t seed = 1;
    for (int round = 0; round < 4000; round++) {
        char *text = xstrdup(round % 2 ? study : whole);
        random_damage(&seed, text, strlen(text));
        struct config *config = load(text);
        if (job_is_study(config))
            use(config);
        else
            job_destroy(job_create(config, &err));
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_as_slurm_reads_them),
        cmocka_unit_test(every_option_is_found_by_each_of_its_names),
        cmocka_unit_test(cases_come_in_order_with_their_values),
        cmocka_unit_test(a_case_is_named_by_what_it_computes),
        cmocka_unit_test(damaged_configs_are_used_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
