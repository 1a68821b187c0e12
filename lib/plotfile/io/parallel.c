#include "plotfile/io/parallel.h"

#include "common/error.h"
#include "common/text.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

struct job {
    parallel_task *run;
    void *context;
    int64_t count;
    bool shared;
    _Atomic int64_t next;
    atomic_bool failed;
};

struct worker {
    struct job *job;
    int number;
    pthread_t thread;
    int64_t failed_task; /* the job's count if none */
    struct error err;
};

static _Thread_local bool in_shared_job;
static _Thread_local void (*report)(const char *what, uint64_t done, uint64_t total);

void parallel_report_to(void (*progress)(const char *what, uint64_t done, uint64_t total))
{
    report = progress;
}

static int64_t thread_count(void)
{
    const char *text = getenv("RANKWISE_THREADS");
    int64_t count;
    cpu_set_t allowed;
    if (in_shared_job)
        return 1;
    if (text && text_to_integer(text, &count) && count > 0)
        return count;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : PARALLEL_MOST;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct job *job = worker->job;
    bool nested = in_shared_job;
    in_shared_job |= job->shared;
    for (int64_t task; !job->failed && (task = job->next++) < job->count;) {
        if (report && !nested)
            report("working", task, job->count);
        if (job->run(job->context, worker->number, task, &worker->err) < 0) {
            worker->failed_task = task;
            job->failed = true;
        }
    }
    if (report && !nested)
        report("working", job->count, job->count);
    in_shared_job = nested;
    return NULL;
}

int parallel_for(int64_t count, int most, parallel_task *run, void *context, struct error *err)
{
    int64_t wanted = count > 1 ? thread_count() : 1;
    wanted = wanted < most ? wanted : most;
    struct job job = {.run = run, .context = context, .count = count, .shared = wanted > 1};
    struct worker workers[PARALLEL_MOST];

    /* The caller is worker 0, so the job gets done even if no thread can be started. */
    workers[0] = (struct worker){.job = &job, .failed_task = count};
    int started = 1;
    for (; started < wanted && started < PARALLEL_MOST && started < count; started++) {
        struct worker *worker = &workers[started];
        *worker = (struct worker){.job = &job, .number = started, .failed_task = count};
        if (pthread_create(&worker->thread, NULL, work, worker) != 0)
            break;
    }
    work(&workers[0]);

    const struct worker *first = &workers[0];
    for (int i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].failed_task < first->failed_task)
            first = &workers[i];
    }
    if (job.failed)
        *err = first->err;
    return job.failed ? -1 : 0;
}
