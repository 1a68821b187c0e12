/* A library whose constructor runs before the runtime's, and reads a loader error. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdio.h>

__attribute__((constructor)) static void look_for_nothing(void)
{
    if (!dlsym(RTLD_DEFAULT, "no_such_function"))
        puts(dlerror());
}
