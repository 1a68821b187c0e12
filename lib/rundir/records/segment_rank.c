/* Keeping the rank's own record up to date. */
#include "rundir/records/segment.h"

#include "common/sigsafe/safe_text.h"

#include <string.h>

static const char *after_label(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    return found ? found + strlen(label) : NULL;
}

static void measure_memory_and_cores(struct rank_record *rank)
{
    char status[4096];
    safe_read_proc(rank->pid, "status", status, sizeof status);
    int64_t now_kib = safe_number(after_label(status, "\nVmRSS:"));
    int64_t peak_kib = safe_number(after_label(status, "\nVmHWM:"));
    if (now_kib >= 0)
        rank->memory_bytes = now_kib * 1024;
    if (peak_kib * 1024 > (int64_t)rank->peak_memory_bytes)
        rank->peak_memory_bytes = peak_kib * 1024;

    const char *cores = after_label(status, "\nCpus_allowed_list:\t");
    size_t length = cores ? strcspn(cores, "\n") : 0;
    if (length >= sizeof rank->cores)
        for (length = sizeof rank->cores - 1; length && cores[length] != ',';)
            length--;
    if (length) {
        memcpy(rank->cores, cores, length);
        rank->cores[length] = '\0';
    }
}

static void measure_cpu_time(struct rank_record *rank)
{
    enum { FIELDS_AFTER_NAME = 12, NS_PER_JIFFY = 10000000 };
    char stat[1024];
    safe_read_proc(rank->pid, "stat", stat, sizeof stat);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    if (field && strchr(field + 1, ' ')) {
        rank->user_ns = safe_number(field) * NS_PER_JIFFY;
        rank->system_ns = safe_number(strchr(field + 1, ' ')) * NS_PER_JIFFY;
    }
}

static void measure_queueing(struct rank_record *rank)
{
    char figures[128];
    safe_read_proc(rank->pid, "schedstat", figures, sizeof figures);
    int64_t queued_ns = safe_number(strchr(figures, ' '));
    if (queued_ns >= 0)
        rank->queued_ns = queued_ns;
}

void segment_measure(struct segment *segment)
{
    segment_check(segment);
    measure_memory_and_cores(&segment->rank);
    measure_cpu_time(&segment->rank);
    measure_queueing(&segment->rank);
}

void segment_end(struct segment *segment, enum rank_state state, int status)
{
    struct rank_record *rank = &segment->rank;
    segment_check(segment);
    if (rank->state == RANK_RUNNING)
        rank->end = instant_now();
    rank->status = status;
    __atomic_store_n(&rank->state, state, __ATOMIC_RELEASE);
    segment_check(segment); /* so that a later repair keeps this */
}
