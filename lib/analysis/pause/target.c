#include "analysis/pause/pause.h"

#include "analysis/attach/attach.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "launch/locate/locate.h"
#include "launch/slurm/queue.h"
#include "rundir/live/live.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Learn the job's size and plain id, which for a task of an array is not the one that users see. */
static int find_job(struct target *target, const char *job, struct error *err)
{
    if (!*job || job[strspn(job, "0123456789_+")])
        return error_set(err, "%s: no such folder, job or process", job);
    struct slurm_job found;
    if (slurm_find_running_job(job, &found, err) < 0)
        return -1;
    struct error unrecorded;
    char *number = xasprintf("%lld", (long long)found.number);
    target->job = found.number;
    target->job_nodes = found.nodes;
    target->folder = locate_job_run(number, &unrecorded);
    free(number);
    slurm_job_clear(&found);
    return 0;
}

/* Of a run under Rankwise, naming ranks by their pids asks for those alone. */
static void choose_named_ranks(struct target *target)
{
    struct heartbeats beats = {0};
    struct error ignored;
    char host[sizeof beats.nodes[0]->host] = "";
    bool chosen = target->only.range_count;
    gethostname(host, sizeof host - 1);
    heartbeats_read(&beats, target->folder, &ignored);
    for (size_t n = 0; !chosen && n < beats.count; n++)
        for (uint32_t i = 0;
             strcmp(beats.nodes[n]->host, host) == 0 && i < beats.nodes[n]->rank_count; i++)
            if (rankset_has(&target->pids, beats.nodes[n]->ranks[i].pid))
                rankset_add(&target->only, beats.nodes[n]->ranks[i].rank);
    heartbeats_clear(&beats);
}

static int find_pids(struct target *target, char *const *words, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (words[i][strspn(words[i], "0123456789, \n")] ||
            rankset_parse(&target->pids, words[i], err) < 0)
            return error_set(err, "'%s' is not a process id", words[i]);
    struct error unrecorded;
    if ((target->folder = live_find_pid(target->pids.ranges[0].first, &unrecorded)))
        choose_named_ranks(target);
    return 0;
}

/* A number can be both a job and a process. */
static bool is_pid_of_a_rank(const char *word)
{
    int64_t pid;
    if (!text_to_integer(word, &pid) || pid <= 1 || pid > INT32_MAX || !process_state((pid_t)pid))
        return false;
    struct processes found = {0};
    processes_add_pid(&found, (int32_t)pid);
    bool ranked = found.items[0].rank >= 0;
    free(found.items);
    return ranked;
}

int target_find(struct target *target, enum target_kind kind, char *const *words, size_t count,
                struct error *err)
{
    const char *word = words[0];
    bool number = !word[strspn(word, "0123456789_+,")];
    if (kind == TARGET_JOB)
        return find_job(target, word, err);
    if (kind == TARGET_PIDS || count > 1 || (number && strchr(word, ',')) || is_pid_of_a_rank(word))
        return find_pids(target, words, count, err);
    if (!number || access(word, F_OK) == 0)
        return (target->folder = live_find_in(word, err)) ? 0 : -1;
    if (find_job(target, word, err) == 0)
        return 0;
    if (!process_state((pid_t)safe_number(word)))
        return error_set(err, "%s is neither a running Slurm job nor a process on this node", word);
    return find_pids(target, words, count, err);
}

void target_clear(struct target *target)
{
    free(target->folder);
    rankset_clear(&target->pids);
    rankset_clear(&target->only);
}
