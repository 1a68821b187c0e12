#include "runtime/io/wrapper.h"

#include <dlfcn.h>
#include <errno.h>

#pragma GCC visibility push(hidden)
/* The linker gathers every WRAP between these two. */
extern struct hidden_function __start_hidden_functions[], __stop_hidden_functions[];
#pragma GCC visibility pop

void *hidden_find(struct hidden_function *function)
{
    int saved = errno;
    function->address = dlsym(RTLD_NEXT, function->name);
    errno = saved;
    return function->address;
}

__attribute__((constructor)) static void find_all(void)
{
    for (struct hidden_function *function = __start_hidden_functions;
         function < __stop_hidden_functions; function++)
        if (!hidden_find(function))
            dlerror(); /* Only a newer libc has it, and the program must not see our error. */
}
