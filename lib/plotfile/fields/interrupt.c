#include "plotfile/fields/interrupt.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static const char *drafts[64];
static sigset_t watched;

void interrupt_hold(void)
{
    pthread_mutex_lock(&lock);
}

void interrupt_allow(void)
{
    pthread_mutex_unlock(&lock);
}

static void replace_draft(const char *old, const char *new)
{
    interrupt_hold();
    size_t i = 0;
    while (i < COUNT_OF(drafts) && drafts[i] != old)
        i++;
    if (i < COUNT_OF(drafts))
        drafts[i] = new;
    interrupt_allow();
}

void interrupt_add_draft(const char *path)
{
    replace_draft(NULL, path);
}

void interrupt_forget_draft(const char *path)
{
    replace_draft(path, NULL);
}

int interrupt_open_output(struct output *output, const char *path, struct error *err)
{
    /* A pipe has no draft, and opening it waits for a reader. */
    if (file_is_stream(path))
        return output_open(output, path, err);
    interrupt_hold();
    int status = output_open(output, path, err);
    if (status == 0)
        interrupt_add_draft(output->temporary);
    interrupt_allow();
    return status;
}

int interrupt_end_output(struct output *output, int status, struct error *err)
{
    interrupt_hold();
    interrupt_forget_draft(output->temporary);
    if (status == 0)
        status = output_commit(output, err);
    output_discard(output);
    interrupt_allow();
    return status;
}

/* The lock is kept, so no draft starts or finishes meanwhile. A draft is renamed first,
 * because its writers would go on making files in it. */
static void *await_signal(void *unused)
{
    int number;
    struct error ignored;
    if (sigwait(&watched, &number) != 0)
        return unused;
    interrupt_hold();
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        char *doomed = drafts[i] ? file_temporary_name(drafts[i]) : NULL;
        if (doomed && rename(drafts[i], doomed) == 0)
            file_remove_tree(doomed, &ignored);
        free(doomed);
    }
    pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    raise(number);
    return unused;
}

void interrupt_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(&watched, numbers[i]);
    }
    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    if (pthread_create(&thread, NULL, await_signal, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
}
