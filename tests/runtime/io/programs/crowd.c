/* crowd threads: eight threads write to one file.  crowd files: more files than the table holds.
 * crowd cut: it ends in the middle of a write. */
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static FILE *shared;

static void *work(void *unused)
{
    for (int i = 0; i < 20000; i++)
        fwrite("0123456789", 1, 10, shared);
    return unused;
}

static void threads(void)
{
    pthread_t others[7];
    shared = fopen("shared.txt", "w");
    for (int i = 0; i < 7; i++)
        pthread_create(&others[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < 7; i++)
        pthread_join(others[i], NULL);
    fclose(shared);
}

static void files(void)
{
    for (int i = 0; i < 5000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        int fd = creat(name, 0600);
        assert(write(fd, "abc", 3) == 3 && close(fd) == 0 && unlink(name) == 0);
    }
}

static void cut(void)
{
    enum { LIMIT = 1 << 30 };
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT, LIMIT});
    signal(SIGXFSZ, _exit);
    assert(pwrite(creat("cut.bin", 0600), "x", 1, LIMIT) == 1);
}

int main(int argc, char **argv)
{
    assert(argc == 2);
    if (strcmp(argv[1], "threads") == 0)
        threads();
    else if (strcmp(argv[1], "files") == 0)
        files();
    else
        cut();
    return 0;
}
