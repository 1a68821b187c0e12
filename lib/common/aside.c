#include "common/aside.h"

#include "common/error.h"
#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int file_set_aside(const char *path, struct error *err)
{
    struct stat info;
    if (lstat(path, &info) < 0)
        return 0;
    char *old = NULL;
    int number = 0;
    do {
        free(old);
        old = xasprintf("%s.old.%d", path, ++number);
    } while (lstat(old, &info) == 0);
    int status = rename(path, old) < 0 ? error_system(err, "renaming %s to %s", path, old) : 0;
    free(old);
    return status;
}
