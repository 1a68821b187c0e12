/* Some of LAPACK's eigensolvers divide by zero to learn whether they may compute with infinities,
 * and then do. With traps on they may not, and once told so they take a method that needs none. */
#include "runtime/core/imports.h"
#include "runtime/crash/traps.h"

#include <string.h>

static long may_use_infinities(void)
{
    return 0;
}

/* Python's packages carry copies whose names have a prefix, or "64_" after them. */
static void *choose_ours(const char *name, const ElfW(Sym) * symbol)
{
    (void)symbol;
    return strstr(name, "ieeeck_") ? (void *)may_use_infinities : NULL;
}

static int divert_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    imports_redirect(module, choose_ours);
    return 0;
}

static int has_new_modules(struct dl_phdr_info *module, size_t size, void *unused)
{
    static unsigned long long loads_seen; /* the loader's lock guards it */
    (void)size, (void)unused;
    bool is_new = loads_seen != module->dlpi_adds;
    loads_seen = module->dlpi_adds;
    return is_new ? 1 : -1;
}

void traps_spare_lapack(void)
{
    if (dl_iterate_phdr(has_new_modules, NULL) > 0)
        dl_iterate_phdr(divert_module, NULL);
}
