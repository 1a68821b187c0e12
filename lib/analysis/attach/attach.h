/* attach.h: stacks of processes that have no Rankwise runtime, by ptrace.
 *
 * This runs as a short-lived process on each node, so that the kernel lets go of every thread
 * however it ends. It answers in short lines that each stand alone, since srun interleaves them:
 *
 *   frame RANK PID HOST TID ADDRESS BUILD-ID PATH      innermost first; RANK is -1 if not known
 *   frame RANK PID HOST TID LINE =FUNCTION FILE        one of Python; its line is in hex
 *   frame RANK PID HOST TID 0 = TEXT                   what the interpreter waits for
 *   refused REASON                                     a sentence
 */
#ifndef RANKWISE_ANALYSIS_ATTACH_ATTACH_H
#define RANKWISE_ANALYSIS_ATTACH_ATTACH_H

#include <stdint.h>
#include <stdio.h>

struct process {
    int32_t pid, rank;
};

/* A zeroed struct is the empty list; free `items`. */
struct processes {
    struct process *items;
    size_t count;
};

/* Add the ranks that PID has started on this node; with none, PID itself. */
void processes_add_pid(struct processes *found, int32_t pid);
/* Add this node's ranks of a Slurm job. */
void processes_add_job(struct processes *found, int64_t job);

/* Print PROCESS's lines. Each thread is stopped only while its stack is read. */
void attach_print_stacks(FILE *out, struct process process);

/* Print the Python stack and locals, if it has any, of the thread that a gdb above this process has
 * stopped. FROM_GDB has the answer to its `thread` command. */
void attach_print_python(FILE *out, FILE *from_gdb);

#endif
