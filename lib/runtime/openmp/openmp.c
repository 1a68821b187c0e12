/* The recorder of threads. */
#include "common/sigsafe/rank_list.h"
#include "launch/slurm/step.h"
#include "runtime/core/recorder.h"
#include "runtime/openmp/gomp.h"

#include <fcntl.h>
#include <unistd.h>

static uint32_t threads_a_core(void)
{
    char list[64] = "";
    int fd =
        open("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, list, sizeof list - 1);
    if (fd >= 0)
        close(fd);
    list[got > 0 ? got - 1 : 0] = '\0';
    uint32_t count = 0;
    struct rank_range range;
    for (const char *cursor = list; *list && rank_list_next(&cursor, &range) > 0;)
        count += (uint32_t)(range.last - range.first + 1);
    return count ? count : 1;
}

static void start(void)
{
    uint32_t cpus = slurm_step_cpus_per_task();
    struct allotment_record *allotment = cpus > 1 ? SEGMENT_ADD(recorder_segment, allotment) : NULL;
    if (allotment)
        *allotment = (struct allotment_record){cpus, cpus / threads_a_core()};
    gomp_start();
}

RECORDER_PART(openmp) = {.name = "openmp", .start = start};
