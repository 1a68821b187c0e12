#include "launch/slurm/messages.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/rankset.h"
#include "common/text.h"

#include <stdlib.h>

enum slurm_stop slurm_line_stop(const char *line)
{
    if (!strstr(line, " CANCELLED AT ") || !(strstr(line, "*** JOB ") || strstr(line, " DUE TO ")))
        return SLURM_NOT_STOPPED;
    return strstr(line, "DUE TO TIME LIMIT")     ? SLURM_TIME_LIMIT
           : strstr(line, "DUE TO NODE FAILURE") ? SLURM_NODE_FAILURE
           : strstr(line, "DUE TO PREEMPTION")   ? SLURM_PREEMPTED
           : strstr(line, "DUE TO JOB REQUEUE")  ? SLURM_REQUEUED
                                                 : SLURM_CANCELLED;
}

bool slurm_line_cancels(const char *line, const char *job)
{
    if (slurm_line_stop(line) != SLURM_CANCELLED || strstr(line, " DUE TO "))
        return false;
    char *start = xasprintf("*** JOB %s ON ", job);
    bool found = strstr(line, start);
    free(start);
    return found;
}

bool slurm_line_is_out_of_memory(const char *line)
{
    return strstr(line, "oom-kill") || strstr(line, "oom_kill") ||
           strstr(line, ": Out Of Memory") || strstr(line, "Exceeded job memory");
}

bool slurm_line_is_srun_error(const char *line)
{
    return text_starts_with(line, "srun: error");
}

/* "srun: error: n1: tasks 0-1: Segmentation fault" */
void slurm_line_add_crashed_tasks(const char *line, struct rankset *tasks)
{
    static const char *const faults[] = {": Segmentation", ": Floating",
                                         ": Abort",        ": Bus",
                                         ": Illegal",      ": Exited with exit code 2"};
    const char *at = slurm_line_is_srun_error(line) ? strstr(line, ": task") : NULL;
    if (!at)
        return;
    at += strcspn(at, "0123456789");
    size_t length = strcspn(at, ":");
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (text_starts_with(at + length, faults[i])) {
            struct error ignored;
            char *list = xstrndup(at, length);
            rankset_parse(tasks, list, &ignored);
            free(list);
        }
}
