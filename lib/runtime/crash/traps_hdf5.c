/* HDF5 1.14 raises floating-point exceptions as it starts. Exporting wrappers would come between
 * every program and its HDF5, of which Python may load several. So calls are diverted only once
 * traps are asked for, by rewriting the modules' import tables. */
#include "runtime/core/imports.h"
#include "runtime/crash/crash.h"
#include "runtime/crash/traps.h"

#include <dlfcn.h>
#include <string.h>

static int open_masked(void), initialise_masked(void);

/* Programs call the first through HDF5's macros, and HDF5's other functions call the second. */
static struct diversion {
    const char *name;
    int (*ours)(void), (*theirs)(void);
} diversions[] = {{"H5open", open_masked, NULL}, {"H5_init_library", initialise_masked, NULL}};

enum { DIVERSIONS = sizeof diversions / sizeof *diversions };

static int call_masked(const struct diversion *diversion)
{
    crash_library_starting();
    int result = diversion->theirs();
    crash_library_started();
    return result;
}

static int open_masked(void)
{
    return call_masked(&diversions[0]);
}

static int initialise_masked(void)
{
    return call_masked(&diversions[1]);
}

static void *choose_ours(const char *name, const ElfW(Sym) * symbol)
{
    (void)symbol;
    for (size_t i = 0; i < DIVERSIONS; i++)
        if (diversions[i].theirs && strcmp(name, diversions[i].name) == 0)
            return (void *)diversions[i].ours;
    return NULL;
}

static int divert_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    imports_redirect(module, choose_ours);
    return 0;
}

void traps_spare_hdf5(void)
{
    for (size_t i = 0; i < DIVERSIONS; i++)
        diversions[i].theirs = (int (*)(void))dlsym(RTLD_DEFAULT, diversions[i].name);
    if (diversions[0].theirs)
        dl_iterate_phdr(divert_module, NULL);
    else
        dlerror(); /* the program must not find our failed lookup there */
}
