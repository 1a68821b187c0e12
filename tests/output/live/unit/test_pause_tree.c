#include "../../../support/unit.h"

#include "common/memory.h"
#include "output/live/pause_print.h"

#include <stdlib.h>

static void ranks_in_one_call_share_a_branch_however_their_stacks_were_taken(void **state)
{
    (void)state;
    const struct frame caller = {.function = "main", .file = "a.c", .line = 8, .own = true};
    struct stack_frame sampled[] = {{.frame = {.function = "MPI_Barrier"}}, {.frame = caller}};
    struct stack_frame fresh[] = {{.frame = {.function = "progress", .module = "libmpi.so"}},
                                  {.frame = {.function = "PMPI_Barrier", .module = "libmpi.so"}},
                                  {.frame = caller}};
    struct paused_thread threads[] = {
        {.rank = 0, .stack = {.frames = sampled, .count = COUNT_OF(sampled)}},
        {.rank = 1, .stack = {.frames = fresh, .count = COUNT_OF(fresh)}}};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    snapshot_print_tree(out, &(struct snapshot){.threads = threads, .count = COUNT_OF(threads)});
    fclose(out);
    assert_string_equal(text, "ranks 0-1:\n  main at a.c:8\n  MPI_Barrier\n");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_in_one_call_share_a_branch_however_their_stacks_were_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
