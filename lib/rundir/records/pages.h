/* pages.h: mapping memory by bare system calls, since MPI libraries put hooks that take locks on
 * the C library's functions. Signal-safe. Private to this folder. */
#ifndef RANKWISE_RUNDIR_RECORDS_PAGES_H
#define RANKWISE_RUNDIR_RECORDS_PAGES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline char *pages_address(long result)
{
    return result == -1 ? NULL : (char *)result; /* NOLINT(performance-no-int-to-ptr) */
}

/* At AT, or anywhere if that is NULL; of FD, or private zeros if that is -1. NULL on failure. */
static inline char *pages_map(char *at, size_t size, int rights, int fd, uint64_t offset)
{
    int flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) | (at ? MAP_FIXED : 0);
    return pages_address(
        syscall(SYS_mmap, at, size, (long)rights, (long)(flags | MAP_NORESERVE), (long)fd, offset));
}

/* It may move. NULL on failure, which leaves it as it was. */
static inline char *pages_extend(char *at, size_t old_size, size_t size)
{
    return pages_address(syscall(SYS_mremap, at, old_size, size, (long)MREMAP_MAYMOVE));
}

static inline bool pages_allow_writing(char *at, size_t size)
{
    return syscall(SYS_mprotect, at, size, (long)(PROT_READ | PROT_WRITE)) == 0;
}

static inline void pages_unmap(char *at, size_t size) /* accepts NULL */
{
    if (at)
        syscall(SYS_munmap, at, size);
}

#endif
