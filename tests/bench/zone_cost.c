/* Prints the nanoseconds that one empty zone takes, or with "clock" two bare clock reads.
 * With -DWITH_TRACY it times Tracy's zones, from the client that it is linked with. */
#include "common/sigsafe/clock.h"

#include <stdio.h>
#include <string.h>

#ifdef WITH_TRACY
#include <tracy/Tracy.hpp>
#define ZONE ZoneScopedN("empty")
#else
#include <rankwise.h>
#define ZONE RANKWISE_ZONE("empty")
#endif

enum { ZONES = 4000000 };

static volatile uint64_t sink;

int main(int argc, char **argv)
{
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    if (argc > 1 && strcmp(argv[1], "clock") == 0)
        for (int i = 0; i < ZONES; i++) {
            uint64_t before = clock_ticks();
            sink = clock_ticks() - before;
        }
    else
        for (int i = 0; i < ZONES; i++) {
            ZONE;
        }
    printf("%.2f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / ZONES);
    return 0;
}
