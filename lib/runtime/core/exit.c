/* Seeing the program exit. */
#include "runtime/core/core.h"

#include "launch/placement/placement.h"
#include "runtime/core/next.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

DECLARE_NEXT(_exit)

static bool launched;

void core_prepare_saving(const struct placement *placement)
{
    launched = placement->launched;
    /* The programs that one task runs one after another are each a run of their own. */
    struct placement named = *placement;
    if (placement->ranks == 1 && !getenv("PMIX_RANK"))
        named.key = 0;
    if (placement_choose_run(&named, program_invocation_name, NULL, NULL, &core_run) == 0)
        return;
    recorder_warn("nothing will be saved",
                  errno == EINVAL ? "RANKWISE_RUN may hold only letters, digits and -_+="
                                  : strerror(errno));
    *core_run.folder = '\0';
}

static void note_exit(int status, void *unused)
{
    (void)unused;
    recorder_end(RANK_EXITED, status & 0xff);
    if (&core_wraps_mpi && launched && core_saved_nothing())
        recorder_warn("no profile was saved", "no MPI_Init was seen");
}

/* Registered this early, the handler runs after the program's own, and after all destructors. */
__attribute__((constructor)) static void watch_for_exit(void)
{
    on_exit(note_exit, NULL);
}

RECORDER_EXPORT void _exit(int status)
{
    note_exit(status, NULL);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

RECORDER_EXPORT void _Exit(int status)
{
    _exit(status);
}
