#include "runtime/core/old_glibc.h"

#include "runtime/core/imports.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>

bool glibc_is_too_old(void)
{
    return strverscmp(gnu_get_libc_version(), "2.28") < 0;
}

static bool is_missing_from_libc(const char *name)
{
    return !strstr(name, "rankwise_") && !strstr(name, "san_") && !strcasestr(name, "mpi_") &&
           !dlsym(RTLD_NEXT, name);
}

/* Programs test for newer functions such as copy_file_range, and would find our wrappers. */
__attribute__((constructor)) static void withdraw_newer_functions(void)
{
    if (glibc_is_too_old()) {
        imports_withdraw(is_missing_from_libc);
        dlerror();
    }
}
