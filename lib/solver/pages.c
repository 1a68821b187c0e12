#include "solver/pages.h"

#include "common/error.h"
#include "common/text.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

int pages_map(struct pages *pages, size_t cell_count, struct error *err)
{
    size_t wanted = cell_count * sizeof(double), bytes = wanted + 2 * (size_t)HUGE_PAGE;
    *pages = (struct pages){0};
    if (wanted == 0)
        return 0;
    char *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return error_system(err, "a rank needs %s for its cells; use more nodes or fewer cells",
                            text_bytes((double)wanted).text);
    if (wanted >= HUGE_PAGE / 8)
        madvise(mapping, bytes, MADV_HUGEPAGE);
    *pages = (struct pages){(double *)(mapping + -(uintptr_t)mapping % HUGE_PAGE), mapping, bytes};
    return 0;
}

void pages_unmap(struct pages *pages)
{
    if (pages->mapping)
        munmap(pages->mapping, pages->bytes);
    *pages = (struct pages){0};
}
