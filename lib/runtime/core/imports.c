#include "runtime/core/imports.h"

#include "runtime/core/range.h"

#include <sys/mman.h>
#include <unistd.h>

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

static void overwrite(const struct imports *imports, void **slot, void *function)
{
    uintptr_t page_size = getpagesize(), page = (uintptr_t)slot & -page_size;
    bool sealed =
        (uintptr_t)slot >= imports->sealed.low && page + page_size <= imports->sealed.high;
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) < 0)
        return;
    *slot = function;
    if (sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static void redirect_in(const struct imports *imports, int tag, int size_tag,
                        import_chooser *choose)
{
    const ElfW(Rela) *first = table(imports, tag);
    const ElfW(Sym) *symbols = table(imports, DT_SYMTAB);
    const char *names = table(imports, DT_STRTAB);
    for (size_t i = 0; i < imports->tags[size_tag] / sizeof *first; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(first[i].r_info)];
        void *function = symbol->st_name ? choose(names + symbol->st_name, symbol) : NULL;
        if (function)
            overwrite(imports, (void **)(imports->bias + first[i].r_offset), function);
    }
}

void imports_redirect(const struct dl_phdr_info *module, import_chooser *choose)
{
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
    redirect_in(&imports, DT_JMPREL, DT_PLTRELSZ, choose);
    redirect_in(&imports, DT_RELA, DT_RELASZ, choose);
}
