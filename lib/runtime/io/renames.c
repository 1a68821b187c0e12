/* A file's figures follow it to its new name. */
#include "runtime/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NAME, which is relative to AT, as the kernel would give it for an open file. */
static bool resolve(int at, const char *name, char path[PATH_MAX])
{
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    size_t folder_length = last - name, last_length = strlen(last);
    if (!last_length || folder_length + 2 > PATH_MAX)
        return false;
    memcpy(path, name, folder_length);
    memcpy(path + folder_length, ".", 2);
    int folder = (int)syscall(SYS_openat, at, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    ssize_t length = files_path_of(folder, path, PATH_MAX);
    syscall(SYS_close, folder);
    if (length <= 0 || length + last_length + 2 > PATH_MAX)
        return false;
    if (length > 1)
        path[length++] = '/';
    memcpy(path + length, last, last_length + 1);
    return true;
}

struct rename {
    int from_at, to_at;
    const char *from, *to;
    uint64_t began;
    bool counted;
};

static void follow(void *argument)
{
    struct rename *rename = argument;
    char from[PATH_MAX], to[PATH_MAX];
    rename->counted = resolve(rename->from_at, rename->from, from) &&
                      resolve(rename->to_at, rename->to, to) && files_move(from, to, rename->began);
}

void files_renamed(int from_at, const char *from, int to_at, const char *to, uint64_t began)
{
    if (!files_are_the_programs() || !recorder_is_this_process())
        return;
    int saved = errno;
    struct rename rename = {from_at, to_at, from, to, began, false};
    recorder_on_own_stack(follow, &rename);
    errno = saved;
    if (!rename.counted)
        files_name_used(began);
}
