#include "common/layout.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *layout_find(const char *part, struct error *err)
{
    /* From libexec/rankwise/adopt/NAME in a checkout's build/, bin/ is five names up. */
    enum { DEEPEST = 5 };
    static const char *const trees[] = {"build/", ""};
    char *root = realpath("/proc/self/exe", NULL), *slash;
    for (int up = 1; root && up <= DEEPEST && (slash = strrchr(root, '/')); up++) {
        *slash = '\0';
        for (size_t i = 0; i < COUNT_OF(trees); i++) {
            char *marker = xasprintf("%s/%sshare/rankwise", root, trees[i]);
            int ours = access(marker, F_OK) == 0;
            free(marker);
            /* A checkout keeps bin/ beside build/, not in it. */
            const char *tree = strncmp(part, "bin/", 4) == 0 ? "" : trees[i];
            char *path = xasprintf("%s/%s%s", root, tree, part);
            if (ours && access(path, F_OK) == 0) {
                free(root);
                return path;
            }
            free(path);
        }
    }
    free(root);
    error_set(err, "%s is missing from this installation of Rankwise; build and install it again",
              part);
    return NULL;
}

int layout_put(FILE *out, const char *part, struct error *err)
{
    char *path = layout_find(part, err), *text = path ? file_read(path, 1 << 20, NULL, err) : NULL;
    int status = text ? 0 : -1;
    if (text)
        fputs(text, out);
    free(text);
    free(path);
    return status;
}
