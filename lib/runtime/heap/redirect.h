/* redirect.h: functions that are counted by rewriting their callers' imports, as it would not be
 * safe to export them.
 *
 * Open MPI and UCX look mmap and munmap up by name and patch their code. Finding ours, they would
 * miss what libc's own free unmaps. And there may be no `operator new` for ours to pass on to. */
#ifndef RANKWISE_RUNTIME_HEAP_REDIRECT_H
#define RANKWISE_RUNTIME_HEAP_REDIRECT_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Count the anonymous mappings that the program itself makes, and Python. */
void redirect_mappings(void);

/* Count `new` and `delete` where an allocator such as jemalloc has its own, which pass malloc by.
 * Returns whether it has. */
bool redirect_operators(void);

#pragma GCC visibility pop

#endif
