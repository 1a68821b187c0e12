/* heap.h: what the heap recorder tells the runtime's other parts.
 *
 * A block is known if it came from malloc or its kin while recording was on, and has at least
 * HEAP_LARGE bytes. Smaller ones are known while the program allocates few, and when sampled.
 * With RANKWISE_OFF=heap, or under a sanitizer or Valgrind, none is. */
#ifndef RANKWISE_RUNTIME_HEAP_HEAP_H
#define RANKWISE_RUNTIME_HEAP_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { HEAP_LARGE = 64 << 10 };

struct heap_block {
    uintptr_t start;
    size_t size;   /* as the program asked for it */
    uint32_t path; /* the callpath that allocated it, or 0 */
};

/* The watcher thread keeps this at the time of its next look, by CLOCK_MONOTONIC, or at 0 while it
 * is not running. Its being late shows that the process was stopped. */
extern int64_t heap_look_due_ns;

/* The known block that holds ADDRESS. False says nothing about ADDRESS. Takes no lock. */
bool heap_find_block(const void *address, struct heap_block *block);

/* The program's next 10,000 small blocks are known too; many more would slow each free. A
 * recorder's start may call it. */
void heap_know_every_block(void);

/* Have LISTENER called on the freeing thread, just before a known block is freed or reallocated.
 * It may read the block, and must not allocate. There is one listener. */
void heap_listen_to_frees(void (*listener)(const struct heap_block *block));

/* MPI's CALL, made from SITE, is going to write BYTES contiguous bytes at BUFFER. If they pass the
 * end of their block, that is noted for the verdict on a later crash. */
void heap_check_write(uint32_t call, uint64_t site, const void *buffer, uint64_t bytes);

/* This thread is entering, or has left, a library's start-up. All that is allocated in between gets
 * the path of that call, since each stack through cold code costs time and memory. */
void heap_library_starting(void);
void heap_library_started(void);

/* The program has faulted at ADDRESS: note it if that is by a guarded block. Signal-safe. */
void heap_explain_fault(uintptr_t address);

/* From now on fresh blocks are filled with signalling NaNs, even if the heap is not recorded. */
void heap_fill_with_nans(void);

#pragma GCC visibility pop

#endif
