/* film.c: one plotfile or a series, as pictures of one size on one colour scale. */
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "plotfile/fields/interrupt.h"
#include "plotfile/image/encode.h"
#include "plotfile/io/parallel.h"
#include "plotfile/render/picture.h"
#include "plotfile/render/remarks.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { BATCH_FRAMES = 32 };

struct film {
    const struct series *series;
    const struct render_options *options;
    struct palette palette;
    struct slice first;          /* kept, since for one picture it is all there is to read */
    struct render_options later; /* as OPTIONS, with the first frame's variable by name */
    struct plotfile_range ranges[PARALLEL_MOST];
    struct plotfile_range range;
    struct scale scale;
    char **nonfinite;       /* of each frame, as text */
    atomic_bool overlooked; /* some values were neither drawn nor searched */

    const char *output;
    size_t batch_start;
    struct {
        void *bytes;
        size_t size;
    } batch[BATCH_FRAMES];
};

static double search_bytes(const struct film *film)
{
    return WHOLE_SEARCH_BYTES / (double)film->series->count;
}

static int sample_later(const struct film *film, size_t frame, bool search, struct slice *slice,
                        struct error *err)
{
    const char *path = film->series->paths[frame];
    if (slice_open(slice, path, &film->later, search ? search_bytes(film) : 0, err) < 0)
        return -1;
    if (slice->file->mesh.dim != film->first.file->mesh.dim)
        return error_set(err, "%s is %dD, unlike %s", path, slice->file->mesh.dim,
                         film->first.file->path);
    return slice_sample(slice, film->first.width, film->first.height, err);
}

static int measure(void *context, int worker, int64_t task, struct error *err)
{
    struct film *film = context;
    struct slice slice;
    int status = sample_later(film, task + 1, false, &slice, err);
    if (status == 0)
        range_widen(&film->ranges[worker], slice_range(&slice, film->options->log));
    slice_close(&slice);
    return status;
}

/* As many frames at once as keep memory small. */
static int frames_at_once(const struct film *film)
{
    enum { PIXELS_AT_ONCE = 4 << 20 };
    return (int)fmax(1, fmin(PIXELS_AT_ONCE / ((double)film->first.width * film->first.height), 8));
}

/* End it with film_end, even if this fails. */
static int film_begin(struct film *film, const struct series *series,
                      const struct render_options *options, struct error *err)
{
    *film = (struct film){.series = series,
                          .options = options,
                          .palette = palette_make(options->map),
                          .later = *options,
                          .nonfinite = xcalloc(series->count, sizeof *film->nonfinite)};
    if (slice_open(&film->first, series->paths[0], options, search_bytes(film), err) < 0)
        return -1;
    int width, height;
    picture_choose_size(&film->first, options->size, &width, &height);
    if (slice_sample(&film->first, width, height, err) < 0)
        return -1;
    film->later.selection.variables = film->first.file->mesh.variables;
    film->later.selection.variable_count = 1;

    film->range = slice_range(&film->first, options->log);
    for (int worker = 0; worker < PARALLEL_MOST; worker++)
        film->ranges[worker] = EMPTY_RANGE;
    if ((isnan(options->min) || isnan(options->max)) &&
        parallel_for((int64_t)series->count - 1, frames_at_once(film), measure, film, err) < 0)
        return -1;
    for (int worker = 0; worker < PARALLEL_MOST; worker++)
        range_widen(&film->range, film->ranges[worker]);
    film->scale = picture_scale(film->range, options);
    return 0;
}

static void film_remark(const struct film *film, struct words *remarks)
{
    size_t frame = 0;
    while (frame < film->series->count && !film->nonfinite[frame])
        frame++;
    if (frame < film->series->count)
        remark_first_bad(remarks, film->series, frame, film->nonfinite[frame]);
    if (film->overlooked)
        words_add(remarks, "only what is drawn was searched for NaN and Inf; inspect-plotfile or "
                           "an .html viewer searches all of the data");
    remark_unused_end(remarks, film->range, film->options, film->first.file->mesh.variables[0]);
}

static void film_end(struct film *film)
{
    for (size_t frame = 0; frame < film->series->count; frame++)
        free(film->nonfinite[frame]);
    free(film->nonfinite);
    slice_close(&film->first);
}

