#include "runtime/core/imports.h"
#include "runtime/heap/count.h"
#include "runtime/heap/redirect.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static size_t whole_pages(size_t size)
{
    return roundup(size, (size_t)getpagesize());
}

static void keep_part(uintptr_t low, uintptr_t high, struct block block)
{
    block.size = high - low;
    if (low < high)
        count_restore(low, &block);
}

/* Returns whether the range began in a counted mapping. */
static bool forget_range(const void *address, size_t size)
{
    uintptr_t at = (uintptr_t)address, end = at + whole_pages(size), start;
    struct block block;
    while (at < end && (start = blocks_holding(at, &block)) && block.flags & BLOCK_MAPPED &&
           count_forget((const void *)start, &block)) {
        keep_part(start, at, block);
        keep_part(end, start + block.size, block);
        at = start + block.size;
    }
    return at != (uintptr_t)address;
}

static void *count_mapping(void *memory, size_t size, uintptr_t caller)
{
    if (memory == MAP_FAILED && errno == ENOMEM)
        count_failure(size);
    else if (memory != MAP_FAILED && size >= HEAP_LARGE)
        count_new(memory, whole_pages(size), caller, BLOCK_MAPPED);
    return memory;
}

static void *counted_mmap(void *address, size_t size, int rights, int flags, int fd, off_t offset)
{
    void *memory = mmap(address, size, rights, flags, fd, offset);
    if (flags & MAP_FIXED && memory != MAP_FAILED)
        forget_range(memory, size);
    /* Programs try for huge pages, and do without. */
    bool is_heap = flags & MAP_ANONYMOUS && rights & PROT_WRITE &&
                   !(flags & MAP_HUGETLB && memory == MAP_FAILED);
    return is_heap ? count_mapping(memory, size, CALLER) : memory;
}

static int counted_munmap(void *address, size_t size)
{
    forget_range(address, size);
    return munmap(address, size);
}

static void *counted_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(more, void *) : NULL;
    va_end(more);
    bool was_counted = forget_range(old, old_size);
    void *memory = mremap(old, old_size, size, flags, wanted);
    if (was_counted && memory == MAP_FAILED)
        count_mapping(old, old_size, CALLER);
    return was_counted && flags & MREMAP_MAYMOVE ? count_mapping(memory, size, CALLER) : memory;
}

/* A symbol with a value is the module's own, or stands for the function throughout the process. */
static void *choose(const char *name, const ElfW(Sym) * symbol)
{
    if (name[0] != 'm' || symbol->st_value)
        return NULL;
    if (strcmp(name, "mmap") == 0 || strcmp(name, "mmap64") == 0)
        return (void *)counted_mmap;
    if (strcmp(name, "munmap") == 0)
        return (void *)counted_munmap;
    return strcmp(name, "mremap") == 0 ? (void *)counted_mremap : NULL;
}

/* Other libraries' mappings are mostly an allocator's, or MPI's. */
static int redirect_if_programs(struct dl_phdr_info *module, size_t size, void *seen)
{
    (void)size;
    if ((*(unsigned *)seen)++ == 0 || strstr(module->dlpi_name, "/libpython"))
        imports_redirect_foreign(module, choose);
    return 0;
}

void redirect_mappings(void)
{
    dl_iterate_phdr(redirect_if_programs, &(unsigned){0});
}
