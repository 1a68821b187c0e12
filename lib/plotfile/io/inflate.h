/* inflate.h: one thread's reading of HDF5 datasets that do not lie plainly in the file. HDF5 runs
 * on one thread at a time, so it only fetches deflated chunks, and they are inflated here. */
#ifndef RANKWISE_PLOTFILE_IO_INFLATE_H
#define RANKWISE_PLOTFILE_IO_INFLATE_H

#include "plotfile/io/source.h"

/* A zeroed inflater is ready. It keeps its last few MiB of chunks. */
struct inflater {
    struct chunk *chunks;
};

int inflater_read(struct inflater *inflater, const struct data_file *data, int64_t offset,
                  int64_t size, char *bytes, struct error *err);
void inflater_free(struct inflater *inflater);

#endif
