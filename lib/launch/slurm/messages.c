#include "launch/slurm/messages.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>

enum slurm_stop slurm_line_stop(const char *line)
{
    if (!strstr(line, " CANCELLED AT ") ||
        !(strstr(line, "*** JOB ") || strstr(line, " DUE TO ")) ||
        strstr(line, "DUE TO TASK FAILURE"))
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

bool slurm_line_ends_step(const char *line)
{
    return strstr(line, "*** STEP ") && strstr(line, " CANCELLED AT ");
}

/* "srun: error: n1: tasks 0-1: Segmentation fault" */
bool slurm_line_task_end(const char *line, struct slurm_task_end *end)
{
    static const char exited[] = "Exited with exit code ";
    char list[4096];
    int length = 0;
    struct error ignored;
    const char *start = strstr(line, "srun: error: ");
    if (!start)
        return false;
    *end = (struct slurm_task_end){0};
    if (sscanf(start, "srun: error: %255[^: ]: task%*[s ]%4095[0-9,-]: %n", end->host, list,
               &length) < 2 ||
        !length)
        return false;
    const char *how = start + length;
    end->is_out_of_memory = text_starts_with(how, "Out Of Memory");
    end->signal = end->is_out_of_memory ? SIGKILL : signal_described(how);
    if (text_starts_with(how, exited))
        end->status = (int)strtol(how + strlen(exited), NULL, 10);
    if ((end->signal || end->status) && rankset_parse(&end->tasks, list, &ignored) == 0)
        return true;
    rankset_clear(&end->tasks);
    return false;
}

const char *const slurm_telling_words[] = {
    "srun: error", "CANCELLED AT", "oom-kill event", "oom_kill event", "Exceeded job memory", NULL};
