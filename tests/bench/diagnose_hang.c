/* diagnose_hang OUT: the hang's sentence alone, without the profile and report of collect-job. */
#include "analysis/hang/hang.h"
#include "analysis/symbols/symbols.h"
#include "common/cli.h"
#include "common/error.h"
#include "output/verdict/hang_text.h"
#include "rundir/runs/reader.h"

#include <stdlib.h>

static int add_rank(const struct view *view, void *waits, struct error *err)
{
    (void)err;
    waits_add(waits, view);
    return 0;
}

int main(int argc, char **argv)
{
    struct run_list runs = {0};
    struct error err;
    struct hang hang;
    struct waits *waits = waits_create(symbols_open(NULL));
    if (argc != 2)
        return EXIT_MISUSE;
    if (run_list_add(&runs, argv[1], &err) < 0 ||
        run_read(runs.runs, add_rank, waits, NULL, &err) < 0)
        return cli_fail(&err);
    hang_diagnose(&hang, waits);
    char *sentence = hang_sentence(&hang);
    puts(sentence);
    free(sentence);
    return 0;
}
