/* h5.h: the little that is needed of HDF5. The library takes longer to load than most commands
 * take to run, so it is loaded on first use, and this is the only place that knows its headers. */
#ifndef RANKWISE_PLOTFILE_IO_H5_H
#define RANKWISE_PLOTFILE_IO_H5_H

#include "plotfile/io/source.h"

/* An open file, group or dataset; negative after a failure, which the calls accept. */
typedef int64_t hdf5_id;

enum hdf5_type {
    HDF5_INT32,
    HDF5_INT64,
    HDF5_FLOAT32,
    HDF5_FLOAT64,
    HDF5_BOX,    /* struct plotfile_box, as lo_i ... hi_k */
    HDF5_CELL,   /* int32_t[3], as i, j, k */
    HDF5_WIDTHS, /* int32_t[3], as intvecti, intvectj, intvectk */
    HDF5_POINT,  /* double[3], as x, y, z */
};

struct hdf5_layout {
    int64_t count;
    struct packing packing;
    int64_t offset; /* in the file; negative unless it is plain little-endian floating point */
};

struct hdf5 {
    /* How many axes the compound types have from here on. */
    void (*set_dim)(int dim);

    hdf5_id (*open)(const char *path);
    hdf5_id (*child)(hdf5_id parent, const char *name);
    /* Each of these is false, or NULL, if the thing is missing or has another shape. */
    bool (*get)(hdf5_id object, const char *name, enum hdf5_type type, void *values, int count);
    char *(*get_text)(hdf5_id object, const char *name);
    bool (*describe)(hdf5_id dataset, struct hdf5_layout *layout);
    bool (*read)(hdf5_id dataset, enum hdf5_type type, int64_t first, int64_t count, void *values);

    /* A failure of one of these is reported by hdf5_leave. */
    hdf5_id (*create)(const char *path);
    hdf5_id (*group)(hdf5_id parent, const char *name);
    /* A COUNT of 0 makes a scalar. */
    void (*put)(hdf5_id object, const char *name, enum hdf5_type type, const void *values,
                int count);
    void (*put_text)(hdf5_id object, const char *name, const char *text);
    /* A COLUMNS of 0 makes one dimension. */
    void (*table)(hdf5_id parent, const char *name, enum hdf5_type type, int64_t rows, int columns,
                  const void *values);
    /* Each makes a dataset to be filled later. The first returns the offset for plain writes. The
     * second returns it retained, for put_chunk, whose chunks are shuffled and deflated already. */
    int64_t (*reserve)(hdf5_id parent, const char *name, enum hdf5_type type, int64_t count);
    hdf5_id (*reserve_chunks)(hdf5_id parent, const char *name, enum hdf5_type type, int64_t count,
                              int64_t chunk, int deflate_level);
    void (*put_chunk)(hdf5_id dataset, int64_t first, const void *bytes, size_t size);
    void (*flush)(hdf5_id file);

    /* Keep ID open past hdf5_leave, until hdf5_release. */
    hdf5_id (*retain)(hdf5_id id);
};

/* One thread at a time is between these two. Leaving closes all that was opened meanwhile.
 * PATH is for messages. */
const struct hdf5 *hdf5_enter(const char *path, struct error *err);
int hdf5_leave(const char *path, struct error *err);

/* "level_3", valid to the end of the statement. */
struct hdf5_name {
    char text[64];
};
struct hdf5_name hdf5_numbered(const char *stem, int number);

/* These enter and leave by themselves. */
void hdf5_release(hdf5_id id); /* accepts 0 */
/* The chunk that starts at value FIRST, as it lies in the file, for the caller to free. NULL if it
 * has more than MOST bytes, was spared a filter, or cannot be had. */
void *hdf5_read_chunk(hdf5_id dataset, int64_t first, size_t most, size_t *size);

#endif
