/* encode.h: canvases as PNG and as animated GIF. Each library is optional in the build, and
 * without it these fail with a message that says so. */
#ifndef RANKWISE_IMAGE_ENCODE_H
#define RANKWISE_IMAGE_ENCODE_H

#include "image/canvas.h"

#include <stdio.h>

struct error;

/* *SIZE bytes, for the caller to free. */
void *encode_png(const struct canvas *canvas, const struct palette *palette, size_t *size,
                 struct error *err);

struct animation;

/* It plays for ever. Errors in writing show on OUT. */
struct animation *animation_open(FILE *out, const struct palette *palette, double frames_a_second,
                                 struct error *err);
/* Each frame has the size of the first. */
int animation_add(struct animation *animation, const struct canvas *frame, struct error *err);
void animation_close(struct animation *animation); /* accepts NULL */

#endif
