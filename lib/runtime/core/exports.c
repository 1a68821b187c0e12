#include "runtime/core/exports.h"

#include "runtime/core/dynamic.h"

#include <stdbool.h>
#include <stddef.h>

static bool is_same_name(const char *one, const char *other)
{
    for (; *one && *one == *other; one++)
        other++;
    return *one == *other;
}

const Elf64_Sym *exports_find(const struct link_map *object, const char *name)
{
    enum { OLD_VERSION = 0x8000 };
    struct dynamic_section section = {object->l_ld, object->l_addr};
    const uint32_t *table = dynamic_table(section, DT_GNU_HASH);
    const Elf64_Sym *symbols = dynamic_table(section, DT_SYMTAB);
    const Elf64_Half *versions = dynamic_table(section, DT_VERSYM);
    const char *names = dynamic_table(section, DT_STRTAB);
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
