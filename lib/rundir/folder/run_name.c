#include "rundir/folder/run.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "launch/placement/placement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool run_name_is_valid(const char *name)
{
    enum { ROOM_FOR_A_NUMBER = 8 };
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+=");
    return length && !name[length] && length <= RUN_NAME_SIZE - ROOM_FOR_A_NUMBER &&
           strcmp(name, "latest") != 0;
}

static const char *given(const char *value, const char *variable)
{
    if (!value || !*value)
        value = getenv(variable);
    return value && *value ? value : NULL;
}

static void name_after_launch(struct safe_text *name, uint64_t key)
{
    int64_t job = safe_number(getenv("SLURM_JOB_ID"));
    safe_put(name, job >= 0 ? "job" : "run");
    if (job >= 0)
        safe_put_integer(name, job);
    safe_put(name, "-");
    safe_put_digits(name, key >> 16, 16, 12);
}

static void name_after_time(struct safe_text *name)
{
    int64_t now_ns = clock_ns(CLOCK_REALTIME);
    time_t now = now_ns / 1000000000;
    struct tm calendar;
    char stamp[32] = "";
    if (gmtime_r(&now, &calendar))
        strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S-", &calendar);
    safe_put(name, stamp);
    safe_put_digits(name, hash_number(hash_number(0, getpid()), now_ns) >> 40, 16, 6);
}

int run_choose(struct run *run, const char *out, const char *name,
               const struct placement *placement)
{
    struct safe_text chosen = safe_text_on(run->name, sizeof run->name);
    if ((name = given(name, "RANKWISE_RUN")))
        safe_put(&chosen, name);
    else if (placement && placement->key && (placement->ranks > 1 || getenv("PMIX_RANK")))
        name_after_launch(&chosen, placement->key);
    else
        name_after_time(&chosen);
    if (!run_name_is_valid(run->name)) {
        errno = EINVAL;
        return -1;
    }

    /* Absolute, since the program may change its directory before anything is saved. */
    char here[PATH_MAX];
    struct safe_text folder = safe_text_on(run->folder, sizeof run->folder);
    if (!(out = given(out, "RANKWISE_OUT")))
        out = "out";
    if (*out != '/') {
        if (!getcwd(here, sizeof here))
            return -1;
        safe_join(&folder, here, "/", NULL);
    }
    safe_put(&folder, out);
    safe_join(&folder, folder.bytes[folder.length - 1] == '/' ? "" : "/", run->name, NULL);
    if (folder.cut)
        errno = ENAMETOOLONG;
    return folder.cut ? -1 : 0;
}
