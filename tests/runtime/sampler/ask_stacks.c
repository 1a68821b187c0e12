/* The least of supervisors: runs a program until it prints a line, asks for its stacks TIMES times,
 * prints the median seconds that an answer took, kills it, and saves its profile in out/.
 * Usage: ask_stacks TIMES COMMAND */
#include "common/sigsafe/clock.h"
#include "rundir/records/handover.h"
#include "rundir/records/segment.h"
#include "rundir/records/stored.h"

#include <err.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_TIMES = 1000 };

static int64_t ask(struct segment *segment)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    uint32_t asked = __atomic_add_fetch(&segment->stacks_asked, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &segment->stacks_asked, FUTEX_WAKE, 1, NULL, NULL, 0);
    while (__atomic_load_n(&segment->stacks_answered, __ATOMIC_ACQUIRE) != asked)
        syscall(SYS_futex, &segment->stacks_answered, FUTEX_WAIT, asked - 1, NULL, NULL, 0);
    return clock_ns(CLOCK_MONOTONIC) - began;
}

/* Of the test program's four threads, three are blocked. */
static bool has_every_stack(const struct segment *segment)
{
    int taken = 0, blocked = 0;
    for (uint32_t i = 0; i < segment_count(segment, TABLE_stack); i++) {
        const struct stack_record *stack = SEGMENT_RECORDS(segment, stack) + i;
        taken += stack->count > 2;
        blocked += stack->count > 2 && stack->flags & STACK_BLOCKED;
    }
    return taken == 4 && blocked == 3;
}

static int compare(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

int main(int argc, char **argv)
{
    char name[64], line[256];
    int times = argc == 3 ? atoi(argv[1]) % MOST_TIMES : 0;
    snprintf(name, sizeof name, "rankwise-test-%d", getpid());
    setenv("RANKWISE_SUPERVISOR", name, 1);
    int listener = handover_listen(name);
    FILE *output = popen(argv[argc - 1], "r");
    if (!output || !fgets(line, sizeof line, output))
        errx(1, "the program printed nothing");
    struct segment *segment = segment_open(handover_receive(handover_accept(listener), line, 1));
    if (!segment)
        err(1, "no segment");

    static int64_t took_ns[MOST_TIMES];
    for (int i = 0; i < times; i++) {
        usleep(7000);
        took_ns[i] = ask(segment);
    }
    qsort(took_ns, times, sizeof *took_ns, compare);
    int64_t median_ns = took_ns[times / 2];
    printf("%g\n", (double)median_ns / 1e9);
    for (int waited = 0; !times && waited < 6000 && !has_every_stack(segment); waited++)
        usleep(10000);
    kill(segment->rank.pid, SIGKILL);
    while (fgets(line, sizeof line, output))
        fputs(line, stderr);
    pclose(output);

    struct run run;
    if (run_choose(&run, NULL, NULL, NULL) < 0 || run_open(&run, NULL) < 0 ||
        stored_save(&run, "node", &segment, 1, SAVE_QUICKLY) < 0)
        err(1, "cannot save");
    return 0;
}
