/* Calls during which the watcher thread stands aside.
 *
 * The kernel lets only a process with one thread enter a user or mount namespace. And glibc repeats
 * a change of user or group in every thread, and aborts if one of them lacks the capability. */
#include "runtime/core/next.h"
#include "runtime/sampler/watcher.h"

#include <sys/types.h>

#define LIST(...) __VA_ARGS__
#define WITHOUT_WATCHER(name, parameters, arguments)                                               \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        bool paused = watcher_pause();                                                             \
        int result = WRAPPED(name) arguments;                                                      \
        if (paused)                                                                                \
            watcher_resume();                                                                      \
        return result;                                                                             \
    }

WITHOUT_WATCHER(unshare, (int flags), (flags))
WITHOUT_WATCHER(setns, (int fd, int type), (fd, type))
WITHOUT_WATCHER(setgroups, (size_t count, const gid_t *groups), (count, groups))
WITHOUT_WATCHER(initgroups, (const char *user, gid_t group), (user, group))

#define ID_CALLS(id)                                                                               \
    WITHOUT_WATCHER(set##id, (id##_t real), (real))                                                \
    WITHOUT_WATCHER(sete##id, (id##_t effective), (effective))                                     \
    WITHOUT_WATCHER(setre##id, (id##_t real, id##_t effective), (real, effective))                 \
    WITHOUT_WATCHER(setres##id, (id##_t real, id##_t effective, id##_t kept),                      \
                    (real, effective, kept))

ID_CALLS(uid)
ID_CALLS(gid)
