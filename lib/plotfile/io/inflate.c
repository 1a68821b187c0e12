#include "plotfile/io/inflate.h"

#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/h5.h"

#include <stdlib.h>
#include <zlib.h>

enum { KEPT_BYTES = 4 << 20, MOST_KEPT = 256, BEST_RATIO = 1032 };

struct chunk {
    const struct data_file *data;
    int64_t number;
    unsigned char *bytes; /* still shuffled; NULL if it must be left to HDF5 */
};

static unsigned char *inflate_chunk(const struct data_file *data, int64_t number)
{
    uLongf due = data->packing.chunk * data->packing.width, size = due;
    size_t packed_size;
    unsigned char *packed =
        hdf5_read_chunk(data->dataset, number * data->packing.chunk, 2 * due + 64, &packed_size);
    unsigned char *bytes =
        packed && due / BEST_RATIO <= packed_size ? xreallocarray(NULL, due, 1) : NULL;
    if (bytes && (uncompress(bytes, &size, packed, packed_size) != Z_OK || size != due)) {
        free(bytes);
        bytes = NULL;
    }
    free(packed);
    return bytes;
}

static const unsigned char *find_chunk(struct inflater *inflater, const struct data_file *data,
                                       int64_t number)
{
    if (!inflater->chunks)
        inflater->chunks = xcalloc(MOST_KEPT, sizeof *inflater->chunks);
    uint64_t kept = (KEPT_BYTES - 1) / (data->packing.chunk * data->packing.width) + 1;
    /* Each variable may have a dataset of its own, and they are read side by side. */
    uint64_t key = (uint64_t)number + (uint64_t)data->dataset * 5;
    struct chunk *chunk = &inflater->chunks[key % (kept < MOST_KEPT ? kept : MOST_KEPT)];
    if (chunk->data != data || chunk->number != number) {
        free(chunk->bytes);
        *chunk = (struct chunk){data, number, inflate_chunk(data, number)};
    }
    return chunk->bytes;
}

/* The shuffle filter stores the first bytes of all values, then their second bytes, and so on. */
static inline void unshuffle(char *restrict out, const unsigned char *restrict in, int64_t count,
                             int64_t stride, int width)
{
    for (int64_t i = 0; i < count; i++)
        for (int byte = 0; byte < width; byte++)
            out[i * width + byte] = (char)in[byte * stride + i];
}

static void copy_values(char *out, const unsigned char *chunk, const struct packing *packing,
                        int64_t first, int64_t count)
{
    if (!packing->shuffled)
        memcpy(out, chunk + first * packing->width, count * packing->width);
    else if (packing->width == 8) /* a constant width lets the loop become vector code */
        unshuffle(out, chunk + first, count, packing->chunk, 8);
    else
        unshuffle(out, chunk + first, count, packing->chunk, 4);
}

int inflater_read(struct inflater *inflater, const struct data_file *data, int64_t offset,
                  int64_t size, char *bytes, struct error *err)
{
    const struct packing *packing = &data->packing;
    int64_t first = offset / packing->width, end = first + size / packing->width;
    while (packing->chunk && first < end) {
        const unsigned char *chunk = find_chunk(inflater, data, first / packing->chunk);
        if (!chunk)
            break;
        int64_t inside = first % packing->chunk, left = packing->chunk - inside;
        int64_t count = end - first < left ? end - first : left;
        copy_values(bytes, chunk, packing, inside, count);
        bytes += count * packing->width;
        first += count;
    }
    if (first == end)
        return 0;

    const struct hdf5 *h5 = hdf5_enter(data->path, err);
    if (!h5)
        return -1;
    bool read = h5->read(data->dataset, packing->width == 4 ? HDF5_FLOAT32 : HDF5_FLOAT64, first,
                         end - first, bytes);
    hdf5_leave(data->path, err);
    return read ? 0
                : error_set(err, "%s: its data are damaged, or need a filter that this HDF5 lacks",
                            data->path);
}

void inflater_free(struct inflater *inflater)
{
    for (int i = 0; inflater->chunks && i < MOST_KEPT; i++)
        free(inflater->chunks[i].bytes);
    free(inflater->chunks);
}
