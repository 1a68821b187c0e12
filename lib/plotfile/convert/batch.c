/* batch.c: a series, several at once, and the list of what became of them. */
#include "common/error.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "plotfile/convert/target.h"
#include "plotfile/io/parallel.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct batch {
    const struct series *series;
    const struct convert_options *options;
    struct words *remarks;
    char **outputs;
    char **failures;
};

/* A run that crashed leaves its last plotfile cut short, and the others are still wanted. */
static int convert_member(void *context, int worker, int64_t i, struct error *err)
{
    (void)worker;
    struct batch *batch = context;
    if (convert_one(batch->series->paths[i], batch->outputs[i], batch->options, batch->remarks,
                    err) < 0)
        batch->failures[i] = xstrdup(err->text);
    return 0;
}

static bool is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static int name_outputs(struct batch *batch, const char *prefix, const char *suffix,
                        struct error *err)
{
    const struct series *series = batch->series;
    json_t *sources = json_object(); /* by output */
    int status = 0;
    for (size_t i = 0; i < series->count && status == 0; i++) {
        const char *name = basename(series->paths[i]);
        const char *end =
            is_folder(series->paths[i]) ? name + strlen(name) : convert_suffix_of(name);
        batch->outputs[i] = xasprintf("%s%.*s%s", prefix, (int)(end - name), name, suffix);
        const char *earlier = json_string_value(json_object_get(sources, batch->outputs[i]));
        if (earlier)
            status = error_set(err, "%s and %s would both become %s", earlier, series->paths[i],
                               batch->outputs[i]);
        json_object_set_new_nocheck(sources, batch->outputs[i], json_text(series->paths[i]));
    }
    json_decref(sources);
    return status;
}

static int write_list(const struct batch *batch, const char *path, struct error *err)
{
    struct output list;
    if (output_open(&list, path, err) < 0)
        return -1;
    for (size_t i = 0; i < batch->series->count; i++)
        if (!batch->failures[i])
            fprintf(list.stream, "%s%s\n", basename(batch->outputs[i]),
                    batch->options->format == CONVERT_PLOTFILE ? "/Header" : "");
    return output_commit(&list, err);
}

static int convert_all(struct batch *batch, const char *list, struct error *err)
{
    enum { FILES_AT_ONCE = 8 };
    size_t count = batch->series->count, failed = 0;
    parallel_for((int64_t)count, FILES_AT_ONCE, convert_member, batch, err);
    for (size_t i = 0; i < count; i++)
        if (batch->failures[i]) {
            words_add(batch->remarks, "%s", batch->failures[i]);
            failed++;
        }
    if (failed < count && batch->options->format != CONVERT_NPY && write_list(batch, list, err) < 0)
        return -1;
    return failed ? error_set(err, "%zu of the %zu could not be converted", failed, count) : 0;
}

int convert_series(const struct series *series, const char *output,
                   const struct convert_options *options, struct words *remarks, struct error *err)
{
    const char *suffix = convert_suffix_of(output);
    bool in_folder = !*suffix || is_folder(output);
    int stem = in_folder ? (int)strlen(output) : (int)(suffix - output);
    char *prefix = xasprintf("%.*s%s", stem, output, in_folder ? "/" : "_");
    char *list = xasprintf("%.*s%s.visit", stem, output, in_folder ? "/series" : "");
    char *header = xasprintf("%s/Header", output);
    struct batch batch = {series, options, remarks, xcalloc(series->count, sizeof(char *)),
                          xcalloc(series->count, sizeof(char *))};

    int status = name_outputs(&batch, prefix,
                              in_folder ? convert_usual_suffix(options->format) : suffix, err);
    if (status == 0 && access(header, F_OK) == 0)
        status = error_set(err, "%s is a plotfile; the last argument names the output", output);
    if (status == 0 && in_folder)
        status = file_make_folders(output, err);
    if (status == 0)
        status = convert_all(&batch, list, err);
    for (size_t i = 0; i < series->count; i++) {
        free(batch.outputs[i]);
        free(batch.failures[i]);
    }
    free(batch.outputs);
    free(batch.failures);
    free(header);
    free(list);
    free(prefix);
    return status;
}
