/* For libFuzzer. FUZZ_VICTIM names which file of tests/plotfile/unit/exercise.c the input replaces.
 * Without it, this lists each victim's name and original. */
#include "../unit/exercise.h"
#include "common/error.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct victim *victim;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_VICTIM");
    for (victim = victims; victim->name && !(name && strcmp(victim->name, name) == 0); victim++)
        if (!name)
            printf("%s %s%s\n", victim->name, victim->sample, victim->file + strlen("plt"));
    if (!victim->name)
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    exercise_begin(victim);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct error err;
    exercise(victim, bytes, size, &err);
    return 0;
}
