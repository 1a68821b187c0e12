/* Container launchers. The kernel lets only a process with one thread enter a user or mount
 * namespace, so ours stands aside meanwhile. */
#include "runtime/core/next.h"
#include "runtime/sampler/watcher.h"

#include <sched.h>

DECLARE_NEXT(unshare)
DECLARE_NEXT(setns)

RECORDER_EXPORT int unshare(int flags)
{
    bool paused = watcher_pause();
    int result = NEXT(unshare)(flags);
    if (paused)
        watcher_resume();
    return result;
}

RECORDER_EXPORT int setns(int fd, int nstype)
{
    bool paused = watcher_pause();
    int result = NEXT(setns)(fd, nstype);
    if (paused)
        watcher_resume();
    return result;
}
