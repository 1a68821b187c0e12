/* target.h: what the writers of the formats share. */
#ifndef RANKWISE_PLOTFILE_CONVERT_TARGET_H
#define RANKWISE_PLOTFILE_CONVERT_TARGET_H

#include "plotfile/convert/convert.h"
#include "plotfile/io/h5.h"
#include "plotfile/io/kernels.h"

#include <stdatomic.h>

struct conversion {
    struct plotfile *file;
    const struct convert_options *options;
    const char *output; /* the final name */
    const char *draft;  /* where a format that is one file is built; it exists, and is empty */
    bool float32;
    atomic_bool overflowed; /* a finite value was too large for float32 */
    struct words *remarks;
};

/* Where PATH's extension starts, or its end. "run_0.5" and "plt00010.old.1" have none. */
const char *convert_suffix_of(const char *path);
const char *convert_usual_suffix(enum convert_format format);

void conversion_remark(struct conversion *conversion, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* For formats that have no place for particles, or for the other files of a folder. */
void conversion_drop_particles(struct conversion *conversion, const char *format);
void conversion_drop_extra(struct conversion *conversion, const char *name);
/* Call this on all values that are written. */
void conversion_watch(struct conversion *conversion, const plotfile_value *values, int64_t count);
/* Where ERR names the draft, name the output, which is what the user knows. Returns -1. */
int conversion_fail(const struct conversion *conversion, struct error *err);
/* Fail now if the draft cannot grow to BYTES. */
int conversion_reserve(const struct conversion *conversion, double bytes, struct error *err);

int conversion_write_chombo(struct conversion *conversion, struct error *err);
int conversion_write_vtkhdf(struct conversion *conversion, struct error *err);
int conversion_write_npy(struct conversion *conversion, struct error *err);
int conversion_write_plotfile(struct conversion *conversion, struct error *err);

/* An HDF5 dataset of some variables of one level: box after box, and in each variable after
 * variable. */
struct flat {
    int level, first_variable, variable_count;
    int64_t count, chunk;
    int64_t offset;  /* in the file, if it is not compressed */
    hdf5_id dataset; /* if it is */
};

/* Between hdf5_enter and hdf5_leave. */
struct flat flat_reserve(const struct conversion *conversion, const struct hdf5 *h5, hdf5_id group,
                         const char *name, int level, int first_variable, int variable_count);
/* Afterwards: if STATUS is 0, fill COUNT datasets. Either way they, and the retained ROOT, are
 * released. Returns the new status. */
int flat_finish(struct conversion *conversion, hdf5_id root, const struct flat *flats, size_t count,
                int status, struct error *err);

#endif
