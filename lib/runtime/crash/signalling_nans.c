/* Filling fresh heap memory with signalling NaNs. Otherwise each call is one jump to libc's. */
#include "runtime/core/next.h"
#include "runtime/crash/traps.h"

#include <malloc.h>
#include <stdlib.h>

/* It signals as a double, and its low half as a float. No pattern does for both halves too. */
#define PATTERN 0x7ff400007fa00000U

DECLARE_NEXT(malloc)
DECLARE_NEXT(realloc)
DECLARE_NEXT(memalign)
DECLARE_NEXT(aligned_alloc)
DECLARE_NEXT(posix_memalign)

static bool filling;

/* All that is usable, so that growing in place by realloc finds NaNs too. */
static void *fill_from(void *memory, size_t offset)
{
    /* MPI's start-up and its helper threads hold none of the program's numbers, and a field that
     * they forget to set may work only while it happens to be zero. */
    bool programs = !recorder_inside && !recorder_library_depth && !recorder_in_helper;
    size_t words = memory && programs ? malloc_usable_size(memory) / sizeof(uint64_t) : 0;
    for (size_t i = (offset + sizeof(uint64_t) - 1) / sizeof(uint64_t); i < words; i++)
        ((uint64_t *)memory)[i] = PATTERN;
    return memory;
}

__attribute__((noinline)) static void *malloc_slowly(size_t size)
{
    /* Left for later, realloc's lookup could come inside dlerror, and free the message that it is
     * formatting. There is no such message before the first malloc. */
    (void)NEXT(realloc);
    return filling ? fill_from(NEXT(malloc)(size), 0) : NEXT(malloc)(size);
}

RECORDER_EXPORT void *malloc(size_t size)
{
    __typeof__(malloc) *next = (__typeof__(malloc) *)next_malloc.address;
    return LIKELY(next && !filling) ? next(size) : malloc_slowly(size);
}

RECORDER_EXPORT void *realloc(void *ptr, size_t size)
{
    if (LIKELY(!filling))
        return NEXT(realloc)(ptr, size);
    size_t old_size = malloc_usable_size(ptr);
    return fill_from(NEXT(realloc)(ptr, size), old_size);
}

RECORDER_EXPORT void *memalign(size_t alignment, size_t size)
{
    void *memory = NEXT(memalign)(alignment, size);
    return filling ? fill_from(memory, 0) : memory;
}

RECORDER_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    void *memory = NEXT(aligned_alloc)(alignment, size);
    return filling ? fill_from(memory, 0) : memory;
}

RECORDER_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    int error = NEXT(posix_memalign)(memptr, alignment, size);
    if (filling && !error)
        fill_from(*memptr, 0);
    return error;
}

static void start(void)
{
    filling = traps_wants_signalling_nans();
}

RECORDER_PART(signalling_nans) = {.start = start};
