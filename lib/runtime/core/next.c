#include "runtime/core/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)
/* The linker gathers every DECLARE_NEXT between these two. */
extern struct next_function __start_next_functions[], __stop_next_functions[];
#pragma GCC visibility pop

static bool is_constructed;

static const void *dynamic_table(const struct link_map *object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t at = entry->d_un.d_ptr;
        if (entry->d_tag == tag) /* the loader has not relocated a read-only section */
            return (void *)(at < object->l_addr ? at + object->l_addr : at);
    }
    return NULL;
}

static bool is_same_name(const char *one, const char *other)
{
    for (; *one && *one == *other; one++)
        other++;
    return *one == *other;
}

static const Elf64_Sym *exported_symbol(const struct link_map *object, const char *name)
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
            is_same_name(names + symbols[i].st_name, name))
            return &symbols[i];
    return NULL;
}

/* Without dlsym, which frees the text that a caller such as puts(dlerror()) is passing on, and
 * without the rest of libc, where a sanitizer's interceptors may not be ready. */
static void *find_early(const char *name)
{
    const struct link_map *object = _r_debug.r_map;
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    while (object && (object = object->l_next)) {
        const Elf64_Sym *symbol = exported_symbol(object, name);
        if (symbol && ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            break;
        if (symbol)
            return (void *)(object->l_addr + symbol->st_value);
    }
    return NULL;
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
