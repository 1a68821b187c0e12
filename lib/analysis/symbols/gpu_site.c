#include "analysis/symbols/gpu_site.h"

#include "common/memory.h"
#include "rundir/records/view.h"

#include <string.h>

const char *gpu_kernel_name(struct symbols *symbols, const struct view *view, uint32_t site,
                            uint32_t kernel)
{
    const struct gpu_site_record *record = VIEW_GET(view, gpu_site, site);
    const char *name = view_text(view, kernel || !record ? kernel : record->kernel);
    return *name ? symbols_frame(symbols, name, NULL, 0, NULL).function : NULL;
}

/* These launch every kernel of a program from a few lines of their own. */
static bool is_framework(const struct frame *frame)
{
    static const char *const names[] = {"amrex::", "Kokkos::", "RAJA::", "thrust::", "cub::"};
    for (size_t i = 0; frame->function && i < COUNT_OF(names); i++)
        if (strncmp(frame->function, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

/* The CUDA runtime is mostly linked into the program, where it has neither names nor lines. nvcc
 * gives each kernel a host function of the same name, whose line is that of the definition. */
static int merit_of(const struct frame *frame, const char *kernel)
{
    if (!frame->own || !frame->function || frame->function == kernel)
        return 0;
    return !frame->line ? 1 : is_framework(frame) ? 2 : 3;
}

const struct frame *gpu_site_frame(struct symbols *symbols, const struct view *view, uint32_t site)
{
    const struct gpu_site_record *record = VIEW_GET(view, gpu_site, site);
    const char *kernel = gpu_kernel_name(symbols, view, site, 0);
    const struct frame *best = NULL;
    int most = 0;
    for (size_t i = 0; record && i < GPU_SITE_FRAMES && record->frames[i] && most < 3; i++) {
        const struct place *place = symbols_in_view(symbols, view, record->frames[i]);
        for (const struct frame *frame = place->frames; frame < place->frames + place->count;
             frame++)
            if (merit_of(frame, kernel) > most)
                most = merit_of(best = frame, kernel);
    }
    return best;
}
