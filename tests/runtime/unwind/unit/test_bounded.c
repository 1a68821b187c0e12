/* What has to hold any amount in a fixed room: a folded stack, and the tree of samples. */
#include "../../../support/unit.h"

#include "runtime/core/recorder.h"
#include "runtime/sampler/sample_tree.h"
#include "runtime/unwind/folding.h"

enum { DEEPEST = 20000 };

static size_t make_stack(uint64_t *seed, uintptr_t *stack, uint32_t parts)
{
    size_t depth = 0;
    while (parts--) {
        uint32_t period = 1 + random_below(seed, 40), rounds = 1 + random_below(seed, 6);
        for (size_t i = 0; i < period * rounds + rounds / 2; i++, depth++)
            stack[depth] = i < period ? random_below(seed, 5) : stack[depth - period];
    }
    return depth;
}

static void unfolding_gives_the_stack_back(void **state)
{
    (void)state;
    static uintptr_t stack[DEEPEST];
    static struct folding folding;
    uint64_t seed = 3;
    for (uint32_t turn = 0; turn < 600; turn++) {
        size_t depth = make_stack(&seed, stack, 1 + turn % 60), at = 0, omitted = 0;
        memset(&folding, 0, sizeof folding);
        for (size_t i = 0; i < depth; i++)
            folding_add(&folding, stack[i], NULL);
        folding_finish(&folding);
        for (uint32_t i = 0; i < folding.count; i++) {
            const struct folded_frame *frame = &folding.frames[i];
            omitted += frame->depth - at;
            at = frame->depth;
            assert_int_equal(stack[at++], frame->address);
            for (size_t k = 0; k < frame->period * frame->repeats; k++)
                assert_int_equal(stack[at++],
                                 (frame + 1 - frame->period)[k % frame->period].address);
        }
        assert_int_equal(at, depth);
        assert_true(!omitted || depth > FOLDED_FRAMES);
    }
}

static void a_full_tree_coarsens_and_keeps_each_functions_own_time(void **state)
{
    (void)state;
    enum { FUNCTIONS = 1000, LINES = 64, DEPTH = 6 };
    struct segment *segment = recorder_segment = segment_create(NULL);
    sample_tree_begin(segment);
    const struct sample_record *nodes = SEGMENT_RECORDS(segment, sample), *first = NULL;
    uint64_t seed = 4, codes[DEPTH], first_codes[DEPTH];
    unsigned fits[FIT_NOWHERE + 1] = {0};
    struct sample_path path = {codes, DEPTH, .rooted = true, .main_thread = true};
    enum sample_fit fit;
    for (int turn = 0; turn < 300000; turn++) {
        for (int i = 0; i < DEPTH; i++)
            codes[i] = LINES + random_below(&seed, i ? 12 : FUNCTIONS * LINES);
        path.function = codes[0] / LINES * LINES;
        const struct sample_record *node = sample_tree_find(&path, &fit);
        assert_int_equal(node->code, fit == FIT_EXACTLY ? codes[0] : path.function);
        assert_int_equal(!(node->flags & SAMPLE_NO_LINE), fit == FIT_EXACTLY);
        assert_true(node->flags & SAMPLE_GAP || nodes[node->parent - 1].code == codes[1]);
        fits[fit]++;
        if (!first) {
            first = node;
            memcpy(first_codes, codes, sizeof codes);
        }
    }
    assert_true(fits[FIT_EXACTLY] > 10000 && fits[FIT_COARSELY] > 10000 && !fits[FIT_NOWHERE]);

    for (int turn = 0; turn < 10000; turn++) {
        path.function = codes[0] = 1000000 + turn;
        sample_tree_find(&path, &fit);
    }
    assert_int_equal(fit, FIT_NOWHERE);
    path.codes = first_codes;
    assert_ptr_equal(sample_tree_find(&path, &fit), first);
    segment_close(segment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unfolding_gives_the_stack_back),
        cmocka_unit_test(a_full_tree_coarsens_and_keeps_each_functions_own_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
