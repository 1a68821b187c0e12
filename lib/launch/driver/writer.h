/* writer.h: all that the command which starts the ranks does in the run's folder. A process of its
 * own does it, so that a file system which has stopped holds up neither the job's output nor its
 * signals nor its end. */
#ifndef RANKWISE_LAUNCH_DRIVER_WRITER_H
#define RANKWISE_LAUNCH_DRIVER_WRITER_H

#include "rundir/folder/run.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct writer_settings {
    struct run run;
    uint64_t key;
    bool name_may_be_taken;
    bool collects;
    bool launcher_may_hang;
};

struct writer {
    int socket; /* readable when writer_hear has something; -1 if there is no writer */
    pid_t pid;
    struct run run; /* as claimed, or as asked for if that failed or is slow */
    bool has_folder;
    bool is_behind; /* output is being left out of the log */
};

void writer_start(struct writer *writer, const struct writer_settings *settings);

enum { WRITER_LARGEST_OUTPUT = 1 << 16 };
void writer_log(struct writer *writer, const char *bytes, size_t size);
/* Have the agents save every rank's stacks and then send it SIGNAL. */
void writer_order_stop(struct writer *writer, int signal);
/* Have them send each rank SIGUSR1 or SIGUSR2. */
void writer_order_signal(struct writer *writer, int signal);

enum writer_news { WRITER_NOTHING, WRITER_CANNOT_ORDER, WRITER_LAUNCHER_HANGS };
enum writer_news writer_hear(struct writer *writer);

/* The launcher has exited with STATUS. Record that, print the verdict, and return the job's status,
 * which is that of the rank that failed if the launcher gave its own signal instead. */
int writer_finish(struct writer *writer, int status);

#endif
