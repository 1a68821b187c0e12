#include "profile/reader.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/words.h"
#include "format/stored.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder's entries, as paths. */
struct listing {
    struct words profiles, links, folders;
};

static void listing_clear(struct listing *listing)
{
    words_clear(&listing->profiles);
    words_clear(&listing->links);
    words_clear(&listing->folders);
}

static int list_folder(struct listing *listing, const char *folder, struct error *err)
{
    DIR *dir = opendir(folder);
    if (!dir)
        return error_system(err, "%s", folder);
    const char *slash = text_ends_with(folder, "/") ? "" : "/";
    for (struct dirent *entry; (entry = readdir(dir));) {
        struct stat info;
        int type = entry->d_type;
        if (type == DT_UNKNOWN &&
            fstatat(dirfd(dir), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0)
            type = IFTODT(info.st_mode);
        if (entry->d_name[0] == '.' || (type != DT_DIR && !text_ends_with(entry->d_name, ".prof")))
            continue;
        struct words *names = type == DT_DIR   ? &listing->folders
                              : type == DT_LNK ? &listing->links
                                               : &listing->profiles;
        words_add(names, "%s%s%s", folder, slash, entry->d_name);
    }
    closedir(dir);
    return 0;
}

static int read_header(const char *path, struct stored_header *header, struct error *err)
{
    char bytes[sizeof *header];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
    const char *problem = size < 0 ? strerror(errno) : stored_read_header(header, bytes, size);
    if (fd >= 0)
        close(fd);
    if (!problem)
        return 0;
    bool is_foreign =
        size > 0 && memcmp(bytes, STORED_MAGIC, MIN((size_t)size, sizeof header->magic)) != 0;
    errno = is_foreign ? ENOEXEC : EINVAL;
    error_set(err, "%s: %s", path, problem);
    return -1;
}

static char *real_folder_of(const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = xstrdup(real ? dirname(real) : ".");
    free(real);
    return folder;
}

/* Users can give two runs one name, in different folders; their profiles must not mix. A run's
 * profiles that were copied out of its folder are one run wherever they lie. */
static bool is_folder_of(const char *folder, const char *run)
{
    return strcmp(strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder, run) == 0;
}

bool run_is_at_home(const struct run_files *run)
{
    return is_folder_of(run->folder, run->name);
}

static struct run_files *find_run(struct run_list *list, const struct stored_header *header,
                                  const char *path)
{
    char *folder = real_folder_of(path);
    size_t at = list->count;
    for (size_t i = list->count; i-- > 0;) {
        struct run_files *run = &list->runs[i];
        if (strcmp(run->name, header->run) == 0 &&
            (strcmp(run->folder, folder) == 0 || !is_folder_of(folder, run->name) ||
             !run_is_at_home(run))) {
            free(folder);
            return run;
        }
        if (run->start_unix_ns > header->start_unix_ns)
            at = i;
    }
    (void)APPEND(list->runs, list->count);
    memmove(list->runs + at + 1, list->runs + at, (list->count - 1 - at) * sizeof *list->runs);
    list->runs[at] = (struct run_files){
        .name = xstrdup(header->run), .folder = folder, .start_unix_ns = header->start_unix_ns};
    return &list->runs[at];
}

static int add_files(struct run_list *list, const struct words *files, bool in_one_folder,
                     struct error *err)
{
    struct run_files *run = NULL;
    for (size_t i = 0; i < files->count; i++) {
        /* In a run's own folder one header speaks for all, so that each file is opened once. */
        if (!run || !in_one_folder || !run_is_at_home(run)) {
            struct stored_header header = {0};
            if (read_header(files->items[i], &header, err) < 0)
                return -1;
            run = find_run(list, &header, files->items[i]);
        }
        *APPEND(run->paths, run->path_count) = xstrdup(files->items[i]);
    }
    return 0;
}

/* Returns how many profiles there were, or -1. */
static ssize_t add_folder(struct run_list *list, const char *folder, bool descend,
                          struct error *err)
{
    struct listing listing = {0};
    struct error ignored;
    ssize_t found = -1;
    if (list_folder(&listing, folder, descend ? err : &ignored) < 0)
        return descend ? -1 : 0;
    if (add_files(list, &listing.profiles, true, err) == 0)
        found = (ssize_t)listing.profiles.count;
    for (size_t i = 0;
         descend && found >= 0 && !listing.profiles.count && i < listing.folders.count; i++) {
        ssize_t inside = add_folder(list, listing.folders.items[i], false, err);
        found = inside < 0 ? -1 : found + inside;
    }
    /* Links beside the runs' folders only repeat what is in them. */
    if (descend && found == 0)
        found = add_files(list, &listing.links, false, err) < 0 ? -1 : (ssize_t)listing.links.count;
    listing_clear(&listing);
    return found;
}

/* Whether PATH's name alone shows it to be of RUN, like the last one added: OUT/RUN/PART.prof or
 * OUT/RUN.PART.prof. A glob gives thousands of those, and each need then be opened only once. */
static bool is_named_like_last(const struct run_files *run, const char *path)
{
    const char *last = run->paths[run->path_count - 1], *slash = strrchr(last, '/');
    size_t folder = slash ? (size_t)(slash + 1 - last) : 0, name = strlen(run->name);
    if (strncmp(path, last, folder) != 0 || strchr(path + folder, '/') ||
        !text_ends_with(path, ".prof"))
        return false;
    if (text_starts_with(last + folder, run->name) && last[folder + name] == '.')
        return strncmp(path + folder, last + folder, name + 1) == 0;
    return folder > name && run_is_at_home(run) && text_starts_with(slash - name, run->name);
}

/* A sweep keeps its runs a level down, and they are the newest if OUT/latest points to it. */
static ssize_t add_runs(struct run_list *list, const char *out, struct error *err)
{
    char *latest = xasprintf("%s/latest", out), *sign = xasprintf("%s/sweep.json", latest);
    ssize_t runs = add_folder(list, out, true, err);
    ssize_t cases = runs >= 0 && access(sign, F_OK) == 0 ? add_folder(list, latest, true, err) : 0;
    free(sign);
    free(latest);
    return cases < 0 ? -1 : runs + cases;
}

int run_list_add(struct run_list *list, const char *path, struct error *err)
{
    for (size_t i = list->count; i-- > 0;)
        if (is_named_like_last(&list->runs[i], path)) {
            *APPEND(list->runs[i].paths, list->runs[i].path_count) = xstrdup(path);
            return 0;
        }
    struct stat info;
    if (stat(path, &info) < 0) {
        if (errno != ENOENT || !text_ends_with(path, ".prof") || lstat(path, &info) < 0)
            return error_system(err, "%s", path);
        /* Removing a run's folder leaves its links, which must not stand in the way of the rest. */
        warnx("%s links to a profile that is gone, and is left out", path);
        return 0;
    }
    if (!S_ISDIR(info.st_mode))
        return add_files(list, &(struct words){(char **)&path, 1}, false, err);
    ssize_t found = add_runs(list, path, err);
    if (found == 0) {
        errno = ENOENT;
        return error_set(err, "%s: no profiles (*.prof) there", path);
    }
    return found < 0 ? -1 : 0;
}

void run_list_clear(struct run_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct run_files *run = &list->runs[i];
        words_clear(&(struct words){run->paths, run->path_count});
        free(run->name);
        free(run->folder);
    }
    free(list->runs);
    *list = (struct run_list){0};
}

const struct run_files *run_list_choose(const struct run_list *list, const char *name,
                                        struct error *err)
{
    if (list->count == 0) {
        error_set(err, "no profiles were given");
        return NULL;
    }
    const struct run_files *newest = &list->runs[list->count - 1];
    if (!name && list->count > 1)
        warnx("%zu runs found; using the newest, %s (choose another with --run ID)", list->count,
              newest->name);
    if (!name || strcmp(name, "latest") == 0)
        return newest;
    for (size_t i = list->count; i-- > 0;)
        if (strcmp(list->runs[i].name, name) == 0)
            return &list->runs[i];
    error_set(err, "no run called %s among the %zu found; the newest is %s", name, list->count,
              newest->name);
    return NULL;
}
