#include "solver/kernel.h"

#include "common/memory.h"

#include <strings.h>

static const struct kernel *const kernels[] = {
#ifdef __x86_64__
    &kernel_avx512,
    &kernel_avx2,
#endif
    &kernel_pair,
};

const struct kernel *kernel_available(int index)
{
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (kernels[i]->runs_here() && index-- == 0)
            return kernels[i];
    return NULL;
}

const struct kernel *kernel_find(const char *name)
{
    const struct kernel *kernel;
    for (int index = 0; (kernel = kernel_available(index)); index++)
        if (!*name || strcasecmp(kernel->name, name) == 0)
            break;
    return kernel;
}
