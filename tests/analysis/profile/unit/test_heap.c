/* Leaks and the verdicts on memory, from histories whose times are chosen. */
#include "simulate.h"

#include "analysis/tables/heap.h"
#include "analysis/verdict/verdict.h"
#include "common/memory.h"
#include "output/verdict/verdict_text.h"

#include <libgen.h>
#include <signal.h>
#include <stdlib.h>

enum { MIB = 1 << 20, BASE_MIB = 20, LAST = HEAP_POINTS - 1 };

/* A line holds nothing for `before_s`, grows to `mib` in `for_s`, and keeps that for `after_s`. */
struct story {
    double mib, before_s, for_s, after_s;
    uint32_t steps_before, steps, steps_after;
    double stopped_s; /* just before its last growth */
};

static void allocates(void)
{
}

static struct heap_site_record *add_site(struct segment *rank, double asked_mib, double used_mib)
{
    struct callpath_record *path = SEGMENT_ADD(rank, callpath);
    path->code = simulate_code(rank, allocates);
    struct heap_site_record *site = SEGMENT_ADD(rank, heap_site);
    site->path = SEGMENT_ID(rank, callpath, path);
    site->live_bytes = site->peak_bytes = site->looked_bytes = site->peak_looked_bytes =
        (uint64_t)(asked_mib * MIB);
    site->resident_bytes = site->peak_resident_bytes = (uint64_t)(used_mib * MIB);
    return site;
}

static struct heap_record *add_total(struct segment *rank, double mib)
{
    struct heap_record *total = SEGMENT_ADD(rank, heap);
    total->private_bytes = rank->rank.peak_memory_bytes = (uint64_t)((mib + BASE_MIB) * MIB);
    return total;
}

static struct segment *tell(int number, int ranks, struct story story)
{
    double active_s = story.before_s + story.for_s + story.after_s;
    struct segment *rank = simulate_rank(number, ranks, active_s + story.stopped_s + 0.01);
    struct heap_record *total = add_total(rank, story.mib);
    struct heap_trend_record *trend = SEGMENT_ADD(rank, heap_trend);
    add_site(rank, story.mib, story.mib)->trend = 1;
    total->points = HEAP_POINTS;
    for (int i = 1; i <= LAST; i++) {
        double part = fmin((i - 1.0) / (LAST - 2), 1);
        total->active_s[i] = (float)(i == LAST ? active_s : story.before_s + part * story.for_s);
        total->wall_s[i] = total->active_s[i] + (float)(i >= LAST - 1 ? story.stopped_s : 0);
        total->steps[i] = story.steps_before + (uint32_t)(part * story.steps) +
                          (i == LAST ? story.steps_after : 0);
        total->live_kib[i] = trend->live_kib[i] = (uint32_t)(part * story.mib * 1024);
        total->resident_kib[i] = total->live_kib[i] + BASE_MIB * 1024;
    }
    return rank;
}

static bool finds_growth(void)
{
    const struct profile *profile = simulate_merge();
    for (size_t i = 0; i < profile->finding_count; i++)
        if (strcmp(profile->findings[i].kind, "memory_growth") == 0)
            return strstr(profile->findings[i].text, "allocated in allocates");
    return false;
}

static void leaks_are_found_and_other_growth_is_not(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        bool is_leak;
        struct story story;
    } cases[] = {
        {"plain", true, {.mib = 200, .for_s = 10}},
        {"after a slow import", true, {.mib = 200, .before_s = 40, .for_s = 1}},
        {"brief, but all the steps", true, {.mib = 200, .before_s = 90, .for_s = 0.1, .steps = 99}},
        {"stopped", true, {.mib = 200, .for_s = 2, .stopped_s = 600}},
        {"before the output", true, {.mib = 200, .for_s = 10, .after_s = 3, .steps = 500}},
        {"small", false, {.mib = 10, .for_s = 10}},
        {"loading", false, {.mib = 2000, .for_s = 1}},
        {"start-up", false, {.mib = 200, .for_s = 3, .after_s = 7, .steps = 500}},
        {"a cache", false, {.mib = 200, .for_s = 9, .after_s = 1, .steps = 99, .steps_after = 999}},
        {"gathering results",
         false,
         {.mib = 200, .before_s = 3600, .for_s = 90, .steps_before = 9000, .steps = 99}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tell(0, 1, cases[i].story);
        if (finds_growth() != cases[i].is_leak)
            fail_msg("%s", cases[i].name);
    }
}

