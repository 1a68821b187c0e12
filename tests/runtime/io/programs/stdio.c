/* A file written through each stdio call, and read back to its end through each. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBERS = 5000 };

static volatile size_t block_size = 10000;
static char block[10000];

static void write_file(void)
{
    FILE *file = fopen("stdio.txt", "w");
    fputs("first line\n", file);
    fprintf(file, "%s line\n", "second");
    for (int i = 0; i < NUMBERS; i++)
        fprintf(file, "%d ", i);
    fputc('a', file);
    putc('b', file);
    fwrite(block, 10, block_size / 10, file);
    fclose(file);
}

static void read_file(void)
{
    char *line = NULL;
    size_t room = 0;
    FILE *file = fopen("stdio.txt", "r");
    assert(fgets(block, (int)block_size, file) && getline(&line, &room, file) == 12);
    for (int i = 0, number; i < NUMBERS; i++)
        assert(fscanf(file, "%d ", &number) == 1 && number == i);
    assert(fgetc(file) == 'a' && getc(file) == 'b');
    assert(fread(block, 1, block_size, file) == block_size && getc(file) == EOF);
    free(line);
    fclose(file);
}

static void not_files(void)
{
    char *text;
    size_t length;
    FILE *memory = open_memstream(&text, &length), *command = popen("echo hello", "r");
    errno = 0;
    assert(fprintf(memory, "%d", 42) == 2 && fflush(NULL) == 0 && errno == 0);
    assert(fgets(block, sizeof block, command) && pclose(command) == 0 && fclose(memory) == 0);
    assert(!fopen("missing", "r") && errno == ENOENT);
    free(text);
}

int main(void)
{
    write_file();
    read_file();
    not_files();
    return 0;
}
