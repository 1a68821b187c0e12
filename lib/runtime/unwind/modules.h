/* modules.h: which ELF file an address lies in. Signal-safe, and takes no lock.
 *
 * The loader is never asked, since before glibc 2.35 that locks. Modules come from /proc, and each
 * lookup has the kernel check that the module is still where it was. */
#ifndef RANKWISE_RUNTIME_UNWIND_MODULES_H
#define RANKWISE_RUNTIME_UNWIND_MODULES_H

#include "runtime/unwind/memory.h"

#pragma GCC visibility push(hidden)

/* ADDRESS as a code address (records_stack.h); pass a return address less 1. It costs a system
 * call, so keep the result. Keeps errno. */
uint64_t modules_code(uintptr_t address);

/* One file at one place. It is never freed. */
struct module {
    struct range code;
    uintptr_t bias;         /* added to the file's addresses */
    uintptr_t dynamic;      /* its dynamic section, or 0 */
    const uint8_t *index;   /* .eh_frame_hdr, or NULL */
    struct range tables;    /* the segment that holds it */
    const uint32_t *marker; /* a word that tells this file from another loaded in its place */
    uint32_t mark;
    bool permanent;  /* it cannot be unloaded, so needs no such check */
    uint32_t number; /* from 1 */
    uint32_t id;     /* of its module_record, once it has one */
    uint32_t build_id_size;
    const uint8_t *build_id;
    const char *path;
};

enum module_search {
    SEARCH_KNOWN,     /* the address is a guess */
    SEARCH_SPARINGLY, /* read /proc too, unless that was lately in vain */
    SEARCH_FULLY,
};

/* Note every module that is loaded now. */
void modules_survey(void);
struct module *modules_find(uintptr_t address, enum module_search search);
/* If set, this is told of each module that modules_find comes upon, in which code is running. */
extern void (*modules_on_new)(struct module *module);
/* MODULE holds ADDRESS, or is NULL. */
uint64_t module_code(struct module *module, uintptr_t address);

#pragma GCC visibility pop

#endif
