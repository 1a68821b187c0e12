#include "plotfile/render/picture.h"

#include "plotfile/image/chart.h"
#include "plotfile/image/font.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

#define BETWEEN "  " FONT_DOT "  "

void picture_choose_size(const struct slice *slice, int longer_side, int *width, int *height)
{
    const double most_oblong = 8;
    const struct region *window = &slice->window;
    int across = slice->axes[0], up = slice->axes[1];
    *width = longer_side;
    *height = 1;
    if (slice->file->mesh.dim == 1)
        return;
    double shape = (window->hi[up] - window->lo[up]) / (window->hi[across] - window->lo[across]);
    shape = fmin(fmax(shape, 1 / most_oblong), most_oblong);
    *width = (int)lround(longer_side * fmin(1, 1 / shape));
    *height = (int)lround(longer_side * fmin(1, shape));
}

struct scale picture_scale(struct plotfile_range range, const struct render_options *options)
{
    if (range.min > range.max)
        range = (struct plotfile_range){1, 1};
    if (options->map == MAP_COOLWARM && range.min < 0 && range.max > 0) {
        range.max = fmax(range.max, -range.min);
        range.min = -range.max;
    }
    bool free_min = isnan(options->min), free_max = isnan(options->max);
    struct scale scale = {free_min ? range.min : options->min, free_max ? range.max : options->max,
                          options->log};
    if (scale.max - scale.min > fmax(1e-15 * fabs(scale.max), 1e-300))
        return scale;
    double middle = free_min ? scale.max : scale.min;
    double margin = fabs(middle) > 1e-299 ? fabs(middle) / 10 : options->log ? middle / 2 : 1;
    scale.min = free_min ? fmax(middle - margin, -DBL_MAX) : middle;
    scale.max = free_max || !free_min ? fmin(middle + margin, DBL_MAX) : middle;
    return scale;
}

static uint8_t colour_of(const struct slice *slice, size_t sample, const struct scale *scale)
{
    return slice->depths[sample] ? scale_colour(scale, slice->values[sample]) : COLOUR_NO_DATA;
}

static void draw_field(struct canvas *canvas, struct rectangle plot, const struct slice *slice,
                       const struct scale *scale)
{
    const int *columns = slice->edges[0], *rows = slice->edges[1];
    uint8_t *bottom = canvas->pixels + (size_t)(plot.y + plot.height - 1) * canvas->width + plot.x;
    for (int j = 0; j < slice->counts[1]; j++) {
        uint8_t *row = bottom - (size_t)rows[j] * canvas->width;
        for (int i = 0; i < slice->counts[0]; i++)
            memset(row + columns[i], colour_of(slice, (size_t)j * slice->counts[0] + i, scale),
                   columns[i + 1] - columns[i]);
        for (int y = rows[j] + 1; y < rows[j + 1]; y++)
            memcpy(bottom - (size_t)y * canvas->width, row, plot.width);
    }
}

/* A line over bars of the value's colour. What has no height is a bar from bottom to top. */
static void draw_curve(struct canvas *canvas, struct rectangle plot, const struct slice *slice,
                       const struct scale *colours, const struct scale *heights)
{
    struct pen pen = {fmax(1.5, plot.width / 360.0), 1};
    for (int pass = 0; pass < 2; pass++) {
        double last = NAN;
        for (int x = 0, i = 0; x < slice->width; x++) {
            i += x == slice->edges[0][i + 1];
            uint8_t colour = colour_of(slice, i, colours);
            bool plain = colour < SHADE_COUNT;
            double share = plain ? fmin(fmax(scale_share(heights, slice->values[i]), 0), 1) : 1;
            int top = plot.y + (int)lround((1 - share) * plot.height);
            double middle = plot.x + x + 0.5;
            if (pass == 0)
                canvas_fill(canvas,
                            (struct rectangle){plot.x + x, top, 1, plot.y + plot.height - top},
                            colour);
            else if (plain && !isnan(last))
                canvas_stroke(canvas, pen, middle - 1, last, middle, top);
            last = plain ? (double)top : NAN;
        }
    }
}

static struct rectangle clip(struct rectangle area, struct rectangle plot)
{
    int left = (int)fmax(area.x, plot.x), top = (int)fmax(area.y, plot.y);
    return (struct rectangle){left, top, (int)fmin(area.x + area.width, plot.x + plot.width) - left,
                              (int)fmin(area.y + area.height, plot.y + plot.height) - top};
}

/* One bad cell among millions is still to be seen, so each gets a spot of several pixels. */
static void draw_flaws(struct canvas *canvas, struct rectangle plot, const struct slice *slice)
{
    int reach = 1 + (int)fmax(plot.width, plot.height) / 360;
    for (size_t sample = 0; sample < (size_t)slice->counts[0] * slice->counts[1]; sample++) {
        uint8_t flaw = slice->flaws[sample];
        if (!flaw || (flaw & ~FLAW_INF) < slice->depths[sample])
            continue;
        /* A cell that is larger than the spot shows by itself. */
        const struct plotfile_level *grid = &slice->file->mesh.levels[(flaw & ~FLAW_INF) - 1];
        bool small = false;
        for (int side = 0; side < 2 && side < slice->file->mesh.dim; side++) {
            int axis = slice->axes[side];
            double cells = (slice->window.hi[axis] - slice->window.lo[axis]) / grid->dx[axis];
            small |= cells * 2 * reach > (side ? plot.height : plot.width);
        }
        const int *column = &slice->edges[0][sample % slice->counts[0]];
        const int *row = &slice->edges[1][sample / slice->counts[0]];
        int x = plot.x + (column[0] + column[1]) / 2;
        int y = plot.y + plot.height - 1 - (row[0] + row[1]) / 2;
        struct rectangle spot = {x - reach, y - reach, 2 * reach + 1, 2 * reach + 1};
        if (slice->height == 1)
            spot = (struct rectangle){spot.x, plot.y, spot.width, plot.height};
        if (small)
            canvas_fill(canvas, clip(spot, plot), flaw & FLAW_INF ? COLOUR_INF : COLOUR_NAN);
    }
}

