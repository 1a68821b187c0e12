/* malloc and its kin. While nothing is recorded each is a jump to the next library's, which leaves
 * no frame of ours for a sanitizer to see. */
#include "runtime/core/next.h"
#include "runtime/heap/count.h"
#include "runtime/heap/guard.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* It signals as a double, and its low half as a float. No pattern does for both halves too. */
#define SIGNALLING_NAN 0x7ff400007fa00000U
#define SLOW __attribute__((noinline)) static

DECLARE_NEXT(malloc)
DECLARE_NEXT(calloc)
DECLARE_NEXT(realloc)
DECLARE_NEXT(free)
DECLARE_NEXT(memalign)
DECLARE_NEXT(aligned_alloc)
DECLARE_NEXT(posix_memalign)
DECLARE_NEXT(valloc)
DECLARE_NEXT(malloc_usable_size)

#define FOUND(name) ((__typeof__(name) *)next_##name.address)

static bool filling, found_all;

/* All are looked up at the first call of any. Left for later, a lookup could come inside dlerror,
 * and free the message that it is formatting. False for a call that the lookup itself makes: an
 * older dlsym asks for a little memory, and can do without. */
SLOW bool find_all(void)
{
    static RECORDER_TLS volatile bool finding;
    if (finding)
        return false;
    finding = true;
    (void)NEXT(malloc), (void)NEXT(free), (void)NEXT(calloc), (void)NEXT(realloc);
    (void)NEXT(memalign), (void)NEXT(aligned_alloc), (void)NEXT(posix_memalign);
    (void)NEXT(valloc), (void)NEXT(malloc_usable_size);
    finding = false;
    return found_all = true;
}

static bool is_ready(void)
{
    return LIKELY(found_all) || find_all();
}

static bool is_idle(void)
{
    return !count_is_on && !filling && !guard_is_on;
}

void heap_fill_with_nans(void)
{
    filling = true;
    count_slowly();
}

RECORDER_EXPORT size_t malloc_usable_size(void *ptr)
{
    const struct block *guarded = guard_find(ptr);
    return guarded ? guarded->size : NEXT(malloc_usable_size)(ptr);
}

/* All that is usable, so that growing in place by realloc finds NaNs too. */
static void *fill_from(void *memory, size_t offset)
{
    /* MPI's start-up and its helper threads hold none of the program's numbers, and a field that
     * they forget to set may work only while it happens to be zero. */
    if (LIKELY(!filling) || !memory || recorder_inside || recorder_library_depth ||
        recorder_in_helper)
        return memory;
    size_t words = malloc_usable_size(memory) / sizeof(uint64_t);
    for (size_t i = howmany(offset, sizeof(uint64_t)); i < words; i++)
        ((uint64_t *)memory)[i] = SIGNALLING_NAN;
    return memory;
}

static void *try_guarding(size_t size, size_t alignment, uintptr_t caller)
{
    return UNLIKELY(guard_is_on) ? guard_allocate(size, alignment, caller) : NULL;
}

static void *count(void *memory, size_t size, uintptr_t caller)
{
    return memory && count_down(size, caller) ? memory : count_new(memory, size, caller, 0);
}

SLOW void *malloc_slowly(size_t size, uintptr_t caller)
{
    if (!is_ready())
        return NULL;
    if (is_idle())
        return FOUND(malloc)(size);
    void *memory = try_guarding(size, 0, caller);
    return fill_from(memory ? memory : count_new(FOUND(malloc)(size), size, caller, 0), 0);
}

RECORDER_EXPORT void *malloc(size_t size)
{
    if (UNLIKELY(!count_down(size, CALLER)))
        return malloc_slowly(size, CALLER);
    void *memory = FOUND(malloc)(size);
    return LIKELY(memory) ? memory : count_failure(size);
}

SLOW void free_slowly(void *memory)
{
    struct block gone, *guarded = guard_find(memory);
    if (guarded) {
        guard_free(memory, guarded);
    } else if (is_ready()) {
        count_forget(memory, &gone);
        FOUND(free)(memory);
    }
}

RECORDER_EXPORT void free(void *ptr)
{
    if (LIKELY(FOUND(free) && !blocks_may_have(ptr)))
        FOUND(free)(ptr);
    else
        free_slowly(ptr);
}

RECORDER_EXPORT void *calloc(size_t nmemb, size_t size)
{
    size_t bytes;
    if (!is_ready())
        return NULL;
    if (is_idle())
        return FOUND(calloc)(nmemb, size);
    if (__builtin_mul_overflow(nmemb, size, &bytes))
        bytes = SIZE_MAX;
    void *memory = try_guarding(bytes, 0, CALLER);
    return memory ? memory : count(FOUND(calloc)(nmemb, size), bytes, CALLER);
}

/* A guarded block always moves, so that a pointer to the old one faults. */
static void *move(void *old, void *memory, size_t size)
{
    if (old && memory)
        memcpy(memory, old, MIN(size, malloc_usable_size(old)));
    if (memory || !size)
        free_slowly(old);
    return memory;
}

SLOW void *realloc_counted(void *old, size_t size, uintptr_t caller)
{
    const struct block *guarded = guard_find(old);
    if (guarded) {
        guard_check(old, guarded);
        return move(old, size ? malloc_slowly(size, caller) : NULL, size);
    }
    void *fresh = try_guarding(size, 0, caller);
    if (fresh)
        return move(old, fill_from(fresh, 0), size);
    size_t old_size = UNLIKELY(filling) ? malloc_usable_size(old) : 0;
    struct block block;
    /* First, since another thread may be given the same address as soon as it is free. */
    bool was_known = blocks_may_have(old) && count_forget(old, &block);
    uintptr_t old_start = (uintptr_t)old;
    void *memory = FOUND(realloc)(old, size);
    if (!memory && size && was_known)
        count_restore(old_start, &block);
    return fill_from(count(memory, size, caller), old_size);
}

RECORDER_EXPORT void *realloc(void *ptr, size_t size)
{
    if (!is_ready())
        return NULL;
    return is_idle() ? FOUND(realloc)(ptr, size) : realloc_counted(ptr, size, CALLER);
}

static void *allocate_aligned(const struct next_function *function, size_t alignment, size_t size,
                              uintptr_t caller)
{
    if (!is_ready())
        return NULL;
    __typeof__(memalign) *next = (__typeof__(memalign) *)function->address;
    if (is_idle() || !alignment || !powerof2(alignment))
        return next(alignment, size);
    void *memory = try_guarding(size, alignment, caller);
    return fill_from(memory ? memory : count(next(alignment, size), size, caller), 0);
}

RECORDER_EXPORT void *memalign(size_t alignment, size_t size)
{
    return allocate_aligned(&next_memalign, alignment, size, CALLER);
}

RECORDER_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(&next_aligned_alloc, alignment, size, CALLER);
}

RECORDER_EXPORT void *valloc(size_t size)
{
    if (!is_ready())
        return NULL;
    return is_idle() ? FOUND(valloc)(size) : fill_from(count(FOUND(valloc)(size), size, CALLER), 0);
}

RECORDER_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    if (!is_ready())
        return ENOMEM;
    if (is_idle() || alignment < sizeof(void *) || !powerof2(alignment))
        return FOUND(posix_memalign)(memptr, alignment, size);
    void *memory = try_guarding(size, alignment, CALLER);
    int error = memory ? 0 : FOUND(posix_memalign)(memptr, alignment, size);
    if (memory)
        *memptr = memory;
    else
        memory = count(error ? NULL : *memptr, size, CALLER);
    fill_from(memory, 0);
    return error;
}
