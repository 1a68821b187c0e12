#include "runtime/core/imports.h"

#include "runtime/core/dynamic.h"
#include "runtime/core/exports.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct dynamic_section find_section(const struct dl_phdr_info *info)
{
    struct dynamic_section section = {.bias = info->dlpi_addr};
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            section.entries = (const Elf64_Dyn *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    return section;
}

/* That of the page at ADDRESS, or PROT_NONE if it is not in this object. */
static int protection_at(const struct dl_phdr_info *info, const void *address)
{
    int protection = PROT_NONE;
    uintptr_t at = (uintptr_t)address - info->dlpi_addr;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t end = segment->p_vaddr + segment->p_memsz;
        if (at < segment->p_vaddr || at >= end)
            continue;
        if (segment->p_type == PT_GNU_RELRO && at < (end & -(uintptr_t)getpagesize()))
            return PROT_READ;
        if (segment->p_type == PT_LOAD)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool protect(const void *address, size_t size, int protection)
{
    uintptr_t page = (uintptr_t)address & -(uintptr_t)getpagesize();
    return mprotect((void *)page, (uintptr_t)address + size - page, protection) == 0;
}

/* The new value for SLOT, which holds the address of SYMBOL; or UNCHANGED. */
#define UNCHANGED ((void *)-1)
typedef void *slot_chooser(const char *name, const ElfW(Sym) * symbol, void *const *slot,
                           void *context);

enum { ALL_SYMBOLS = INT32_MAX };

/* Symbols that a module lacks come first, before those in its hash table. But a program at a fixed
 * address also has there those whose address it takes. */
static uint32_t count_foreign(const struct dl_phdr_info *module)
{
    const uint32_t *table = dynamic_table(find_section(module), DT_GNU_HASH);
    return table && table[1] > 1 && module->dlpi_addr ? table[1] : ALL_SYMBOLS;
}

static void rewrite_table(const struct dl_phdr_info *module, int tag, int size_tag,
                          uint32_t symbol_count, slot_chooser *choose, void *context)
{
    struct dynamic_section section = find_section(module);
    size_t bytes = dynamic_value(section, size_tag);
    const ElfW(Rela) *relocations = dynamic_table(section, tag);
    const ElfW(Sym) *symbols = dynamic_table(section, DT_SYMTAB);
    const char *names = dynamic_table(section, DT_STRTAB);
    for (size_t i = 0; i < bytes / sizeof *relocations; i++) {
        if (ELF64_R_SYM(relocations[i].r_info) >= symbol_count)
            continue;
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        void **slot = (void **)(module->dlpi_addr + relocations[i].r_offset);
        void *address =
            symbol->st_name ? choose(names + symbol->st_name, symbol, slot, context) : UNCHANGED;
        if (address == UNCHANGED)
            continue;
        int protection = protection_at(module, slot);
        if (protect(slot, sizeof *slot, protection | PROT_WRITE)) {
            *slot = address;
            protect(slot, sizeof *slot, protection);
        }
    }
}

static void rewrite(const struct dl_phdr_info *module, uint32_t symbol_count, slot_chooser *choose,
                    void *context)
{
    rewrite_table(module, DT_JMPREL, DT_PLTRELSZ, symbol_count, choose, context);
    rewrite_table(module, DT_RELA, DT_RELASZ, symbol_count, choose, context);
}

static void *ask_caller(const char *name, const ElfW(Sym) * symbol, void *const *slot, void *choose)
{
    (void)slot;
    void *function = ((import_chooser *)choose)(name, symbol);
    return function ? function : UNCHANGED;
}

void imports_redirect(const struct dl_phdr_info *module, import_chooser *choose)
{
    rewrite(module, ALL_SYMBOLS, ask_caller, choose);
}

void imports_redirect_foreign(const struct dl_phdr_info *module, import_chooser *choose)
{
    rewrite(module, count_foreign(module), ask_caller, choose);
}

bool imports_module_defines(const struct dl_phdr_info *module, const char *name)
{
    struct link_map object = {.l_addr = module->dlpi_addr,
                              .l_ld = (ElfW(Dyn) *)find_section(module).entries};
    return exports_find(&object, name);
}

/* This library, and its dynamic symbols. */
static struct dl_phdr_info own;
static ElfW(Sym) * own_symbols, *own_symbols_end;

static int find_own(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    own = *info;
    return protection_at(info, &own) != PROT_NONE;
}

static void *null_if_withdrawn(const char *name, const ElfW(Sym) * symbol, void *const *slot,
                               void *unused)
{
    (void)name, (void)unused;
    if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx ||
        protection_at(&own, *slot) == PROT_NONE)
        return UNCHANGED;
    for (const ElfW(Sym) *ours = own_symbols; ours < own_symbols_end; ours++)
        if (own.dlpi_addr + ours->st_value == (uintptr_t)*slot)
            return ELF64_ST_BIND(ours->st_info) == STB_LOCAL ? NULL : UNCHANGED;
    return UNCHANGED;
}

static int clear_weak_references(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    rewrite(module, count_foreign(module), null_if_withdrawn, unused);
    return 0;
}

void imports_withdraw(bool (*is_unwanted)(const char *name))
{
    dl_iterate_phdr(find_own, NULL);
    struct dynamic_section section = find_section(&own);
    const char *names = dynamic_table(section, DT_STRTAB);
    uint32_t count = ((const uint32_t *)dynamic_table(section, DT_HASH))[1];
    own_symbols = dynamic_table(section, DT_SYMTAB);
    own_symbols_end = own_symbols + count;

    int protection = protection_at(&own, own_symbols);
    if (!protect(own_symbols, count * sizeof *own_symbols, protection | PROT_WRITE))
        return;
    bool any = false;
    for (ElfW(Sym) *symbol = own_symbols; symbol < own_symbols_end; symbol++) {
        if (symbol->st_shndx && symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) &&
            is_unwanted(names + symbol->st_name)) {
            symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC); /* lookups pass over these */
            any = true;
        }
    }
    protect(own_symbols, count * sizeof *own_symbols, protection);
    if (any)
        dl_iterate_phdr(clear_weak_references, NULL);
}
