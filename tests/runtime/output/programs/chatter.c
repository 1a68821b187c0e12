/* Prints in every way that is wrapped, and then fails. With a number, it first prints that many
 * lines; with "full", "line" or "none" after that, stdout is buffered in that way. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void print_every_way(void)
{
    int count = 0;
    errno = ENOENT;
    printf("%s %d%n\n", "printf", 1, &count);
    printf("two\nlines, %d and %m\n", count);
    printf("%s\n%s\n", "a", "longer second line");
    printf("in %s", "parts");
    putchar(',');
    putc(' ', stdout);
    fputs("fputs ", stdout);
    fwrite("fwrite ", 1, 7, stdout);
    puts("puts");
    fflush(stdout);
    fprintf(stderr, "errno %d\n", errno);
    perror("perror");
    dprintf(1, "%s\n", "dprintf");
    ssize_t bad = write(1, (const char *)8 + (count - 8), 4), good = write(2, "write\n", 6);
    good += writev(1, (struct iovec[]){{"wri", 3}, {"", 0}, {"tev\n", 4}}, 3);
    fprintf(stderr, "%zd %zd\n", bad, good);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        setvbuf(stdout, NULL, *argv[2] == 'f' ? _IOFBF : *argv[2] == 'l' ? _IOLBF : _IONBF, 0);
    long lines = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long i = 0; i < lines; i++)
        printf("step %ld residual %.6e\n", i, 1.0 / (double)(i + 1));
    print_every_way();
    return 3;
}
