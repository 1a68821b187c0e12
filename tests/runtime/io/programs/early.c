/* A library whose constructor runs before the runtime's. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static FILE *journal;

__attribute__((constructor)) static void begin(void)
{
    assert(close(-1) < 0 && errno == EBADF);
    journal = fopen("early.txt", "w");
    assert(journal && fputs("early\n", journal) >= 0 && errno == EBADF);
}

__attribute__((destructor)) static void end(void)
{
    fputs("late\n", journal);
    fclose(journal);
}
