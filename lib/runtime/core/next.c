#include "runtime/core/next.h"

#include "runtime/core/exports.h"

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

/* Without dlsym, which frees the text that a caller such as puts(dlerror()) is passing on, and
 * without the rest of libc, where a sanitizer's interceptors may not be ready. */
static void *find_early(const char *name)
{
    const struct link_map *object = _r_debug.r_map;
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    while (object && (object = object->l_next)) {
        const Elf64_Sym *symbol = exports_find(object, name);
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
