#include "base/error.h"
#include "base/memory.h"
#include "image/encode.h"

#ifdef HAVE_GIF

#include <gif_lib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct animation {
    GifFileType *gif;
    struct palette palette;
    int hundredths; /* of a second, for each frame */
    bool started;
};

static int put_bytes(GifFileType *gif, const GifByteType *bytes, int count)
{
    fwrite(bytes, 1, count, gif->UserData);
    return count;
}

struct animation *animation_open(FILE *out, const struct palette *palette, double frames_a_second,
                                 struct error *err)
{
    int cause;
    GifFileType *gif = EGifOpen(out, put_bytes, &cause);
    if (!gif) {
        error_set(err, "encoding a GIF: %s", GifErrorString(cause));
        return NULL;
    }
    /* Browsers slow down anything under two hundredths. */
    int hundredths = (int)fmin(fmax(round(100 / frames_a_second), 2), UINT16_MAX);
    struct animation *animation = xcalloc(1, sizeof *animation);
    *animation = (struct animation){gif, *palette, hundredths, false};
    return animation;
}

static bool start(struct animation *animation, const struct canvas *frame)
{
    static const GifByteType loop_for_ever[] = {1, 0, 0};
    GifFileType *gif = animation->gif;
    ColorMapObject map = {.ColorCount = COLOUR_COUNT,
                          .BitsPerPixel = 8,
                          .Colors = (GifColorType *)animation->palette.rgb};
    animation->started = true;
    EGifSetGifVersion(gif, true);
    return EGifPutScreenDesc(gif, frame->width, frame->height, 8, COLOUR_PAPER, &map) &&
           EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
           EGifPutExtensionBlock(gif, strlen("NETSCAPE2.0"), "NETSCAPE2.0") &&
           EGifPutExtensionBlock(gif, sizeof loop_for_ever, loop_for_ever) &&
           EGifPutExtensionTrailer(gif);
}

int animation_add(struct animation *animation, const struct canvas *frame, struct error *err)
{
    GifFileType *gif = animation->gif;
    GraphicsControlBlock timing = {.DisposalMode = DISPOSE_DO_NOT,
                                   .DelayTime = animation->hundredths,
                                   .TransparentColor = NO_TRANSPARENT_COLOR};
    GifByteType control[4];
    EGifGCBToExtension(&timing, control);
    if ((animation->started || start(animation, frame)) &&
        EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof control, control) &&
        EGifPutImageDesc(gif, 0, 0, frame->width, frame->height, false, NULL) &&
        EGifPutLine(gif, frame->pixels, frame->width * frame->height))
        return 0;
    return error_set(err, "encoding a GIF: %s", GifErrorString(gif->Error));
}

void animation_close(struct animation *animation)
{
    if (animation)
        EGifCloseFile(animation->gif, NULL);
    free(animation);
}

#else

struct animation *animation_open(FILE *out, const struct palette *palette, double frames_a_second,
                                 struct error *err)
{
    (void)out, (void)palette, (void)frames_a_second;
    error_set(err, "this Rankwise was built without giflib; install its headers and run make "
                   "again, or write numbered frames with .png, or .html");
    return NULL;
}

int animation_add(struct animation *animation, const struct canvas *frame, struct error *err)
{
    (void)animation, (void)frame;
    return error_set(err, "this Rankwise was built without giflib");
}

void animation_close(struct animation *animation)
{
    (void)animation;
}

#endif
