/* A program that is a script, which a tool has to start through its interpreter. */
#include "launch/debugger/tools.h"

#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *script_interpreter(const char *program)
{
    char *path = process_find(program), start[256] = "", *cursor = start + strlen("#!");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (fd < 0)
        return NULL;
    bool is_script = read(fd, start, sizeof start - 1) > 2 && text_starts_with(start, "#!");
    close(fd);
    return is_script ? xstrdup(text_trim(text_next_line(&cursor))) : NULL;
}
