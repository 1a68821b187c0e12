/* What the signal-safe code needs of the rest of the runtime. No handler is installed here, so a
 * fault that the unwinder failed to avoid ends the test. */
#include "runtime/core/recorder.h"
#include "runtime/core/signals.h"

struct segment *recorder_segment;

void signals_mask(int how, const sigset_t *mask, sigset_t *old)
{
    sigprocmask(how, mask, old);
}