/* Of a face along one side of the plot, from its low end; just outside if it is far outside. */
static int face_pixel(const struct slice *slice, int level, int side, int64_t index, int size)
{
    int axis = slice->axes[side];
    double lo = slice->window.lo[axis], hi = slice->window.hi[axis];
    double share = (mesh_face(&slice->file->mesh, level, axis, index) - lo) / (hi - lo);
    return (int)lround(fmin(fmax(share, -0.1), 1.1) * size);
}

static void draw_box(struct canvas *canvas, struct rectangle plot, const struct slice *slice,
                     int level, const struct plotfile_box *box)
{
    const int32_t *nodal = slice->file->mesh.levels[level].nodal;
    int across = slice->axes[0], up = slice->axes[1];
    int width = (int)fmax(1, round(fmax(plot.width, plot.height) / CHART_USUAL_SIZE));
    int left = plot.x + face_pixel(slice, level, 0, box->lo[across], plot.width);
    int right =
        plot.x + face_pixel(slice, level, 0, box->hi[across] + 1 - nodal[across], plot.width);
    int top = plot.y - width, bottom = plot.y + plot.height;
    if (slice->file->mesh.dim > 1) {
        top = bottom - face_pixel(slice, level, 1, box->hi[up] + 1 - nodal[up], plot.height);
        bottom -= face_pixel(slice, level, 1, box->lo[up], plot.height);
    }
    const struct rectangle sides[] = {
        {left, top, right - left, width},
        {left, bottom, right - left + width, width},
        {left, top, width, bottom - top},
        {right, top, width, bottom - top},
    };
    for (int i = 0; i < 4; i++)
        canvas_fill(canvas, clip(sides[i], plot), COLOUR_OUTLINE);
}

static void draw_boxes(struct canvas *canvas, struct rectangle plot, const struct slice *slice)
{
    const struct plotfile_mesh *mesh = &slice->file->mesh;
    for (int level = 0; level < mesh->level_count; level++) {
        struct plotfile_box cut = slice_cells(mesh, level, slice->normal, slice->plane), part;
        for (size_t box = 0; box < mesh->levels[level].box_count; box++)
            if (box_intersect(&mesh->levels[level].boxes[box], &cut, &part))
                draw_box(canvas, plot, slice, level, &part);
    }
}

static void write_subtitle(char *text, size_t size, const struct slice *slice, bool titled)
{
    const struct plotfile_mesh *mesh = &slice->file->mesh;
    int finest = mesh->level_count - 1;
    FILE *out = fmemopen(text, size - 1, "w");
    if (!out)
        return;
    if (titled)
        fprintf(out, "%s" BETWEEN, mesh->variables[0]);
    fputs(basename(slice->file->path), out);
    if (!source_is_bare(slice->file))
        fprintf(out, BETWEEN "step %" PRId64, mesh->levels[0].step);
    if (mesh->dim == 3)
        fprintf(out, BETWEEN "%s = %.5g", mesh_axis_name(mesh, slice->normal),
                mesh_position(mesh, finest, slice->normal, slice->plane));
    if (finest)
        fprintf(out, BETWEEN "%d levels", mesh->level_count);
    fclose(out);
}

static struct chart_axis axis_of(const struct slice *slice, int side)
{
    int axis = slice->axes[side];
    return (struct chart_axis){mesh_axis_name(&slice->file->mesh, axis),
                               {slice->window.lo[axis], slice->window.hi[axis], false}};
}

/* With some room above and below the curve. */
static struct scale padded(struct scale scale)
{
    double margin =
        scale.log ? pow(scale.max, 0.06) / pow(scale.min, 0.06) : scale.max / 16 - scale.min / 16;
    scale.min =
        scale.log ? fmax(scale.min / margin, DBL_TRUE_MIN) : fmax(scale.min - margin, -DBL_MAX);
    scale.max = fmin(scale.log ? scale.max * margin : scale.max + margin, DBL_MAX);
    return scale;
}

struct canvas picture_draw(const struct slice *slice, const struct scale *scale,
                           const struct render_options *options)
{
    const struct plotfile_mesh *mesh = &slice->file->mesh;
    bool curve = mesh->dim == 1;
    char subtitle[512] = "", time[64] = "";
    write_subtitle(subtitle, sizeof subtitle, slice, options->title);
    if (!isnan(mesh->time))
        snprintf(time, sizeof time, "t = %.6g", mesh->time);
    struct chart chart = {
        .width = slice->width,
        .height = curve ? slice->width * 5 / 9 : slice->height,
        .title = options->title ? options->title : mesh->variables[0],
        .subtitle = subtitle,
        .corner = time,
        .across = axis_of(slice, 0),
        .up = curve ? (struct chart_axis){mesh->variables[0], padded(*scale)} : axis_of(slice, 1),
        .colours = curve ? NULL : scale,
    };
    struct rectangle plot;
    struct canvas canvas = chart_draw(&chart, &plot);
    if (curve)
        draw_curve(&canvas, plot, slice, scale, &chart.up.scale);
    else
        draw_field(&canvas, plot, slice, scale);
    if (options->boxes)
        draw_boxes(&canvas, plot, slice);
    if (slice->flaws)
        draw_flaws(&canvas, plot, slice);
    chart_add_legend(&canvas, plot);
    return canvas;
}
