#include "rundir/folder/run.h"

#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"
#include "rundir/folder/out.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool run_name_is_valid(const char *name)
{
    enum { ROOM_FOR_A_NUMBER = 8 };
    size_t length = strspn(name, RUN_NAME_CHARACTERS);
    return length && !name[length] && length <= RUN_NAME_SIZE - ROOM_FOR_A_NUMBER &&
           strcmp(name, OUT_LATEST) != 0;
}

bool run_avoid_file(struct run *run)
{
    struct stat info;
    char *slash = run->folder + strlen(run->folder) - strlen(run->name) - 1;
    *slash = '\0';
    const char *last = strrchr(run->folder, '/');
    bool is_file = last && strcmp(last + 1, OUT_DEFAULT) == 0 && stat(run->folder, &info) == 0 &&
                   !S_ISDIR(info.st_mode);
    *slash = '/';
    return is_file && out_rename_in(run->folder, sizeof run->folder);
}

static bool holds(const struct run *run, const char *name, const char *ending)
{
    char bytes[PATH_MAX];
    struct safe_text path = safe_text_on(bytes, sizeof bytes);
    safe_join(&path, run->folder, "/", name, ending, NULL);
    return access(path.bytes, F_OK) == 0;
}

static int step_past_earlier_runs(struct run *run, const char *part)
{
    size_t name_length = strlen(run->name), folder_length = strlen(run->folder);
    for (int64_t number = 2; holds(run, part, RUNFILE_PROFILE); number++) {
        struct safe_text name =
            safe_text_on(run->name + name_length, sizeof run->name - name_length);
        struct safe_text folder =
            safe_text_on(run->folder + folder_length, sizeof run->folder - folder_length);
        safe_put(&name, "-");
        safe_put_integer(&name, number);
        safe_put(&folder, name.bytes);
        if (name.cut || folder.cut) {
            errno = ENAMETOOLONG;
            return -1;
        }
    }
    return 0;
}

/* The link is a convenience: readers find the newest run without it. */
static void link_as_latest(const struct run *run, const char *out)
{
    char link_bytes[PATH_MAX], temporary_bytes[PATH_MAX];
    struct safe_text link = safe_text_on(link_bytes, sizeof link_bytes);
    struct safe_text temporary = safe_text_on(temporary_bytes, sizeof temporary_bytes);
    safe_join(&link, out, "/" OUT_LATEST, NULL);
    safe_join(&temporary, run->folder, "/." OUT_LATEST, NULL);
    struct stat old;
    if (lstat(link.bytes, &old) == 0 && !S_ISLNK(old.st_mode))
        return;
    if (symlink(run->name, temporary.bytes) == 0 && rename(temporary.bytes, link.bytes) < 0)
        unlink(temporary.bytes);
}

/* The ranks of one launch can run different programs, and so propose different names. Making a link
 * is atomic on every shared file system, and the first to make this one has its way. */
static void agree_on_name(struct run *run, const char *out)
{
    char link_bytes[PATH_MAX], name[RUN_NAME_SIZE] = "";
    struct safe_text link = safe_text_on(link_bytes, sizeof link_bytes);
    safe_join(&link, out, ".launch-", NULL);
    safe_put_digits(&link, run->naming_key, 16, 16);
    run->naming_key = 0;
    if (symlink(run->name, link.bytes) == 0 || readlink(link.bytes, name, sizeof name - 1) < 0 ||
        !run_name_is_valid(name))
        return;
    memcpy(run->name, name, sizeof name);
    struct safe_text folder = safe_text_on(run->folder, sizeof run->folder);
    safe_join(&folder, out, name, NULL);
}

static void write_origin(const struct run *run)
{
    int fd = run_file_create(run->folder, RUNFILE_ORIGIN, O_WRONLY | O_EXCL);
    if (fd < 0)
        return;
    if (check_size_limit(strlen(run->origin)) == 0)
        write_all(fd, run->origin, strlen(run->origin));
    close(fd);
}

static int make_out(const struct run *run, char out[static sizeof run->folder])
{
    size_t length = strlen(run->folder) - strlen(run->name);
    memcpy(out, run->folder, length);
    out[length] = '\0';
    return out_make(out);
}

int run_open(struct run *run, const char *part)
{
    char out[sizeof run->folder];
    if (make_out(run, out) < 0 &&
        (errno != ENOTDIR || !run_avoid_file(run) || make_out(run, out) < 0))
        return -1;
    if (run->naming_key)
        agree_on_name(run, out);
    if (part && step_past_earlier_runs(run, part) < 0)
        return -1;
    int made = run_folder_make(run->folder, run->shared);
    if (made < 0)
        return -1;
    /* run-job makes the folder ahead of the launch. One that has had a launch is that one's. */
    if (*run->origin && (made || !holds(run, RUNFILE_LIVE, "")))
        write_origin(run);
    if (made)
        link_as_latest(run, out);
    return 0;
}

enum run_change run_follow(struct run *run)
{
    if (access(run->folder, F_OK) == 0)
        return RUN_IN_PLACE;
    if (out_follow(run->folder, sizeof run->folder))
        return RUN_MOVED;
    return run_open(run, NULL) < 0 ? RUN_LOST : RUN_REMADE;
}
