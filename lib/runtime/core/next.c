#include "runtime/core/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

#pragma GCC visibility push(hidden)
/* The linker gathers every DECLARE_NEXT between these two. */
extern struct next_function __start_next_functions[], __stop_next_functions[];
#pragma GCC visibility pop

static bool is_constructed;

struct early_search {
    const char *name;
    bool is_past_us;
    const Elf64_Sym *symbol;
    uintptr_t base;
};

static const void *dynamic_table(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            uintptr_t at = entry->d_un.d_ptr;
            if (entry->d_tag == tag) /* the loader has not relocated a read-only section */
                return (void *)(at < object->dlpi_addr ? at + object->dlpi_addr : at);
        }
    }
    return NULL;
}

static const Elf64_Sym *exported_symbol(const struct dl_phdr_info *object, const char *name)
{
    enum { OLD_VERSION = 0x8000 };
    const uint32_t *table = dynamic_table(object, DT_GNU_HASH);
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const Elf64_Half *versions = dynamic_table(object, DT_VERSYM);
    const char *names = dynamic_table(object, DT_STRTAB);
    if (!table || !symbols || !names || !table[0])
        return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = table + 4 + (size_t)2 * table[2], *chain = buckets + table[0];
    for (uint32_t i = buckets[hash % table[0]]; i; i = chain[i - table[1]] & 1 ? 0 : i + 1)
        if (symbols[i].st_shndx != SHN_UNDEF && !(versions && versions[i] & OLD_VERSION) &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct early_search *search = data;
    if (search->is_past_us) {
        search->symbol = exported_symbol(object, search->name);
        search->base = object->dlpi_addr;
    }
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)&is_constructed - object->dlpi_addr - segment->p_vaddr;
        search->is_past_us |= segment->p_type == PT_LOAD && offset < segment->p_memsz;
    }
    return search->symbol != NULL;
}

/* Without dlsym, which frees the text that a caller such as puts(dlerror()) is passing on. */
static void *find_early(const char *name)
{
    struct early_search search = {.name = name};
    dl_iterate_phdr(search_object, &search);
    bool is_function = search.symbol && ELF64_ST_TYPE(search.symbol->st_info) == STT_FUNC;
    return is_function ? (void *)(search.base + search.symbol->st_value) : NULL;
}

void *next_find(struct next_function *function)
{
    int saved = errno;
    void *address = is_constructed ? NULL : find_early(function->name);
    if (!address)
        address = dlsym(RTLD_NEXT, function->name);
    /* Where only a library of the program's links us, libc comes first. We still call it. */
    if (!address)
        address = dlsym(RTLD_DEFAULT, function->name);
    errno = saved;
    return function->address = address;
}

__attribute__((constructor)) static void find_all(void)
{
    is_constructed = true;
    for (struct next_function *function = __start_next_functions; function < __stop_next_functions;
         function++)
        next_find(function);
    dlerror(); /* the program must not find our failed lookups there */
}
