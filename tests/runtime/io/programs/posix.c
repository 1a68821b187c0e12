/* Each way to read and write a file, and descriptors that are not files. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static char data[1 << 20];

static void sizes_and_calls(void)
{
    struct iovec parts[] = {{data, 100}, {data, 412}};
    struct stat info;
    int fd = open("posix.bin", O_CREAT | O_RDWR, 0600);
    assert(fstat(fd, &info) == 0 && (info.st_mode & 0777) == 0600);
    assert(write(fd, data, 63) == 63);
    assert(pwrite(fd, data, 64, 0) == 64);
    assert(writev(fd, parts, 2) == 512);
    assert(pwrite(fd, data, sizeof data, 0) == sizeof data);
    assert(fsync(fd) == 0);
    assert(pread(fd, data, 1000, sizeof data - 10) == 10);
    assert(preadv(fd, parts, 2, 0) == 512);
    close(fd);

    fd = openat(AT_FDCWD, "./posix.bin", O_RDONLY);
    assert(read(fd, data, 8) == 8);
    assert(write(fd, data, 8) < 0 && errno == EBADF);
    int copy = creat("copy.bin", 0600);
    assert(sendfile(copy, fd, NULL, 70) == 70);
    close(copy);
    close(fd);
}

/* The pipe gets the number that the file had, and then the file gets the pipe's. */
static void reused_numbers(void)
{
    int ends[2], fd = creat("reused.bin", 0600), twin = fcntl(fd, F_DUPFD, 100);
    close(fd);
    assert(pipe(ends) == 0 && ends[0] == fd);
    assert(write(ends[1], data, 50) == 50 && read(ends[0], data, 50) == 50);
    assert(write(twin, data, 1) == 1);
    assert(dup2(twin, ends[1]) == ends[1] && write(ends[1], data, 2) == 2);
    if (vfork() == 0) { // NOLINT(*vfork): as Python's subprocess does
        close(twin);    // NOLINT(*Vfork)
        _exit(0);
    }
    wait(NULL);
    assert(write(twin, data, 4) == 4);
}

static void not_files(void)
{
    int ends[2], null = open("/dev/null", O_WRONLY), status = open("/proc/self/status", O_RDONLY);
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    errno = EDOM;
    assert(write(ends[0], data, 5) == 5 && write(null, data, 5) == 5 && read(status, data, 5) == 5);
    assert(close(ends[0]) == 0 && close(open("posix.bin", O_RDONLY)) == 0 && errno == EDOM);
    assert(close(-1) < 0 && errno == EBADF);
    assert(open("missing", O_RDONLY) < 0 && errno == ENOENT);
    assert(read(1 << 30, data, 1) < 0 && errno == EBADF);
    assert(write(STDOUT_FILENO, "done\n", 5) == 5);
}

int main(void)
{
    sizes_and_calls();
    reused_numbers();
    not_files();
    return 0;
}
