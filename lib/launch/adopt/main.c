/* What stands in for srun, mpirun and mpiexec in an adopted script. It becomes the real one. */
#include "common/error.h"
#include "common/layout.h"
#include "common/process.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/adopt/adopt.h"
#include "launch/adopt/rewrite.h"
#include "rundir/folder/files.h"

#include <err.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

static bool is_switched_off(void)
{
    static const char *const offs[] = {"0", "no", "off", "false", NULL};
    return getenv("RANKWISE_ADOPT") && text_is_among(getenv("RANKWISE_ADOPT"), offs);
}

/* A mistake in a site's options must not cost anyone a job. */
static bool are_valid(const struct words *wrapper)
{
    struct words check = {0};
    words_add_all(&check, wrapper);
    words_add(&check, "--check");
    bool valid = process_run(check.items) == 0;
    words_clear(&check);
    if (!valid)
        warnx("RANKWISE_ADOPT_OPTIONS is wrong, so this runs without Rankwise");
    return valid;
}

static bool make_wrapper(struct words *wrapper)
{
    struct error ignored;
    char *program = layout_find("bin/profile-ranks", &ignored), *here = get_current_dir_name();
    const char *options = getenv("RANKWISE_ADOPT_OPTIONS");
    if (program)
        words_append(wrapper, program, NULL);
    /* All steps' runs belong together, in whatever folder each one works. */
    if (here && !getenv("RANKWISE_OUT"))
        words_add(wrapper, "--out=%s/" OUT_DEFAULT, here);
    words_split(wrapper, options ? options : "", " \t\n");
    free(here);
    free(program);
    return program && (!options || are_valid(wrapper));
}

static bool is_this_program(const char *path)
{
    struct stat it, us;
    return stat(path, &it) == 0 && stat("/proc/self/exe", &us) == 0 && it.st_dev == us.st_dev &&
           it.st_ino == us.st_ino;
}

int main(int argc, char **argv)
{
    (void)argc;
    static struct words wrapper, command;
    /* The launcher, and so its ranks, see the PATH that they would have seen. */
    adopt_leave_path();
    argv[0] = basename(argv[0]);
    char *launcher = process_find(argv[0]);
    if (!launcher || is_this_program(launcher))
        errx(EXIT_NOT_FOUND, "command not found");
    bool wraps =
        !is_switched_off() && make_wrapper(&wrapper) && adopt_rewrite(&command, argv, &wrapper);
    execvp(argv[0], wraps ? command.items : argv);
    err(EXIT_NOT_RUNNABLE, "%s", launcher);
}
