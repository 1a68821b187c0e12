#include "rundir/folder/out.h"

#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/folder/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Without it the folder is the user's, and would have been in the program's way without us. */
#define MADE_BY_US ".made-by-rankwise"

/* The runtime's wrappers call this file, which must not enter them again. */
static int open_folder(int at, const char *path)
{
    return (int)syscall(SYS_openat, at, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool move(int from_at, const char *from, int to_at, const char *to)
{
    return syscall(SYS_renameat2, from_at, from, to_at, to, 0) == 0;
}

static bool is_out_at(const char *path, size_t at)
{
    const char *after = path + at + strlen(OUT_DEFAULT);
    return (at == 0 || path[at - 1] == '/') &&
           strncmp(path + at, OUT_DEFAULT, strlen(OUT_DEFAULT)) == 0 && (!*after || *after == '/');
}

static bool ends_in_out(const char *path)
{
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    return length >= strlen(OUT_DEFAULT) && is_out_at(path, length - strlen(OUT_DEFAULT));
}

int out_make(const char *out)
{
    struct stat info;
    if (!ends_in_out(out) || syscall(SYS_mkdirat, AT_FDCWD, out, ACCESSPERMS) < 0)
        return stat(out, &info) == 0 && S_ISDIR(info.st_mode) ? 0 : folder_make(out);
    int folder = open_folder(AT_FDCWD, out);
    int mark = (int)syscall(SYS_openat, folder, MADE_BY_US, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
    syscall(SYS_close, mark);
    syscall(SYS_close, folder);
    return 0;
}

bool out_rename_in(char *path, size_t room)
{
    size_t length = strlen(path), more = strlen(OUT_MOVED) - strlen(OUT_DEFAULT);
    for (size_t at = length; at-- > 0 && length + more < room;)
        if (is_out_at(path, at)) {
            memmove(path + at + more, path + at, length - at + 1);
            memcpy(path + at, OUT_MOVED, sizeof OUT_MOVED - 1);
            return true;
        }
    return false;
}

bool out_follow(char *path, size_t room)
{
    char bytes[PATH_MAX];
    struct stat info;
    if (stat(path, &info) == 0 && (S_ISDIR(info.st_mode) || !ends_in_out(path)))
        return false;
    struct safe_text moved = safe_text_on(bytes, sizeof bytes);
    safe_put(&moved, path);
    return out_rename_in(bytes, sizeof bytes) && access(bytes, F_OK) == 0 &&
           out_rename_in(path, room);
}

/* An earlier run of the same name is renamed, never replaced. */
static void move_entry(int from, int to, const char *name)
{
    if (move(from, name, to, name) || (errno != ENOTEMPTY && errno != EEXIST))
        return;
    for (int number = 1; number < 1000; number++) {
        char bytes[NAME_MAX + 1];
        struct safe_text other = safe_text_on(bytes, sizeof bytes);
        safe_join(&other, name, "-earlier", NULL);
        safe_put_integer(&other, number);
        /* Another rank may be doing the same, and have moved ours there already. */
        if (faccessat(from, name, F_OK, 0) < 0 || move(to, name, to, bytes))
            break;
    }
    move(from, name, to, name);
}

static void move_entries(int from, int to)
{
    _Alignas(struct dirent64) char bytes[512];
    for (long size; (size = syscall(SYS_getdents64, from, bytes, sizeof bytes)) > 0;)
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(bytes + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
                strcmp(entry->d_name, MADE_BY_US) != 0)
                move_entry(from, to, entry->d_name);
            at += entry->d_reclen;
        }
}

__attribute__((noinline)) static void move_away(int out, int parent)
{
    /* With the slash, a file that another rank has made meanwhile is not taken for the folder. */
    if (move(parent, OUT_DEFAULT "/", parent, OUT_MOVED) || (errno != ENOTEMPTY && errno != EEXIST))
        return;
    int moved = open_folder(parent, OUT_MOVED);
    if (moved < 0)
        return;
    move_entries(out, moved);
    syscall(SYS_unlinkat, parent, OUT_DEFAULT "/" MADE_BY_US, 0);
    syscall(SYS_unlinkat, parent, OUT_DEFAULT, AT_REMOVEDIR);
    syscall(SYS_close, moved);
}

bool out_give_way(int at, const char *path)
{
    if (!path || !ends_in_out(path))
        return false;
    int saved = errno, out = open_folder(at, path);
    bool is_ours = out >= 0 && faccessat(out, MADE_BY_US, F_OK, 0) == 0;
    if (is_ours) {
        int parent = open_folder(out, "..");
        move_away(out, parent);
        syscall(SYS_close, parent);
    }
    syscall(SYS_close, out);
    errno = saved;
    return is_ours;
}

bool out_hand_over(int at, const char *path)
{
    if (!path || !ends_in_out(path))
        return false;
    int saved = errno, out = open_folder(at, path);
    bool first = out >= 0 && syscall(SYS_unlinkat, out, MADE_BY_US, 0) == 0;
    syscall(SYS_close, out);
    errno = saved;
    return first;
}
