#include "rundir/folder/run.h"

#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_part(const struct run *run, const char *part)
{
    char bytes[PATH_MAX];
    struct safe_text path = safe_text_on(bytes, sizeof bytes);
    safe_join(&path, run->folder, "/", part, ".prof", NULL);
    return access(path.bytes, F_OK) == 0;
}

static int step_past_earlier_runs(struct run *run, const char *part)
{
    size_t name_length = strlen(run->name), folder_length = strlen(run->folder);
    for (int64_t number = 2; holds_part(run, part); number++) {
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
    safe_join(&link, out, "/latest", NULL);
    safe_join(&temporary, run->folder, "/.latest", NULL);
    struct stat old;
    if (lstat(link.bytes, &old) == 0 && !S_ISLNK(old.st_mode))
        return;
    if (symlink(run->name, temporary.bytes) == 0 && rename(temporary.bytes, link.bytes) < 0)
        unlink(temporary.bytes);
}

int run_open(struct run *run, const char *part)
{
    char out[sizeof run->folder];
    size_t out_length = strlen(run->folder) - strlen(run->name);
    memcpy(out, run->folder, out_length);
    out[out_length] = '\0';
    if (folder_make(out) < 0 || (part && step_past_earlier_runs(run, part) < 0))
        return -1;
    if (mkdir(run->folder, 0777) < 0)
        return errno == EEXIST ? 0 : -1;
    link_as_latest(run, out);
    return 0;
}
