/* Uses the calls in rankwise_debug.h. */
#include <errno.h>
#include <rankwise.h>
#include <stdio.h>
#include <string.h>

static volatile double zero, result;

int main(int argc, char **argv)
{
    RANKWISE_ZONE("outer");
    RANKWISE_ZONE("in\nner");
    errno = ENOENT;
    rankwise_print("%d arguments\n", argc);
    rankwise_print_on("1,3-4", "chosen");
    printf("errno %d\n", errno);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "uncaught") == 0)
            rankwise_catch_crashes(0);
        if (strcmp(argv[i], "trap") == 0)
            rankwise_trap_fpe(RANKWISE_TRAP_ZERO);
        if (strcmp(argv[i], "untrap") == 0)
            rankwise_trap_fpe(0);
        if (strcmp(argv[i], "abort") == 0)
            rankwise_abort("step %d diverged", 7);       /* abort */
        RANKWISE_ASSERT(strcmp(argv[i], "assert") != 0); /* assert */
    }
    result = 1 / zero; /* zero */
    return 0;
}
