/* encode.h: canvases as PNG and as animated GIF. Each library is optional in the build, and
 * without it these fail with a message that says so. */
#ifndef RANKWISE_PLOTFILE_IMAGE_ENCODE_H
#define RANKWISE_PLOTFILE_IMAGE_ENCODE_H

#include "plotfile/image/canvas.h"

#include <stddef.h>

struct error;

/* *SIZE bytes, for the caller to free. */
void *encode_png(const struct canvas *canvas, const struct palette *palette, size_t *size,
                 struct error *err);

/* A frame's place in an animation that plays for ever. All frames have one size. */
struct cue {
    bool first, last;
    double frames_a_second;
};

/* As encode_png. The frames' bytes, one after another, are a GIF. */
void *encode_gif_frame(const struct canvas *canvas, const struct palette *palette, struct cue cue,
                       size_t *size, struct error *err);

#endif
