#include "runtime/core/next.h"

#include <dlfcn.h>
#include <errno.h>

#pragma GCC visibility push(hidden)
/* The linker gathers every DECLARE_NEXT between these two. */
extern struct next_function __start_next_functions[], __stop_next_functions[];
#pragma GCC visibility pop

void *next_find(struct next_function *function)
{
    int saved = errno;
    void *address = dlsym(RTLD_NEXT, function->name);
    /* Where only a library of the program's links us, libc comes first. We still call it. */
    if (!address)
        address = dlsym(RTLD_DEFAULT, function->name);
    errno = saved;
    return function->address = address;
}

__attribute__((constructor)) static void find_all(void)
{
    for (struct next_function *function = __start_next_functions; function < __stop_next_functions;
         function++)
        next_find(function);
    dlerror(); /* the program must not find our failed lookups there */
}
