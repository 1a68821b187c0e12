#include "common/file.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/folder.h"
#include "common/text.h"
#include "common/words.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *read_all(int fd, size_t limit, size_t *size)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return NULL;
    char *bytes = NULL;
    size_t used = 0, room = 0;
    while (used <= limit && (uint64_t)info.st_size <= limit) {
        if (used == room) {
            room = room ? 2 * room : (size_t)info.st_size + 4096;
            bytes = xreallocarray(bytes, room, 1);
        }
        ssize_t got = read(fd, bytes + used, room - used);
        if (got == 0) {
            bytes[used] = '\0';
            *size = used;
            return bytes;
        }
        if (got < 0 && errno != EINTR) {
            free(bytes);
            return NULL;
        }
        used += got > 0 ? got : 0;
    }
    free(bytes);
    errno = EFBIG;
    return NULL;
}

char *file_read(const char *path, size_t limit, size_t *size, struct error *err)
{
    size_t unwanted;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *bytes = fd < 0 ? NULL : read_all(fd, limit, size ? size : &unwanted);
    if (!bytes && errno == EFBIG)
        error_set(err, "%s: larger than the limit of %s", path, text_bytes((double)limit).text);
    else if (!bytes)
        error_system(err, "%s", path);
    if (fd >= 0)
        close(fd);
    return bytes;
}

/* What cannot be converted is left as it is, for the caller to refuse. */
static void convert_utf16(char **text, size_t *size)
{
    size_t in_left = *size, out_left = 2 * *size;
    char *utf8 = xcalloc(out_left + 1, 1), *in = *text, *out = utf8;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        if (iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1) {
            *size = out - utf8;
            char *original = *text;
            *text = utf8;
            utf8 = original;
        }
        iconv_close(converter);
    }
    free(utf8);
}

char *file_read_text(const char *path, size_t limit, struct error *err)
{
    size_t size = 0;
    char *text = file_read(path, limit, &size, err);
    if (!text)
        return NULL;
    if (text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff"))
        convert_utf16(&text, &size);
    if (strlen(text) != size) {
        error_set(err, "%s: not a text file (byte %zu is NUL)", path, strlen(text));
        free(text);
        return NULL;
    }
    if (text_starts_with(text, "\xef\xbb\xbf"))
        memmove(text, text + 3, size - 2);
    return text;
}

int file_list(struct words *names, const char *folder, const char *pattern)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return -1;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && fnmatch(pattern, name, 0) == 0)
            words_add(names, "%s", name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

int file_make_folders(const char *path, struct error *err)
{
    return folder_make(path) < 0 ? error_system(err, "creating %s", path) : 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int file_remove_tree(const char *path, struct error *err)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return error_system(err, "removing %s", path);
    return 0;
}

char *file_temporary_name(const char *path)
{
    /* Two nodes can have the same pid, but hardly in the same nanosecond. */
    const char *name = basename(path);
    return xasprintf("%.*s.%.200s.%x-%" PRIx64 ".part", (int)(name - path), path, name,
                     (unsigned)getpid(), (uint64_t)clock_ns(CLOCK_REALTIME));
}

bool file_is_stream(const char *path)
{
    /* /dev/stdout is a link, and may lead to a plain file. */
    struct stat info;
    int status = text_starts_with(path, "/dev/") ? lstat(path, &info) : stat(path, &info);
    return status == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

int output_open(struct output *output, const char *path, struct error *err)
{
    *output = (struct output){.path = xstrdup(path)};
    output->temporary = file_is_stream(path) ? NULL : file_temporary_name(path);
    output->stream = output->temporary ? fopen(output->temporary, "w+xe") : fopen(path, "ae");
    if (output->stream)
        return 0;
    error_system(err, "writing %s", path);
    output_discard(output);
    return -1;
}

int output_commit(struct output *output, struct error *err)
{
    bool failed = ferror(output->stream);
    failed |= fclose(output->stream) != 0;
    output->stream = NULL;
    if (failed || (output->temporary && rename(output->temporary, output->path) < 0)) {
        error_system(err, "writing %s", output->path);
        failed = true;
    }
    output_discard(output);
    return failed ? -1 : 0;
}

void output_discard(struct output *output)
{
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
}
