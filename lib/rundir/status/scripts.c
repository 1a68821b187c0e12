#include "rundir/status/scripts.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "rundir/status/status.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { VERSION = 1, MOST_BYTES = 2 << 20, MOST_ESCAPED_BYTES = 8 * MOST_BYTES };

static bool is_unchanged(const char *path, int64_t ran_unix_ns)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
           (int64_t)info.st_mtim.tv_sec * 1000000000 + info.st_mtim.tv_nsec <= ran_unix_ns;
}

int scripts_add(json_t *scripts, const char *path, int64_t ran_unix_ns)
{
    size_t used = 0;
    const char *name;
    json_t *kept;
    json_object_foreach (scripts, name, kept)
        used += json_string_length(kept);
    struct error ignored;
    char *text = used < MOST_BYTES && is_unchanged(path, ran_unix_ns)
                     ? file_read_text(path, MOST_BYTES - used, &ignored)
                     : NULL;
    int status = text && is_unchanged(path, ran_unix_ns)
                     ? json_object_set_new(scripts, path, json_string(text))
                     : -1;
    free(text);
    return status;
}

/* Without the copy, only the text of an edited script is lost, so a failure is not reported. */
void scripts_save(json_t *scripts, const char *folder)
{
    struct error ignored;
    json_t *root = json_pack("{s:i, s:O}", "version", VERSION, "scripts", scripts);
    char *text = json_dumps(root, JSON_INDENT(1));
    if (text)
        record_write_file(folder, RUNFILE_SCRIPTS, text, &ignored);
    free(text);
    json_decref(root);
}

json_t *scripts_load(const char *folder)
{
    struct error ignored;
    char *path = xasprintf("%s/" RUNFILE_SCRIPTS, folder),
         *text = file_read(path, MOST_ESCAPED_BYTES, NULL, &ignored);
    json_t *root = text ? json_loads(text, 0, NULL) : NULL,
           *scripts = json_object_get(root, "scripts");
    bool is_known =
        json_integer_value(json_object_get(root, "version")) == VERSION && json_is_object(scripts);
    scripts = is_known ? json_incref(scripts) : json_object();
    json_decref(root);
    free(text);
    free(path);
    return scripts;
}
