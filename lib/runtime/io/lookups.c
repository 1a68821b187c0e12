/* Asking about a file by its name. The runtime's own calls of stat end here too, since glibc
 * exports those functions only from 2.33 on. */
#include "runtime/io/wrapper.h"

#include <sys/syscall.h>
#include <unistd.h>

#define BY_NAME(name, parameters, call)                                                            \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        uint64_t began = clock_ticks();                                                            \
        int result = call;                                                                         \
        files_name_used(began);                                                                    \
        return result;                                                                             \
    }

/* Where libc lacks NAME, the search for the next one comes back to ours. On 64-bit machines glibc's
 * struct stat is the kernel's. */
#define STAT(name, parameters, arguments, at, flags)                                               \
    BY_NAME(name, parameters,                                                                      \
            next_##name.address &&next_##name.address != (void *)our_##name                        \
                ? WRAPPED(name) arguments                                                          \
                : (int)syscall(SYS_newfstatat, at, path, info, flags))

#define STATS(bits)                                                                                \
    STAT(stat##bits, (const char *path, void *info), (path, info), AT_FDCWD, 0)                    \
    STAT(lstat##bits, (const char *path, void *info), (path, info), AT_FDCWD, AT_SYMLINK_NOFOLLOW) \
    STAT(fstatat##bits, (int at, const char *path, void *info, int flags),                         \
         (at, path, info, flags), at, flags)

STATS()
STATS(64)
BY_NAME(access, (const char *path, int mode), WRAPPED(access)(path, mode))
