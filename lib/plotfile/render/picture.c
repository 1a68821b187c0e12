#include "plotfile/render/picture.h"

#include "common/memory.h"
#include "plotfile/image/chart.h"
#include "plotfile/image/font.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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

bool picture_end_is_unused(struct plotfile_range range, const struct render_options *options)
{
    return range.min <= range.max && ((isnan(options->max) && options->min > range.max) ||
                                      (isnan(options->min) && options->max < range.min));
}

struct scale picture_scale(struct plotfile_range range, const struct render_options *options)
{
    bool unused = picture_end_is_unused(range, options), empty = range.min > range.max;
    bool free_min = unused || isnan(options->min), free_max = unused || isnan(options->max);
    if (empty && (free_min || free_max))
        return (struct scale){.min = 1, .max = 2, .log = options->log, .flat = true, .only = NAN};
    if (options->map == MAP_COOLWARM && range.min < 0 && range.max > 0) {
        range.max = fmax(range.max, -range.min);
        range.min = -range.max;
    }
    struct scale scale = {.min = free_min ? range.min : options->min,
                          .max = free_max ? range.max : options->max,
                          .log = options->log};
    if (scale.max - scale.min > fmax(1e-15 * fabs(scale.max), 1e-300))
        return scale;
    double middle = free_min ? scale.max : scale.min;
    scale.flat = true;
    scale.only = middle;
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

static int height_pixel(struct rectangle plot, const struct scale *heights, double value)
{
    return plot.y + (int)lround((1 - fmin(fmax(scale_share(heights, value), 0), 1)) * plot.height);
}

/* A line over bars of the value's colour. What has no height is a bar from bottom to top. Where
 * cells share a pixel, the line runs from the least of them to the greatest. */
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
            int top = plain ? height_pixel(plot, heights, slice->values[i]) : plot.y;
            double middle = plot.x + x + 0.5;
            struct plotfile_range span = slice->spans[i];
            if (pass == 0)
                canvas_fill(canvas,
                            (struct rectangle){plot.x + x, top, 1, plot.y + plot.height - top},
                            colour);
            else if (plain && !isnan(last))
                canvas_stroke(canvas, pen, middle - 1, last, middle, top);
            if (pass == 1 && x == slice->edges[0][i] && span.min <= span.max) {
                if (plain)
                    range_widen(&span, (struct plotfile_range){slice->values[i], slice->values[i]});
                canvas_stroke(canvas, pen, middle, height_pixel(plot, heights, span.min), middle,
                              height_pixel(plot, heights, span.max));
            }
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

static void draw_outline(struct canvas *canvas, struct rectangle plot, struct rectangle area,
                         int width, uint8_t colour)
{
    const struct rectangle sides[] = {
        {area.x, area.y, area.width, width},
        {area.x, area.y + area.height, area.width + width, width},
        {area.x, area.y, width, area.height},
        {area.x + area.width, area.y, width, area.height},
    };
    for (int i = 0; i < 4; i++)
        canvas_fill(canvas, clip(sides[i], plot), colour);
}

/* A cell that is larger than a spot shows by itself. */
static bool needs_spot(const struct slice *slice, struct rectangle plot, int level, int reach)
{
    bool small = false;
    for (int side = 0; side < 2 && side < slice->file->mesh.dim; side++) {
        int axis = slice->axes[side];
        double length = slice->window.hi[axis] - slice->window.lo[axis];
        double cells = length / slice->file->mesh.levels[level].dx[axis];
        small |= cells * 2 * reach > (side ? plot.height : plot.width);
    }
    return small;
}

/* One bad cell among millions is still to be seen, so each gets a spot of several pixels. One that
 * a finer level hides gets a hollow square; these keep apart, so that the finer level still shows.
 */
static void draw_flaws(struct canvas *canvas, struct rectangle plot, const struct slice *slice)
{
    int reach = 1 + (int)fmax(plot.width, plot.height) / 360, apart = 10 * reach;
    size_t across = plot.width / apart + 1;
    bool *taken = xcalloc(across * (plot.height / apart + 1), sizeof *taken);
    for (size_t sample = 0; sample < (size_t)slice->counts[0] * slice->counts[1]; sample++) {
        int depth = slice->flaws[sample] & ~FLAW_INF;
        if (!depth)
            continue;
        uint8_t colour = slice->flaws[sample] & FLAW_INF ? COLOUR_INF : COLOUR_NAN;
        const int *column = &slice->edges[0][sample % slice->counts[0]];
        const int *row = &slice->edges[1][sample / slice->counts[0]];
        int right = (column[0] + column[1]) / 2;
        int up = slice->height == 1 ? plot.height / 2 : (row[0] + row[1]) / 2;
        int x = plot.x + right, y = plot.y + plot.height - 1 - up;
        struct rectangle spot = {x - reach, y - reach, 2 * reach + 1, 2 * reach + 1};
        if (slice->height == 1)
            spot = (struct rectangle){spot.x, plot.y, spot.width, plot.height};
        bool hidden = depth < slice->depths[sample];
        bool *near = &taken[up / apart * across + right / apart];
        if (hidden && !*near && isfinite(slice->values[sample])) {
            *near = true;
            struct rectangle square = {x - 2 * reach, y - 2 * reach, 4 * reach, 4 * reach};
            draw_outline(canvas, plot, square, (reach + 1) / 2, colour);
        } else if (!hidden && needs_spot(slice, plot, depth - 1, reach)) {
            canvas_fill(canvas, clip(spot, plot), colour);
        }
    }
    free(taken);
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
    draw_outline(canvas, plot, (struct rectangle){left, top, right - left, bottom - top}, width,
                 COLOUR_OUTLINE + level % OUTLINE_COUNT);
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

/* With as few digits as place it to within a millionth of a cell. */
static void put_position(FILE *out, double position, double dx)
{
    char text[32] = "0";
    for (int digits = 6; digits <= 17 && fabs(strtod(text, NULL) - position) > dx / 1e6; digits++)
        snprintf(text, sizeof text, "%.*g", digits, position);
    fputs(text, out);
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
    if (mesh->dim == 3) {
        fprintf(out, BETWEEN "%s = ", mesh_axis_name(mesh, slice->normal));
        put_position(out, mesh_position(mesh, finest, slice->normal, slice->plane),
                     mesh->levels[finest].dx[slice->normal]);
    }
    if (mesh->level_count < slice->whole.level_count)
        fprintf(out, BETWEEN "%d of %d levels", mesh->level_count, slice->whole.level_count);
    else if (finest)
        fprintf(out, BETWEEN "%d levels", mesh->level_count);
    if (whole_is_cut(&slice->whole, &slice->window, slice->axes[0]) ||
        whole_is_cut(&slice->whole, &slice->window, slice->axes[1]))
        fputs(BETWEEN "part of the domain", out);
    fclose(out);
}

static struct chart_axis axis_of(const struct slice *slice, int side)
{
    int axis = slice->axes[side];
    return (struct chart_axis){mesh_axis_name(&slice->file->mesh, axis),
                               {.min = slice->window.lo[axis], .max = slice->window.hi[axis]}};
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
        snprintf(time, sizeof time, "t = %.15g", mesh->time);
    char *nonfinite = slice_nonfinite_text(slice);
    struct chart chart = {
        .width = slice->width,
        .height = curve ? slice->width * 5 / 9 : slice->height,
        .title = options->title ? options->title : mesh->variables[0],
        .subtitle = subtitle,
        .corner = time,
        .notice = nonfinite,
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
    chart_add_legend(&canvas, plot, mesh->level_count);
    free(nonfinite);
    return canvas;
}
