/* A second of work at the tips of a wide call tree, which gives a profile the size of a CFD code's.
 */
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 8 };

static volatile double sink;
static void (*const branches[8])(int depth);

#define BRANCH(n)                                                                                  \
    static void branch##n(int depth)                                                               \
    {                                                                                              \
        if (depth < DEPTH)                                                                         \
            branches[random() % 8](depth + 1);                                                     \
        for (int i = 0; depth == DEPTH && i < 100000; i++)                                         \
            sink = sink * 0.5 + (n);                                                               \
        sink = n;                                                                                  \
    }
// clang-format off
BRANCH(0) BRANCH(1) BRANCH(2) BRANCH(3) BRANCH(4) BRANCH(5) BRANCH(6) BRANCH(7)

static void (*const branches[8])(int depth) = {branch0, branch1, branch2, branch3,
                                               branch4, branch5, branch6, branch7};
// clang-format on

int main(void)
{
    while (clock() < CLOCKS_PER_SEC)
        branch0(0);
    return 0;
}
