/* file_faults NAME: an MPI program that uses files in one slow way, or in a sound one. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { KIB = 1024, PIECES = 60000 };

static int rank, ranks;
static char block[1 << 20];

static void check(long result)
{
    if (result < 0)
        abort();
}

static int open_own(const char *stem, int step, int flags)
{
    char path[64];
    snprintf(path, sizeof path, "%s%d.%d", stem, step, rank);
    return open(path, O_WRONLY | O_CREAT | flags, 0666);
}

static void strided(void)
{
    int fd = open("shared.dat", O_WRONLY | O_CREAT, 0666);
    for (off_t i = 0; i < PIECES; i++)
        check(pwrite(fd, block, KIB, (i * ranks + rank) * KIB)); /* strided_writes */
    close(fd);
}

static void small(void)
{
    int fd = open_own("small", 0, 0);
    for (int i = 0; i < 2 * PIECES; i++)
        check(write(fd, block, KIB)); /* small_writes */
    close(fd);
}

static void independent(void)
{
    MPI_File file;
    MPI_File_open(WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (MPI_Offset at = rank; at < (MPI_Offset)PIECES * ranks; at += ranks)
        MPI_File_write_at(file, at * KIB, block, KIB, MPI_BYTE, NULL); /* independent_io */
    MPI_File_close(&file);
}

/* The file has to be there already. */
static void read_whole(size_t size)
{
    int fd = open("input.dat", O_RDONLY);
    for (long got = 1, calls = 0; got && calls < 5L * PIECES; calls++)
        check(got = read(fd, block, size)); /* all_read_one_file, tiny_reads */
    close(fd);
}

static void all_read(void)
{
    read_whole(sizeof block);
}

static void tiny_reads(void)
{
    if (rank == 0)
        read_whole(8);
}

static void file_per_rank(void)
{
    for (int step = 0; step < 2000; step++) {
        int fd = open_own("plot", step, 0);
        check(write(fd, block, KIB)); /* file_per_rank */
        close(fd);
    }
}

static void reopen(void)
{
    for (int step = 0; step < 300; step++) {
        int fd = open_own("log", 0, O_APPEND);
        check(write(fd, block, 80));
        fsync(fd);
        close(fd);
    }
}

static void look_up(void)
{
    struct stat info;
    for (int i = 0; i < 3 * PIECES; i++)
        stat("stop.flag", &info); /* file_metadata */
}

static void sound(void)
{
    int fd = open_own("restart", 0, 0);
    for (int i = 0; i < 200; i++)
        check(write(fd, block, sizeof block));
    close(fd);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"strided", strided},   {"small", small},           {"independent", independent},
                {"all_read", all_read}, {"tiny_reads", tiny_reads}, {"per_rank", file_per_rank},
                {"reopen", reopen},     {"look_up", look_up},       {"sound", sound}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (argc > 1 && strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return MPI_Finalize();
}
