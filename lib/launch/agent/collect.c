#include "launch/agent/collect.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/words.h"
#include "rundir/live/board.h"

#include <stdlib.h>

static char *collect(const char *folder, int status, double timeout_s)
{
    struct error ignored;
    struct words command = {0};
    char *program = layout_find("bin/collect-job", &ignored);
    words_append(&command, program ? program : "collect-job", NULL);
    if (status >= 0)
        words_add(&command, "--status=%d", status);
    words_append(&command, "--", folder, NULL);
    char *text = process_output(command.items, timeout_s);
    words_clear(&command);
    free(program);
    return text ? text
                : xasprintf("rankwise: for the verdict and the report, run: collect-job %s\n",
                            folder);
}

char *run_describe_job(const char *folder, double timeout_s)
{
    return collect(folder, -1, timeout_s);
}

char *run_collect_job(const char *folder, int status, double timeout_s)
{
    char *text = collect(folder, status, timeout_s);
    if (!board_take_turn_to_print(folder))
        *text = '\0';
    return text;
}
