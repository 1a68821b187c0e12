#include "common/sigsafe/folder.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int make_one(const char *path)
{
    struct stat info;
    if (mkdir(path, 0777) == 0)
        return 0;
    int cause = errno == EEXIST ? ENOTDIR : errno;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return 0;
    errno = cause;
    return -1;
}

int folder_make(const char *path)
{
    char parent[PATH_MAX];
    size_t length = strlen(path);
    if (make_one(path) == 0)
        return 0;
    if (errno != ENOENT || length >= sizeof parent)
        return -1;
    for (size_t i = 1; i < length; i++) {
        if (path[i] != '/')
            continue;
        memcpy(parent, path, i);
        parent[i] = '\0';
        if (make_one(parent) < 0)
            return -1;
    }
    return make_one(path);
}

int write_all(int fd, const void *bytes, size_t size)
{
    for (const char *next = bytes; size;) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno != EINTR)
            return -1;
        if (written > 0) {
            next += written;
            size -= written;
        }
    }
    return 0;
}

int check_size_limit(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || size <= limit.rlim_cur)
        return 0;
    errno = EFBIG;
    return -1;
}
