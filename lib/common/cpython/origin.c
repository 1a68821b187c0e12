#include "common/cpython/origin.h"

#include "common/sigsafe/hash.h"

#include <string.h>

static bool begins(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *package_name(const char *path)
{
    const char *folder = strstr(path, "/site-packages/");
    folder = folder ? folder : strstr(path, "/dist-packages/");
    return folder ? folder + strlen("/site-packages/") : NULL;
}

uint64_t cpython_package(const char *path)
{
    const char *name = package_name(path);
    uint64_t hash = 0;
    for (; name && *name && *name != '/'; name++)
        hash = hash_number(hash, (unsigned char)*name);
    return hash;
}

/* Installing a package puts a few lines in bin/ that only call it. */
static bool is_launcher(const char *file, const char *function)
{
    const char *folder = strstr(file, "/bin/");
    return folder && !strchr(folder + strlen("/bin/"), '/') && !strstr(folder, ".py") &&
           (strcmp(function, "<module>") == 0 ||
            strcmp(function, "importlib_load_entry_point") == 0);
}

enum cpython_origin cpython_origin(const char *file, const char *function)
{
    const char *package = package_name(file);
    if (package)
        return begins(package, "mpi4py/") ? CPYTHON_LIBRARY : CPYTHON_PACKAGE;
    if (!*file || begins(file, "<frozen ") || strstr(file, "/lib/python3.") ||
        strstr(file, "/lib64/python3."))
        return CPYTHON_LIBRARY;
    /* Cython's frames have the path that a package was built from. */
    const char *suffix = strrchr(file, '.');
    if (*file != '/' && *file != '<' &&
        (!suffix || begins(suffix, ".pyx") || begins(suffix, ".px")))
        return CPYTHON_GENERATED;
    return *file == '<' || is_launcher(file, function) ? CPYTHON_GENERATED : CPYTHON_USER;
}

bool cpython_is_importer(const char *file)
{
    return begins(file, "<frozen importlib._bootstrap");
}
