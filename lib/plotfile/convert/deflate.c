#include "plotfile/convert/deflate.h"

#include "common/memory.h"

#include <stdlib.h>
#include <zlib.h>

void deflate_shuffle(unsigned char *bytes, struct planes planes, const plotfile_value *values,
                     int64_t count)
{
    for (int byte = 0; byte < planes.width; byte++, bytes += planes.length)
        for (int64_t i = 0; i < count; i++) {
            union {
                double wide;
                float narrow;
                uint64_t bits;
            } value = {values[i]};
            if (planes.width == 4)
                value.narrow = (float)values[i];
            bytes[i] = (unsigned char)(value.bits >> 8 * byte);
        }
}

/* The low bytes of computed values are noise, on which zlib is slowest and gains nothing. For
 * noise, chi-squared is 255, give or take 23; a pattern that occurs twice doubles it. */
static bool is_noise(const unsigned char *bytes, int64_t length)
{
    enum { MOST_CHI_SQUARED = 330 };
    int64_t counts[256] = {0}, squares = 0;
    for (int64_t i = 0; i < length; i++)
        counts[bytes[i]]++;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        squares += counts[i] * counts[i];
    /* Counts that are too even come from a pattern too, such as 0, 1, 2 and so on. */
    int64_t chi_squared = 256 * squares / length - length;
    return chi_squared < MOST_CHI_SQUARED && chi_squared > 2 * 255 - MOST_CHI_SQUARED;
}

void *deflate_planes(const unsigned char *bytes, struct planes planes, int level, size_t *size)
{
    z_stream stream = {.next_in = (Bytef *)bytes};
    if (deflateInit(&stream, level) != Z_OK)
        return NULL;
    stream.avail_out = planes.width * (compressBound(planes.length) + 16);
    void *packed = stream.next_out = xreallocarray(NULL, stream.avail_out, 1);
    int status = Z_OK;
    for (int plane = 0; plane < planes.width && status == Z_OK; plane++) {
        bool stored = level == Z_BEST_SPEED && is_noise(stream.next_in, planes.length);
        deflateParams(&stream, stored ? Z_NO_COMPRESSION : level, Z_DEFAULT_STRATEGY);
        stream.avail_in = planes.length;
        status = deflate(&stream, plane + 1 < planes.width ? Z_BLOCK : Z_FINISH);
    }
    *size = stream.total_out;
    deflateEnd(&stream);
    if (status == Z_STREAM_END && stream.total_in == (uLong)planes.width * planes.length)
        return packed;
    free(packed);
    return NULL;
}
