#include "common/error.h"
#include "common/memory.h"
#include "plotfile/image/encode.h"

#ifdef HAVE_PNG

#include <png.h>
#include <stdlib.h>

void *encode_png(const struct canvas *canvas, const struct palette *palette, size_t *size,
                 struct error *err)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION,
        .width = canvas->width,
        .height = canvas->height,
        .format = PNG_FORMAT_RGB_COLORMAP,
        .flags = PNG_IMAGE_FLAG_FAST,
        .colormap_entries = COLOUR_COUNT,
    };
    *size = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = xreallocarray(NULL, *size, 1);
    if (png_image_write_to_memory(&image, bytes, size, 0, canvas->pixels, 0, palette->rgb))
        return bytes;
    error_set(err, "encoding a PNG: %s", image.message);
    free(bytes);
    return NULL;
}

#else

void *encode_png(const struct canvas *canvas, const struct palette *palette, size_t *size,
                 struct error *err)
{
    (void)canvas, (void)palette, (void)size;
    error_set(err, "this Rankwise was built without libpng; install its headers and run make "
                   "again, or write .html");
    return NULL;
}

#endif
