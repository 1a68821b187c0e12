/* The calls that make, change or remove a name. With them a program can take the name `out`
 * (rundir/folder/out.h). */
#include "runtime/io/wrapper.h"

#include <errno.h>
#include <stdio.h>
#include <sys/types.h>

#define RENAME(name, parameters, arguments, from_at, at, is_plain)                                 \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        out_give_way(at, path);                                                                    \
        uint64_t began = clock_ticks();                                                            \
        int result = WRAPPED(name) arguments;                                                      \
        if (result == 0 && (is_plain))                                                             \
            files_renamed(from_at, from, at, path, began);                                         \
        else                                                                                       \
            files_name_used(began);                                                                \
        return result;                                                                             \
    }

RENAME(rename, (const char *from, const char *path), (from, path), AT_FDCWD, AT_FDCWD, true)
RENAME(renameat, (int from_at, const char *from, int at, const char *path),
       (from_at, from, at, path), from_at, at, true)
RENAME(renameat2, (int from_at, const char *from, int at, const char *path, unsigned flags),
       (from_at, from, at, path, flags), from_at, at, !(flags & RENAME_EXCHANGE))

#define TAKES_NAME(name, parameters, arguments, at)                                                \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        out_give_way(at, path);                                                                    \
        uint64_t began = clock_ticks();                                                            \
        int result = WRAPPED(name) arguments;                                                      \
        files_name_used(began);                                                                    \
        return result;                                                                             \
    }

TAKES_NAME(link, (const char *from, const char *path), (from, path), AT_FDCWD)
TAKES_NAME(linkat, (int from_at, const char *from, int at, const char *path, int flags),
           (from_at, from, at, path, flags), at)
TAKES_NAME(symlink, (const char *target, const char *path), (target, path), AT_FDCWD)
TAKES_NAME(symlinkat, (const char *target, int at, const char *path), (target, at, path), at)
TAKES_NAME(mkfifo, (const char *path, mode_t mode), (path, mode), AT_FDCWD)

/* The call succeeds if it was refused only because of our folder, which then YIELDS. */
#define EXCUSED(name, parameters, arguments, yields)                                               \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        uint64_t began = clock_ticks();                                                            \
        int result = WRAPPED(name) arguments;                                                      \
        files_name_used(began);                                                                    \
        return result < 0 && (yields) ? 0 : result;                                                \
    }

EXCUSED(mkdir, (const char *path, mode_t mode), (path, mode),
        errno == EEXIST && out_hand_over(AT_FDCWD, path))
EXCUSED(mkdirat, (int at, const char *path, mode_t mode), (at, path, mode),
        errno == EEXIST && out_hand_over(at, path))

/* A program that sees something of that name removes it before it writes. */
EXCUSED(unlink, (const char *path), (path), errno == EISDIR && out_give_way(AT_FDCWD, path))
EXCUSED(unlinkat, (int at, const char *path, int flags), (at, path, flags),
        errno == EISDIR && out_give_way(at, path))
EXCUSED(remove, (const char *path), (path), errno == ENOTEMPTY && out_give_way(AT_FDCWD, path))
