/* A preload that stands for a file system on which making a folder takes until ./thaw exists. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int mkdir(const char *path, mode_t mode)
{
    for (int waited = 0; waited < 1200 && access("thaw", F_OK) != 0; waited++)
        usleep(100000);
    return mkdirat(AT_FDCWD, path, mode);
}
