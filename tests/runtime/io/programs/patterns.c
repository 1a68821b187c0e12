/* Files that are used in known ways. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECES = 100, SIZE = 1000 };
static char piece[SIZE];

static int create(const char *name)
{
    return open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
}

static void write_in_each_way(void)
{
    int straight = create("straight"), strided = create("strided"), scattered = create("scattered");
    FILE *stream = fopen("stream", "w");
    for (long i = 0; i < PIECES; i++) {
        pwrite(straight, piece, SIZE, i * SIZE); /* straight on */
        lseek(strided, 3 * i * SIZE, SEEK_SET);
        write(strided, piece, SIZE); /* in strides */
        pwrite(scattered, piece, SIZE, i * i * SIZE);
        fwrite(piece, 1, SIZE, stream);
        fseek(stream, SIZE, SEEK_CUR);
    }
    fsync(straight);
    fclose(stream);
}

static void checkpoint(const char *name)
{
    int fd = create("state.tmp");
    write(fd, piece, SIZE);
    close(fd);
    rename("state.tmp", name);
}

int main(void)
{
    write_in_each_way();
    mkdir("kept", 0700);
    checkpoint("kept/first");
    checkpoint("kept/../last");
    checkpoint("last");
    struct stat info;
    return stat("last", &info) < 0 || info.st_size != SIZE || lstat("state.tmp", &info) == 0;
}
