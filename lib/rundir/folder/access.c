#include "rundir/folder/access.h"

#include "common/sigsafe/safe_text.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOR_OWNER = 0700, FOR_READERS = 0755, NOT_A_PROGRAM = 0666, GROUP_READS = 0050 };

static const char *join(char path[static PATH_MAX], const char *folder, const char *name)
{
    struct safe_text text = safe_text_on(path, PATH_MAX);
    safe_join(&text, folder, "/", name, NULL);
    return text.cut ? "" : path;
}

bool run_folder_is_shared(const char *folder)
{
    char path[PATH_MAX];
    return access(join(path, folder, RUNFILE_SHARED), F_OK) == 0;
}

int run_folder_make(const char *folder, bool shared)
{
    char path[PATH_MAX];
    struct stat info;
    int made = mkdir(folder, shared ? FOR_READERS : FOR_OWNER) == 0;
    if (made && !shared)
        return made;
    if ((!made && errno != EEXIST) || stat(folder, &info) < 0)
        return -1;
    if (!S_ISDIR(info.st_mode)) {
        errno = ENOTDIR;
        return -1;
    }
    /* An earlier run of this name that is private stays so. */
    bool share = shared && (made || info.st_mode & GROUP_READS);
    mode_t mode = (info.st_mode & ~(mode_t)(S_IWGRP | S_IWOTH)) | (share ? GROUP_READS : 0);
    if (mode != info.st_mode)
        chmod(folder, mode & ALLPERMS); /* Some file systems have no modes. */
    int mark = share ? open(join(path, folder, RUNFILE_SHARED), O_RDONLY | O_CREAT | O_CLOEXEC,
                            FOR_READERS & NOT_A_PROGRAM)
                     : -1;
    if (mark >= 0)
        close(mark);
    return made;
}

/* As for a folder: a file's mode is this without the right to execute. */
static mode_t mode_of(const char *folder, const char *name)
{
    struct stat info;
    const struct run_file *file = run_file_find(name);
    bool is_private = (!file || file->traits & RUN_FILE_PRIVATE) && !run_folder_is_shared(folder);
    return is_private || stat(folder, &info) < 0 ? FOR_OWNER
                                                 : (info.st_mode & FOR_READERS) | FOR_OWNER;
}

int run_file_protect(int fd, const char *folder, const char *name)
{
    return fchmod(fd, mode_of(folder, name) & NOT_A_PROGRAM);
}

int run_file_create(const char *folder, const char *name, int flags)
{
    mode_t mode = mode_of(folder, name) & NOT_A_PROGRAM;
    char path[PATH_MAX];
    int fd = open(join(path, folder, name), flags | O_CREAT | O_CLOEXEC, mode);
    if (fd >= 0 && mode & GROUP_READS) /* The umask may have taken that away. */
        fchmod(fd, mode);
    return fd;
}

int run_subfolder_make(const char *folder, const char *name)
{
    mode_t mode = mode_of(folder, name);
    char path[PATH_MAX];
    struct stat info;
    if (mkdir(join(path, folder, name), mode) < 0)
        return errno == EEXIST ? 0 : -1;
    if (stat(path, &info) == 0 && (info.st_mode & ACCESSPERMS) != mode)
        chmod(path, mode | (info.st_mode & S_ISGID));
    return 0;
}
