#include "rundir/runs/listing.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

char *listing_join(const char *folder, const char *name)
{
    return xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

void listing_clear(struct listing *listing)
{
    words_clear(&listing->profiles);
    words_clear(&listing->links);
    words_clear(&listing->folders);
}

int listing_read(struct listing *listing, const char *folder, struct error *err)
{
    DIR *dir = opendir(folder);
    if (!dir)
        return error_system(err, "%s", folder);
    const char *slash = text_ends_with(folder, "/") ? "" : "/";
    for (struct dirent *entry; (entry = readdir(dir));) {
        struct stat info;
        const char *name = entry->d_name;
        int type = entry->d_type;
        if (type == DT_UNKNOWN && fstatat(dirfd(dir), name, &info, AT_SYMLINK_NOFOLLOW) == 0)
            type = IFTODT(info.st_mode);
        if (!listing->is_run && type != DT_LNK)
            listing->is_run = run_file_is(name, RUN_FILE_MARKS_RUN);
        if (*name == '.' || (type != DT_DIR && !text_ends_with(name, RUNFILE_PROFILE)))
            continue;
        struct words *names = type == DT_DIR   ? &listing->folders
                              : type == DT_LNK ? &listing->links
                                               : &listing->profiles;
        words_add(names, "%s%s%s", folder, slash, name);
    }
    closedir(dir);
    words_sort(&listing->profiles);
    words_sort(&listing->links);
    return 0;
}

ssize_t read_whole(int fd, char *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t got = 1; got && done < size; done += got)
        if ((got = TEMP_FAILURE_RETRY(read(fd, bytes + done, size - done))) < 0)
            return -1;
    return (ssize_t)done;
}

int opening_read(const char *path, struct stored_opening *opening, struct error *err)
{
    char bytes[STORED_OPENING_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = fd < 0 ? -1 : read_whole(fd, bytes, sizeof bytes);
    const char *problem = size < 0 ? strerror(errno) : stored_read_opening(opening, bytes, size);
    if (fd >= 0)
        close(fd);
    if (!problem)
        return 0;
    bool is_foreign =
        size > 0 && memcmp(bytes, STORED_MAGIC, MIN((size_t)size, strlen(STORED_MAGIC))) != 0;
    errno = is_foreign ? ENOEXEC : EINVAL;
    return error_set(err, "%s: %s", path, problem);
}
