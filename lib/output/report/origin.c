#include "output/report/origin.h"

#include "analysis/profile/profile.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/report/html.h"
#include "rundir/folder/files.h"
#include "rundir/runs/find.h"

#include <stdlib.h>

enum { MOST_HOSTS = 3, LONGEST_COMMAND = 500 };

static void put_words(FILE *out, const struct config *node)
{
    if (node->text) {
        text_put_shell(out, node->text);
        putc(' ', out);
    }
    for (size_t i = 0; !node->text && i < node->count; i++)
        put_words(out, node->children[i]);
}

char *origin_command(const char *folder, const char *step)
{
    struct error ignored;
    char *path = xasprintf("%s/" RUNFILE_CONFIG, folder), *text = NULL;
    struct config *config = config_read_yaml(path, &ignored);
    const struct config *command =
        config_find(step ? config_child(config_find(config, "steps"), step) : config, "command");
    size_t size;
    FILE *out = command ? open_memstream(&text, &size) : NULL;
    if (out) {
        put_words(out, command);
        fclose(out);
        text[size ? size - 1 : 0] = '\0';
    }
    config_destroy(config);
    free(path);
    return text;
}

static void put_job(FILE *out, const struct found_run *run)
{
    if (!*run->job && !*run->array_task)
        return;
    fputs("<span>Slurm job ", out);
    html_text(out, *run->array_task ? run->array_task : run->job, HTML_LONGEST_NAME);
    fputs(*run->step ? ", step " : "", out);
    html_text(out, run->step, HTML_LONGEST_NAME);
    fputs("</span> ", out);
}

static void put_hosts(FILE *out, const struct name_index *hosts)
{
    if (!hosts->count)
        return;
    for (uint32_t i = 0; i < hosts->count && i < MOST_HOSTS; i++) {
        fputs(i ? ", " : "<span>on ", out);
        html_text(out, hosts->names[i], HTML_LONGEST_NAME);
    }
    if (hosts->count > MOST_HOSTS)
        fprintf(out, " and %u more", hosts->count - MOST_HOSTS);
    fputs("</span> ", out);
}

void origin_put(FILE *out, const char *folder, const char *step, const struct profile *profile)
{
    struct found_runs found = {0};
    struct error ignored;
    const struct found_run *run =
        run_folder_is_run(folder) && runs_find(&found, folder, &ignored) == 0 && found.count == 1
            ? found.items
            : NULL;
    char *command = profile ? NULL : origin_command(folder, step), *path = realpath(folder, NULL);
    int64_t started_ns = profile ? profile->start_unix_ns : run ? run->started_unix_ns : 0;
    fputs("<p class=origin>", out);
    if (profile || command) {
        fputs("<code>", out);
        html_text(out, profile ? profile->command : command, LONGEST_COMMAND);
        fputs("</code> ", out);
    }
    if (started_ns > 0) {
        fputs("<span>started ", out);
        html_date(out, started_ns / 1000000);
        fputs("</span> ", out);
    }
    if (run)
        put_job(out, run);
    if (profile)
        put_hosts(out, &profile->hosts);
    fputs("<span>saved in ", out);
    html_text(out, path ? path : folder, HTML_LONGEST_NAME);
    fputs("</span></p>\n", out);
    free(path);
    free(command);
    runs_clear(&found);
}
