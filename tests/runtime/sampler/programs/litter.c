/* Sleeps in frames of many sizes, whose arrays still hold the return addresses of earlier calls. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static void

static volatile double sink;

static int compare(const void *left, const void *right)
{
    sink = drand48();
    return *(const int *)left - *(const int *)right;
}

APART work(void)
{
    char text[64];
    int numbers[] = {5, 3, 8, 1, 9, 2, 7, 4};
    struct timespec now;
    snprintf(text, sizeof text, "%g", sink);
    sink = atof(text);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    clock_gettime(CLOCK_MONOTONIC, &now);
    sink = drand48();
}

APART asleep(int length)
{
    volatile char array[length];
    array[0] = 0;
    usleep(15000);
    sink = array[0];
}

int main(void)
{
    void (*volatile through_pointer)(int) = asleep;
    for (int length = 16; length < 4000; length += length / 4) {
        work();
        asleep(length);
        work();
        through_pointer(length);
    }
    return 0;
}