static int draw_frame(struct film *film, size_t frame, struct canvas *canvas, struct error *err)
{
    struct slice slice = {0};
    int status = frame ? sample_later(film, frame, true, &slice, err) : 0;
    if (status == 0) {
        const struct slice *drawn = frame ? &slice : &film->first;
        *canvas = picture_draw(drawn, &film->scale, film->options);
        film->nonfinite[frame] = slice_nonfinite_text(drawn);
        if (!slice_saw_everything(drawn))
            film->overlooked = true;
    }
    slice_close(&slice);
    return status;
}

static void *frame_as_png(struct film *film, size_t frame, size_t *size, struct error *err)
{
    struct canvas canvas;
    if (draw_frame(film, frame, &canvas, err) < 0)
        return NULL;
    void *png = encode_png(&canvas, &film->palette, size, err);
    canvas_free(&canvas);
    return png;
}

void *render_png(const char *path, const struct render_options *options, size_t *size,
                 struct error *err)
{
    struct render_options defaults = RENDER_DEFAULTS;
    struct series series = {.paths = (char **)&path, .count = 1};
    struct film film;
    void *png = NULL;
    if (film_begin(&film, &series, options ? options : &defaults, err) == 0)
        png = frame_as_png(&film, 0, size, err);
    film_end(&film);
    return png;
}

static int save_png(void *context, int worker, int64_t frame, struct error *err)
{
    (void)worker;
    struct film *film = context;
    const char *suffix = strrchr(film->output, '.');
    char *path = film->series->count > 1 ? xasprintf("%.*s_%04d%s", (int)(suffix - film->output),
                                                     film->output, (int)frame, suffix)
                                         : xstrdup(film->output);
    size_t size;
    struct output output;
    void *png = frame_as_png(film, frame, &size, err);
    int status = png ? interrupt_open_output(&output, path, err) : -1;
    if (status == 0) {
        fwrite(png, 1, size, output.stream);
        status = interrupt_end_output(&output, 0, err);
    }
    free(png);
    free(path);
    return status;
}

int render_png_files(const struct series *series, const struct render_options *options,
                     const char *output, struct words *remarks, struct error *err)
{
    struct film film;
    int status = film_begin(&film, series, options, err);
    film.output = output;
    if (status == 0)
        status = parallel_for((int64_t)series->count, frames_at_once(&film), save_png, &film, err);
    if (status == 0)
        film_remark(&film, remarks);
    film_end(&film);
    return status;
}

static int encode_for_batch(void *context, int worker, int64_t task, struct error *err)
{
    (void)worker;
    struct film *film = context;
    size_t frame = film->batch_start + task;
    struct cue cue = {frame == 0, frame + 1 == film->series->count, film->options->frames_a_second};
    struct canvas canvas;
    if (draw_frame(film, frame, &canvas, err) < 0)
        return -1;
    film->batch[task].bytes =
        encode_gif_frame(&canvas, &film->palette, cue, &film->batch[task].size, err);
    canvas_free(&canvas);
    return film->batch[task].bytes ? 0 : -1;
}

/* Frames are drawn and encoded several at once, and written in order. */
static int animate(struct film *film, FILE *out, struct error *err)
{
    int status = 0, most = frames_at_once(film), size = (int)fmin(4 * most, BATCH_FRAMES);
    for (; film->batch_start < film->series->count && status == 0 && !ferror(out);
         film->batch_start += size) {
        int count = (int)fmin(size, (double)(film->series->count - film->batch_start));
        status = parallel_for(count, most, encode_for_batch, film, err);
        for (int i = 0; i < count; i++) {
            if (status == 0)
                fwrite(film->batch[i].bytes, 1, film->batch[i].size, out);
            free(film->batch[i].bytes);
            film->batch[i].bytes = NULL;
        }
    }
    return status;
}

int render_gif(const struct series *series, const struct render_options *options,
               const char *output, struct words *remarks, struct error *err)
{
    struct output file;
    if (interrupt_open_output(&file, output, err) < 0)
        return -1;
    struct film film;
    int status = film_begin(&film, series, options, err);
    if (status == 0)
        status = animate(&film, file.stream, err);
    if (status == 0)
        film_remark(&film, remarks);
    film_end(&film);
    return interrupt_end_output(&file, status, err);
}
