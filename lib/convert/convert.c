#include "base/aside.h"
#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "convert/interrupt.h"
#include "convert/target.h"
#include "plotfile/parallel.h"

#include <float.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *const convert_format_names[] = {"hdf5", "vtkhdf", "npy", "plotfile", NULL};

static const struct format {
    const char *suffixes[3];
    int (*write)(struct conversion *conversion, struct error *err);
} formats[] = {
    [CONVERT_HDF5] = {{".h5", ".hdf5"}, conversion_write_chombo},
    [CONVERT_VTKHDF] = {{".vtkhdf", ".hdf"}, conversion_write_vtkhdf},
    [CONVERT_NPY] = {{".npy"}, conversion_write_npy},
    [CONVERT_PLOTFILE] = {{"", ".plt"}, conversion_write_plotfile},
};

/* Where the extension starts, or the end. "run_0.5" and "plt00010.old.1" have none. */
static const char *suffix_of(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    bool is_one = dot && dot > name && dot[1] > '9' && strlen(dot) <= strlen(".vtkhdf");
    return is_one ? dot : name + strlen(name);
}

int convert_format_of(const char *path)
{
    for (size_t format = 0; format < COUNT_OF(formats); format++)
        for (const char *const *suffix = formats[format].suffixes; *suffix; suffix++)
            if (strcasecmp(suffix_of(path), *suffix) == 0)
                return (int)format;
    return -1;
}

void remarks_free(struct remarks *remarks)
{
    while (remarks->count)
        free(remarks->texts[--remarks->count]);
    free(remarks->texts);
    remarks->texts = NULL;
}

void conversion_remark(struct conversion *conversion, const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct remarks *remarks = conversion->remarks;
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < remarks->count && strcmp(remarks->texts[i], text) != 0)
        i++;
    if (i == remarks->count)
        *APPEND(remarks->texts, remarks->count) = xstrdup(text);
    pthread_mutex_unlock(&lock);
}

void conversion_drop_particles(struct conversion *conversion, const char *format)
{
    for (int i = 0; i < conversion->file->species_count; i++)
        conversion_remark(conversion, "%s holds no particles, so '%s' is left out; .h5 holds them",
                          format, conversion->file->species[i].about.name);
}

void conversion_drop_extra(struct conversion *conversion, const char *name)
{
    conversion_remark(conversion, "'%s' is not mesh or AMReX particle data, and is left out", name);
}

void conversion_watch(struct conversion *conversion, const plotfile_value *values, int64_t count)
{
    if (!conversion->options->float32)
        return;
    struct plotfile_range range = kernel_tally(values, count).range;
    if (range.max > FLT_MAX || range.min < -FLT_MAX)
        conversion->overflowed = true;
}

int conversion_reserve(const struct conversion *conversion, double bytes, struct error *err)
{
    struct statvfs disk;
    if (statvfs(conversion->draft, &disk) < 0 || !disk.f_blocks)
        return 0;
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    if (bytes <= room)
        return 0;
    return error_set(err, "%s would take %s, but only %s is free", conversion->output,
                     text_bytes(bytes).text, text_bytes(room).text);
}

static int write_file(struct conversion *conversion, struct error *err)
{
    const struct plotfile *file = conversion->file;
    struct output output;
    if (output_open(&output, conversion->output, err) < 0)
        return -1;
    conversion->draft = output.temporary;
    for (size_t i = 0; i < file->extra_count; i++)
        conversion_drop_extra(conversion, file->extras[i]);
    interrupt_add_draft(conversion->draft);
    int status = formats[conversion->options->format].write(conversion, err);
    interrupt_forget_draft(conversion->draft);
    if (status == 0 && file_set_aside(conversion->output, err) == 0)
        return output_commit(&output, err);
    output_discard(&output);
    return -1;
}

static bool is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

/* Only what could be an earlier result is set aside: never a folder of other things. */
static int check_output(const char *input, const char *output, enum convert_format format,
                        struct error *err)
{
    struct stat from, to;
    if (stat(output, &to) < 0)
        return 0;
    if (stat(input, &from) == 0 && from.st_dev == to.st_dev && from.st_ino == to.st_ino)
        return error_set(err, "%s is the input; name another output", output);
    if (!S_ISDIR(to.st_mode))
        return S_ISREG(to.st_mode) ? 0 : error_set(err, "%s: not a plain file", output);
    char *header = xasprintf("%s/Header", output);
    bool replaceable = format == CONVERT_PLOTFILE && (stat(header, &to) == 0 || rmdir(output) == 0);
    free(header);
    return replaceable ? 0
                       : error_set(err, "%s is a folder; name what is to be written in it", output);
}

