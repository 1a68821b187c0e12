/* HDF5 1.14 raises floating-point exceptions as it starts. Exporting wrappers would come between
 * every program and its HDF5, of which Python may load several. So calls are diverted only once
 * traps are asked for, by rewriting the modules' import tables. */
#include "runtime/crash/crash.h"
#include "runtime/crash/traps.h"
#include "runtime/unwind/memory.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

struct imports {
    uintptr_t bias;
    uintptr_t tags[DT_NUM];
    struct range sealed; /* made read-only after relocation */
};

static const void *table(const struct imports *imports, int tag)
{
    /* The loader leaves these relative where the dynamic section is read-only. */
    uintptr_t address = imports->tags[tag];
    return (const void *)(address < imports->bias ? address + imports->bias : address);
}

static void divert(const struct imports *imports, uintptr_t slot, int (*ours)(void))
{
    uintptr_t page_size = getpagesize(), page = slot & -page_size;
    bool sealed = slot >= imports->sealed.low && page + page_size <= imports->sealed.high;
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) < 0)
        return;
    *(int (**)(void))slot = ours;
    if (sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static void divert_in(const struct imports *imports, int tag, int size_tag)
{
    const ElfW(Rela) *first = table(imports, tag);
    const ElfW(Sym) *symbols = table(imports, DT_SYMTAB);
    const char *names = table(imports, DT_STRTAB);
    for (size_t i = 0; i < imports->tags[size_tag] / sizeof *first; i++) {
        const char *name = names + symbols[ELF64_R_SYM(first[i].r_info)].st_name;
        for (size_t which = 0; which < DIVERSIONS; which++)
            if (diversions[which].theirs && strcmp(name, diversions[which].name) == 0)
                divert(imports, imports->bias + first[i].r_offset, diversions[which].ours);
    }
}

static int divert_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct imports imports = {.bias = module->dlpi_addr};
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t low = imports.bias + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            imports.sealed = (struct range){low, low + segment->p_memsz};
        for (const ElfW(Dyn) *entry = (const ElfW(Dyn) *)low;
             segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
                imports.tags[entry->d_tag] = entry->d_un.d_val;
    }
    divert_in(&imports, DT_JMPREL, DT_PLTRELSZ);
    divert_in(&imports, DT_RELA, DT_RELASZ);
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
