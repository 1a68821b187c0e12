/* Writing to the program's stderr. Signal-safe. */
#include "runtime/core/core.h"

#include "common/sigsafe/safe_text.h"
#include "runtime/core/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool started_without_stderr;

/* In such a program, descriptor 2 becomes one of its data files. */
__attribute__((constructor)) static void check_stderr(void)
{
    int saved = errno;
    started_without_stderr = syscall(SYS_fcntl, STDERR_FILENO, F_GETFD) < 0;
    errno = saved;
}

void recorder_write_stderr(const void *bytes, size_t size)
{
    int saved = errno;
    if (!started_without_stderr)
        signals_write(STDERR_FILENO, bytes, size);
    errno = saved;
}

void recorder_warn(const char *text, const char *detail)
{
    char bytes[1024];
    struct safe_text line = safe_text_on(bytes, sizeof bytes - 1);
    safe_put(&line, "rankwise: ");
    if (recorder_segment) {
        safe_put(&line, "rank ");
        safe_put_integer(&line, recorder_segment->rank.rank);
        safe_put(&line, ": ");
    }
    safe_join(&line, text, detail ? ": " : NULL, detail, NULL);
    bytes[line.length] = '\n';
    recorder_write_stderr(bytes, line.length + 1);
}