static void a_history_of_even_strides_still_shows_its_leak(void **state)
{
    (void)state;
    struct heap_record *total = SEGMENT_RECORDS(tell(0, 1, (struct story){200, .for_s = 10}), heap);
    memset(total->wall_s, 0, sizeof total->wall_s);
    memset(total->active_s, 0, sizeof total->active_s);
    total->stride_ns = ticks_of(10.0 / LAST);
    assert_true(finds_growth());
}

static void damaged_histories_are_harmless(void **state)
{
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    for (int number = 0; number < 200; number++) {
        struct segment *rank = tell(number, 200, (struct story){200, .for_s = 10, .steps = 99});
        uint32_t *words = &SEGMENT_RECORDS(rank, heap)->points;
        for (int i = 0; i < number / 4; i++) {
            words[nrand48(seed) % (2 + 5 * HEAP_POINTS)] = (uint32_t)jrand48(seed);
            SEGMENT_RECORDS(rank, heap_trend)->live_kib[nrand48(seed) % HEAP_POINTS] >>= i % 3;
        }
    }
    const struct heap_model *model = profile_heap(simulate_merge());
    assert_int_equal(model->rank_count, 200);
    for (size_t i = 0; i < model->rank_count; i++)
        assert_true(isfinite(model->ranks[i].leak.bytes_per_s));
}

static void kill_for_memory(struct segment *rank, double limit_mib)
{
    rank->rank.state = RANK_SIGNALLED;
    rank->rank.status = SIGKILL;
    rank->rank.flags = RANK_RECORDED | RANK_MPI_STARTED | RANK_SUPERVISED;
    uint64_t bytes = (uint64_t)(limit_mib * MIB);
    *SEGMENT_ADD(rank, memory_limit) = (struct memory_limit_record){
        .limit_bytes = bytes, .used_bytes = bytes, .is_cgroup = 1, .kills = 1};
}

static void assert_verdict(const char *words)
{
    char *path = xstrdup(simulate_save());
    struct symbols *symbols = symbols_open(NULL);
    struct verdict *verdict = verdict_make(dirname(path), symbols, 137);
    verdict_word(verdict);
    assert_contains(verdict->text, words);
    verdict_destroy(verdict);
    symbols_close(symbols);
    free(path);
}

static void a_leak_is_blamed_though_the_kill_was_slow_to_come(void **state)
{
    (void)state;
    kill_for_memory(tell(0, 1, (struct story){200, .before_s = 9, .for_s = 2, .after_s = 2}), 220);
    assert_verdict("a leak of 100 MiB a second had reached 200 MiB");
}

static void loading_many_blocks_is_no_leak(void **state)
{
    (void)state;
    kill_for_memory(tell(0, 1, (struct story){2000, .for_s = 1, .steps_before = 500}), 2020);
    assert_verdict("the job needs more than");
}

static void a_rank_that_was_quicker_to_fill_its_array_is_like_the_others(void **state)
{
    (void)state;
    for (int number = 0; number < 2; number++) {
        struct segment *rank = simulate_rank(number, 2, 1);
        double used_mib = number ? 30 : 180;
        add_total(rank, used_mib);
        add_site(rank, 180, used_mib);
        add_site(rank, 8192, 0)->path = 0;
        kill_for_memory(rank, 250);
    }
    assert_verdict("the job needs more than its 250 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(leaks_are_found_and_other_growth_is_not),
        simulated_test(a_history_of_even_strides_still_shows_its_leak),
        simulated_test(damaged_histories_are_harmless),
        simulated_test(a_leak_is_blamed_though_the_kill_was_slow_to_come),
        simulated_test(loading_many_blocks_is_no_leak),
        simulated_test(a_rank_that_was_quicker_to_fill_its_array_is_like_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
