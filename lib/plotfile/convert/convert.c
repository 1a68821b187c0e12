/* convert.c: one plotfile: its format, and its output's name. */
#include "common/aside.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/convert/target.h"
#include "plotfile/fields/interrupt.h"

#include <stdlib.h>
#include <sys/stat.h>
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

const char *convert_suffix_of(const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    bool is_one = dot && dot > name && dot[1] > '9' && strlen(dot) <= strlen(".vtkhdf");
    return is_one ? dot : name + strlen(name);
}

const char *convert_usual_suffix(enum convert_format format)
{
    return formats[format].suffixes[0];
}

int convert_format_of(const char *path)
{
    for (size_t format = 0; format < COUNT_OF(formats); format++)
        for (const char *const *suffix = formats[format].suffixes; *suffix; suffix++)
            if (strcasecmp(convert_suffix_of(path), *suffix) == 0)
                return (int)format;
    return -1;
}

static int write_file(struct conversion *conversion, struct error *err)
{
    const struct plotfile *file = conversion->file;
    struct output output;
    if (interrupt_open_output(&output, conversion->output, err) < 0)
        return -1;
    conversion->draft = output.temporary;
    for (size_t i = 0; i < file->extras.count; i++)
        conversion_drop_extra(conversion, file->extras.items[i]);
    int status = formats[conversion->options->format].write(conversion, err);
    status =
        status < 0 ? conversion_fail(conversion, err) : file_set_aside(conversion->output, err);
    return interrupt_end_output(&output, status, err);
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
        return file_is_stream(output) ? error_set(err, "%s: not a plain file", output) : 0;
    char *header = xasprintf("%s/Header", output);
    bool replaceable = format == CONVERT_PLOTFILE && (stat(header, &to) == 0 || rmdir(output) == 0);
    free(header);
    return replaceable
               ? 0
               : error_set(err, "%s is a folder; give the name of the file to write in it", output);
}

static void remark_on_source(struct conversion *conversion)
{
    const struct plotfile *file = conversion->file;
    for (int level = 0; level < file->mesh.level_count; level++) {
        const int32_t *ghost = file->mesh.levels[level].ghost;
        if (ghost[0] || ghost[1] || ghost[2])
            conversion_remark(conversion, "ghost cells are left out");
    }
    for (size_t i = 0; i < file->unread.count; i++)
        conversion_remark(conversion, "%s, so they are left out", file->unread.items[i]);
    if (source_is_bare(file) && conversion->options->format != CONVERT_NPY)
        conversion_remark(conversion, "a bare MultiFab or FAB has no geometry; it gets time 0 and "
                                      "cells of size 1");
}

int convert_one(const char *input, const char *output, const struct convert_options *options,
                struct words *remarks, struct error *err)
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
