/* dynamic.h: a loaded object's dynamic section. Calls nothing, so it works before libc is ready. */
#ifndef RANKWISE_RUNTIME_CORE_DYNAMIC_H
#define RANKWISE_RUNTIME_CORE_DYNAMIC_H

#include <link.h>
#include <stdint.h>

struct dynamic_section {
    const Elf64_Dyn *entries; /* NULL if the object has none */
    uintptr_t bias;
};

/* 0 if TAG is absent. */
static inline uintptr_t dynamic_value(struct dynamic_section section, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = section.entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* NULL if TAG is absent. */
static inline void *dynamic_table(struct dynamic_section section, Elf64_Sxword tag)
{
    /* The loader leaves addresses relative where the section is read-only. */
    uintptr_t address = dynamic_value(section, tag);
    return (void *)(address && address < section.bias ? address + section.bias : address);
}

#endif
