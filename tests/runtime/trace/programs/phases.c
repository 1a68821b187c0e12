/* Three functions, of which the middle one runs in a zone. */
#include <rankwise.h>

static volatile long sink;

#define WORKER(name)                                                                               \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        for (long i = 0; i < 100000; i++)                                                          \
            sink += i;                                                                             \
    }
WORKER(before_work)
WORKER(chosen_work)
WORKER(after_work)

int main(void)
{
    for (int round = 0; round < 5; round++) {
        before_work();
        {
            RANKWISE_ZONE("chosen");
            chosen_work();
        }
        RANKWISE_ZONE("other");
        after_work();
    }
    return 0;
}
