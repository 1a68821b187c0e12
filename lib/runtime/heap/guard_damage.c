#include "runtime/heap/guard_damage.h"

#include "runtime/heap/sites.h"
#include "runtime/unwind/memory.h"

#include <sys/param.h>

bool guard_is_on;
size_t guard_page;

struct range guard_pages_of(uintptr_t start, size_t size)
{
    return (struct range){start / guard_page * guard_page, roundup(start + size, guard_page)};
}

void guard_note(enum heap_damage_kind kind, const struct block *block, int64_t offset)
{
    sites_note_damage((struct heap_damage_record){.kind = kind,
                                                  .block_bytes = block->size,
                                                  .offset = offset,
                                                  .allocated = block->path,
                                                  .freed = block->freed_path});
}

int64_t guard_find_written_margin(uintptr_t start, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)start;
    struct range pages = guard_pages_of(start, size);
    for (size_t i = size; start + i < pages.high; i++)
        if (bytes[i] != MARGIN_BYTE)
            return (int64_t)i;
    for (int64_t i = 1; i <= (int64_t)MIN(start - pages.low, FRONT_MARGIN); i++)
        if (bytes[-i] != MARGIN_BYTE)
            return -i;
    return 0;
}

static void explain_if_near(uintptr_t start, struct block *block, void *context)
{
    uintptr_t address = *(const uintptr_t *)context;
    struct range pages = guard_pages_of(start, block->size);
    bool is_freed = block->flags & BLOCK_FREED;
    if (block->flags & BLOCK_GUARDED && address >= pages.low - guard_page &&
        address < pages.high + guard_page && (is_freed || !range_has(pages, address)))
        guard_note(is_freed ? HEAP_USE_AFTER_FREE : HEAP_OUT_OF_BOUNDS, block,
                   (int64_t)(address - start));
}

void heap_explain_fault(uintptr_t address)
{
    if (guard_is_on)
        blocks_visit(explain_if_near, &address);
}

static void check_live(uintptr_t start, struct block *block, void *found)
{
    if (*(bool *)found || (block->flags & (BLOCK_GUARDED | BLOCK_FREED)) != BLOCK_GUARDED)
        return;
    int64_t offset = guard_find_written_margin(start, block->size);
    if ((*(bool *)found = offset))
        guard_note(HEAP_MARGIN_WRITTEN, block, offset);
}

static void check_every_block(void *found)
{
    blocks_visit(check_live, found);
}

void guard_check_all(void)
{
    static bool found;
    if (guard_is_on)
        memory_guard(check_every_block, &found); /* another thread may be freeing one */
}
