/* convert.h: plotfiles in other formats, or smaller. */
#ifndef RANKWISE_PLOTFILE_CONVERT_CONVERT_H
#define RANKWISE_PLOTFILE_CONVERT_CONVERT_H

#include "plotfile/fields/series.h"
#include "plotfile/io/narrow.h"

enum convert_format { CONVERT_HDF5, CONVERT_VTKHDF, CONVERT_NPY, CONVERT_PLOTFILE };
extern const char *const convert_format_names[]; /* ends with NULL */

struct convert_options {
    enum convert_format format;
    struct selection selection;
    bool float32;
    int compression; /* a deflate level, or 0 */
    bool portable;   /* change indices, names and particle ids to what ParaView and yt can read */
};

/* The format that PATH's extension means, or -1. With no extension, it is a plotfile. */
int convert_format_of(const char *path);

/* An OUTPUT that exists is renamed OUTPUT.old.NUMBER, once the new one is whole. REMARKS gets what
 * the format could not hold, each said once. */
int convert_one(const char *input, const char *output, const struct convert_options *options,
                struct words *remarks, struct error *err);

/* Each plotfile goes into the folder OUTPUT under its own name, with the list FOLDER/series.visit.
 * If OUTPUT is NAME.EXTENSION, they become NAME_PLOTFILE.EXTENSION, and the list NAME.visit. */
int convert_series(const struct series *series, const char *output,
                   const struct convert_options *options, struct words *remarks, struct error *err);

#endif
