#include "launch/adopt/adopt.h"

#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"

#include <stdlib.h>

#define STAND_INS "libexec/rankwise/adopt"

/* Functions or aliases would also outlast a later `module load`, but they change what `$!` and
 * `command -v` give. */
int adopt_print_shell_code(FILE *out, struct error *err)
{
    char *folder = layout_find(STAND_INS, err);
    if (!folder)
        return -1;
    fputs("rankwise_adopt=", out);
    text_put_shell(out, folder);
    fputs("; export PATH=\"$rankwise_adopt:$PATH\";\n"
          "if [ -n \"${BASH_VERSION-}\" ] && [ -z \"$(trap -p DEBUG)\" ]; then trap '"
          "{ [[ $PATH == \"$rankwise_adopt:\"* ]] || "
          "PATH=$rankwise_adopt:${PATH//\"$rankwise_adopt:\"}; } 2>/dev/null' DEBUG; fi\n",
          out);
    free(folder);
    return 0;
}

void adopt_leave_path(void)
{
    const char *old = getenv("PATH");
    if (!old || !strstr(old, STAND_INS))
        return;
    struct words kept = {0};
    char *copy = xstrdup(old), *rest = copy;
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (!strstr(folder, STAND_INS))
            words_append(&kept, folder, NULL);
    char *path = words_join(&kept, ":");
    setenv("PATH", path, true);
    free(path);
    free(copy);
    words_clear(&kept);
}
