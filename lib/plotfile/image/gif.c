#include "common/error.h"
#include "plotfile/image/encode.h"

#ifdef HAVE_GIF

#include <gif_lib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* giflib makes a whole GIF of each frame. What is not wanted of it is written with no stream. */
static int put_bytes(GifFileType *gif, const GifByteType *bytes, int count)
{
    return gif->UserData ? (int)fwrite(bytes, 1, count, gif->UserData) : count;
}

static bool put_start(GifFileType *gif, const struct canvas *canvas, const struct palette *palette)
{
    static const GifByteType loop_for_ever[] = {1, 0, 0};
    ColorMapObject map = {
        .ColorCount = COLOUR_COUNT, .BitsPerPixel = 8, .Colors = (GifColorType *)palette->rgb};
    EGifSetGifVersion(gif, true);
    return EGifPutScreenDesc(gif, canvas->width, canvas->height, 8, COLOUR_PAPER, &map) &&
           EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif, strlen("NETSCAPE2.0"), "NETSCAPE2.0") &&
           EGifPutExtensionBlock(gif, sizeof loop_for_ever, loop_for_ever) &&
           EGifPutExtensionTrailer(gif);
}

static bool put_frame(GifFileType *gif, const struct canvas *canvas, double frames_a_second)
{
    /* Browsers slow down anything under two hundredths. */
    int hundredths = (int)fmin(fmax(round(100 / frames_a_second), 2), UINT16_MAX);
    GraphicsControlBlock timing = {.DisposalMode = DISPOSE_DO_NOT,
                                   .DelayTime = hundredths,
                                   .TransparentColor = NO_TRANSPARENT_COLOR};
    GifByteType control[4];
    EGifGCBToExtension(&timing, control);
    return EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof control, control) &&
           EGifPutImageDesc(gif, 0, 0, canvas->width, canvas->height, false, NULL) &&
           EGifPutLine(gif, canvas->pixels, canvas->width * canvas->height);
}

void *encode_gif_frame(const struct canvas *canvas, const struct palette *palette, struct cue cue,
                       size_t *size, struct error *err)
{
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size);
    GifFileType *gif = out ? EGifOpen(cue.first ? out : NULL, put_bytes, NULL) : NULL;
    bool encoded = gif && put_start(gif, canvas, palette);
    if (encoded) {
        gif->UserData = out;
        encoded = put_frame(gif, canvas, cue.frames_a_second);
        gif->UserData = cue.last ? out : NULL;
    }
    if (gif)
        EGifCloseFile(gif, NULL);
    if (out && fclose(out) == 0 && encoded)
        return bytes;
    free(bytes);
    error_set(err, "encoding a GIF: out of memory");
    return NULL;
}

#else

void *encode_gif_frame(const struct canvas *canvas, const struct palette *palette, struct cue cue,
                       size_t *size, struct error *err)
{
    (void)canvas, (void)palette, (void)cue, (void)size;
    error_set(err, "this Rankwise was built without giflib; install its headers and run make "
                   "again, or write numbered frames with .png, or .html");
    return NULL;
}

#endif