static void remark_on_source(struct conversion *conversion)
{
    const struct plotfile *file = conversion->file;
    for (int level = 0; level < file->mesh.level_count; level++) {
        const int32_t *ghost = file->mesh.levels[level].ghost;
        if (ghost[0] || ghost[1] || ghost[2])
            conversion_remark(conversion, "ghost cells are left out");
    }
    if (source_is_bare(file) && conversion->options->format != CONVERT_NPY)
        conversion_remark(conversion, "a bare MultiFab or FAB has no geometry; it gets time 0 and "
                                      "cells of size 1");
}

int convert_one(const char *input, const char *output, const struct convert_options *options,
                struct remarks *remarks, struct error *err)
{
    struct conversion conversion = {.options = options, .output = output, .remarks = remarks};
    if (!(conversion.file = source_open_part(input, &options->selection, err)))
        return -1;
    conversion.float32 = options->float32 || source_is_float32(conversion.file);
    remark_on_source(&conversion);
    if (source_is_bare(conversion.file))
        conversion.file->mesh.time = 0;
    int status = check_output(conversion.file->path, output, options->format, err);
    if (status == 0)
        status = (options->format == CONVERT_PLOTFILE ? conversion_write_plotfile
                                                      : write_file)(&conversion, err);
    if (conversion.overflowed)
        conversion_remark(&conversion, "%s: values too large for float32 became Inf", output);
    plotfile_close(conversion.file);
    return status;
}

struct batch {
    const struct series *series;
    const struct convert_options *options;
    struct remarks *remarks;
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

static int name_outputs(struct batch *batch, const char *prefix, const char *suffix,
                        struct error *err)
{
    const struct series *series = batch->series;
    for (size_t i = 0; i < series->count; i++) {
        const char *name = basename(series->paths[i]);
        const char *end = is_folder(series->paths[i]) ? name + strlen(name) : suffix_of(name);
        batch->outputs[i] = xasprintf("%s%.*s%s", prefix, (int)(end - name), name, suffix);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(batch->outputs[earlier], batch->outputs[i]) == 0)
                return error_set(err, "%s and %s would both become %s", series->paths[earlier],
                                 series->paths[i], batch->outputs[i]);
    }
    return 0;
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
            *APPEND(batch->remarks->texts, batch->remarks->count) = batch->failures[i];
            failed++;
        }
    if (failed < count && batch->options->format != CONVERT_NPY && write_list(batch, list, err) < 0)
        return -1;
    return failed ? error_set(err, "%zu of the %zu could not be converted", failed, count) : 0;
}

int convert_series(const struct series *series, const char *output,
                   const struct convert_options *options, struct remarks *remarks,
                   struct error *err)
{
    const char *suffix = suffix_of(output);
    bool in_folder = !*suffix || is_folder(output);
    int stem = in_folder ? (int)strlen(output) : (int)(suffix - output);
    char *prefix = xasprintf("%.*s%s", stem, output, in_folder ? "/" : "_");
    char *list = xasprintf("%.*s%s.visit", stem, output, in_folder ? "/series" : "");
    char *header = xasprintf("%s/Header", output);
    struct batch batch = {series, options, remarks, xcalloc(series->count, sizeof(char *)),
                          xcalloc(series->count, sizeof(char *))};

    int status = name_outputs(&batch, prefix,
                              in_folder ? formats[options->format].suffixes[0] : suffix, err);
    if (status == 0 && access(header, F_OK) == 0)
        status = error_set(err, "%s is a plotfile; the last argument names the output", output);
    if (status == 0 && in_folder)
        status = file_make_folders(output, err);
    if (status == 0)
        status = convert_all(&batch, list, err);
    for (size_t i = 0; i < series->count; i++)
        free(batch.outputs[i]);
    free(batch.outputs);
    free(batch.failures);
    free(header);
    free(list);
    free(prefix);
    return status;
}
