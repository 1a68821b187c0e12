#include "plotfile/fields/scratch.h"

#include "common/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

FILE *scratch_open(const char *stem)
{
    char *path = xasprintf("%s-XXXXXX", stem);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd < 0 ? NULL : fdopen(fd, "w+");
}
