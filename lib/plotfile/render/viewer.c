/* viewer.c: one page that holds share/viewer and the exact values that it shows.
 *
 * A frame's cells are cut into patches: whole boxes if the page has room for them, and otherwise
 * their cuts with some planes. In base64, the element "patches-FRAME" has eight int32 for each
 * (level, normal or -1, lo, hi), and "values-FRAME-VARIABLE" has their values in the same order. */
#include "common/base64.h"
#include "common/error.h"
#include "common/file.h"
#include "common/json.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/fields/interrupt.h"
#include "plotfile/io/cursor.h"
#include "plotfile/render/slice.h"

#include <stdlib.h>

/* Browsers give up on pages much larger than this. */
enum { LARGEST_PAGE = 400 << 20, PATCH_WORDS = 8 };

struct patch {
    size_t box;
    int level, normal;
    struct plotfile_box part;
};

struct page {
    FILE *out;
    const struct render_options *options;
    size_t frame_count;
    int slices; /* along each axis; 0 for all */
    double bytes;
    json_t *frames;
    struct plotfile *first;
};

struct frame {
    const struct plotfile *file;
    struct slice start;
    struct patch *patches;
    size_t patch_count;
};

static void end_element(struct base64 *encoder)
{
    base64_end(encoder);
    fputs("</script>\n", encoder->out);
}

static void add_patches(struct frame *frame, int level, int normal, const struct plotfile_box *cut)
{
    const struct plotfile_level *grid = &frame->file->mesh.levels[level];
    struct plotfile_box part;
    for (size_t box = 0; box < grid->box_count; box++)
        if (box_intersect(&grid->boxes[box], cut ? cut : &grid->boxes[box], &part))
            *APPEND(frame->patches, frame->patch_count) = (struct patch){box, level, normal, part};
}

/* Evenly spread, with the one nearest to where the viewer starts moved there. */
static json_t *add_planes(struct frame *frame, int normal, int count)
{
    const struct plotfile_mesh *mesh = &frame->file->mesh;
    struct plotfile_box extent = mesh_extent(mesh), last[MOST_LEVELS];
    int64_t length = box_length(&extent, normal);
    int32_t start = normal == frame->start.normal ? frame->start.plane
                                                  : extent.lo[normal] + (int32_t)(length / 2);
    count = count < length ? count : (int)length;
    json_t *planes = json_array();
    for (int i = 0; i < count; i++) {
        int64_t lo = extent.lo[normal] + length * i / count,
                end = extent.lo[normal] + length * (i + 1) / count;
        int32_t plane = start >= lo && start < end ? start : (int32_t)((lo + end - 1) >> 1);
        json_array_append_new(planes, json_integer(plane));
        for (int level = 0; level < mesh->level_count; level++) {
            struct plotfile_box cut = slice_cells(mesh, level, normal, plane);
            if (i == 0 || !box_equal(&cut, &last[level]))
                add_patches(frame, level, normal, &cut);
            last[level] = cut;
        }
    }
    return planes;
}

/* Returns the planes along each axis, or null for all of them. */
static json_t *cut_frame(struct frame *frame, int slices)
{
    json_t *planes = slices ? json_array() : json_null();
    for (int normal = 0; slices && normal < 3; normal++)
        json_array_append_new(planes, add_planes(frame, normal, slices));
    for (int level = 0; !slices && level < frame->file->mesh.level_count; level++)
        add_patches(frame, level, -1, NULL);
    return planes;
}

static double frame_bytes(const struct frame *frame)
{
    double bytes = 0;
    for (size_t i = 0; i < frame->patch_count; i++)
        bytes += PATCH_WORDS * 4 +
                 box_size(&frame->patches[i].part) * frame->file->mesh.variable_count * 8;
    return bytes * 4 / 3;
}

static double estimate_bytes(const struct frame *first, int slices, size_t frame_count)
{
    struct frame frame = {.file = first->file, .start = first->start};
    json_decref(cut_frame(&frame, slices));
    double bytes = frame_bytes(&frame) * (double)frame_count;
    free(frame.patches);
    return bytes;
}

static int choose_slices(const struct page *page, const struct frame *frame)
{
    double room = page->options->viewer_bytes, all = estimate_bytes(frame, 0, page->frame_count);
    if (frame->file->mesh.dim < 3 || all <= room)
        return 0;
    double one = estimate_bytes(frame, 1, page->frame_count);
    return one >= all ? 0 : (int)fmin(fmax(1, room / one), 4096);
}

/* Returns the least, the greatest and the least positive value, or NULL. */
static json_t *put_values(FILE *out, const struct frame *frame, struct cursor *cursor, int variable,
                          struct error *err)
{
    struct base64 encoder = {.out = out};
    struct plotfile_range range = EMPTY_RANGE;
    double least_positive = INFINITY;
    for (const struct patch *patch = frame->patches; patch < frame->patches + frame->patch_count;
         patch++)
        for (int64_t i = 0, count = box_piece_count(&patch->part); i < count; i++) {
            struct plotfile_box piece = box_piece(&patch->part, i);
            const plotfile_value *values =
                cursor_read(cursor, patch->level, patch->box, variable, &piece, err);
            if (!values)
                return NULL;
            range_widen(&range, kernel_tally(values, box_cells(&piece)).range);
            for (int64_t cell = 0; cell < box_cells(&piece); cell++)
                if (values[cell] > 0 && values[cell] < least_positive)
                    least_positive = values[cell];
            base64_add(&encoder, (const void *)values, box_cells(&piece) * sizeof(double));
        }
    end_element(&encoder);
    return json_figures((double[]){range.min, range.max, least_positive}, 3);
}

static void put_patches(FILE *out, const struct frame *frame, size_t number)
{
    struct base64 encoder = {.out = out};
    fprintf(out, "<script type=\"text/plain\" id=\"patches-%zu\">", number);
    for (size_t i = 0; i < frame->patch_count; i++) {
        const struct patch *patch = &frame->patches[i];
        base64_add(&encoder, (int32_t[]){patch->level, patch->normal}, 2 * sizeof(int32_t));
        base64_add(&encoder, &patch->part, sizeof patch->part);
    }
    end_element(&encoder);
}

/* A region is renumbered from 0 when it is cut out, and "shift" gives the plotfile's own index. */
static json_t *describe_frame(const struct frame *frame)
{
    const struct plotfile_mesh *mesh = &frame->file->mesh;
    json_t *levels = json_array();
    for (int level = 0; level < mesh->level_count; level++) {
        const struct plotfile_level *grid = &mesh->levels[level];
        json_array_append_new(
            levels, json_pack("{so so so so so}", "lo", json_integers(grid->domain.lo, 3), "hi",
                              json_integers(grid->domain.hi, 3), "dx", json_figures(grid->dx, 3),
                              "nodal", json_integers(grid->nodal, 3), "shift",
                              json_integers(frame->file->stores[level].shift, 3)));
    }
    struct plotfile_box extent = mesh_extent(mesh);
    bool bare = source_is_bare(frame->file);
    return json_pack("{so so so so so so so si}", "name", json_text(basename(frame->file->path)),
                     "time", bare ? json_null() : json_figure(mesh->time), "step",
                     bare ? json_null() : json_integer(mesh->levels[0].step), "origin",
                     json_figures(mesh->prob_lo, 3), "lo", json_integers(extent.lo, 3), "hi",
                     json_integers(extent.hi, 3), "levels", levels, "start", frame->start.plane);
}

static int put_frame(struct page *page, struct frame *frame, struct error *err)
{
    size_t number = json_array_size(page->frames);
    json_t *about = describe_frame(frame), *ranges = json_array();
    json_array_append_new(page->frames, about);
    json_object_set_new(about, "planes", cut_frame(frame, page->slices));
    json_object_set_new(about, "ranges", ranges);
    double bytes = frame_bytes(frame),
           expected = page->bytes + bytes * (double)(page->frame_count - number);
    page->bytes += bytes;
    if (expected > LARGEST_PAGE)
        return error_set(err,
                         "the page would hold %s, more than a browser can show; choose less "
                         "with --variables, --max-level or --region, or name fewer plotfiles",
                         text_bytes(expected).text);

    put_patches(page->out, frame, number);
    struct cursor *cursor = cursor_open(frame->file);
    int status = 0;
    for (int variable = 0; variable < frame->file->mesh.variable_count && status == 0; variable++) {
        fprintf(page->out, "<script type=\"text/plain\" id=\"values-%zu-%d\">", number, variable);
        status = json_array_append_new(ranges, put_values(page->out, frame, cursor, variable, err));
    }
    cursor_close(cursor);
    return status;
}

static json_t *describe_page(const struct page *page, int normal)
{
    const struct render_options *options = page->options;
    const struct plotfile_mesh *mesh = &page->first->mesh;
    json_t *maps = json_object();
    for (int map = 0; map < MAP_COUNT; map++) {
        struct palette palette = palette_make(map);
        int32_t colours[COLOUR_COUNT];
        for (int i = 0; i < COLOUR_COUNT; i++)
            colours[i] = palette.rgb[i][0] << 16 | palette.rgb[i][1] << 8 | palette.rgb[i][2];
        json_object_set_new(
            maps, colour_map_names[map],
            json_pack("{so si si si si}", "shades", json_integers(colours, SHADE_COUNT), "nan",
                      colours[COLOUR_NAN], "inf", colours[COLOUR_INF], "notPositive",
                      colours[COLOUR_NOT_POSITIVE], "outline", colours[COLOUR_OUTLINE]));
    }
    json_t *start =
        json_pack("{si ss sb sb so so sf so}", "normal", normal, "map",
                  colour_map_names[options->map], "log", options->log, "boxes", options->boxes,
                  "min", json_figure(options->min), "max", json_figure(options->max), "fps",
                  options->frames_a_second, "title", json_text(options->title));
    return json_pack("{si s[sss] so sO so so}", "dim", mesh->dim, "axes", mesh_axis_name(mesh, 0),
                     mesh_axis_name(mesh, 1), mesh_axis_name(mesh, 2), "variables",
                     json_texts(mesh->variables, mesh->variable_count), "frames", page->frames,
                     "maps", maps, "start", start);
}

/* In JSON, a "<" is only ever in a string, where it must not end the element. */
static int put_json_part(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            putc(text[i], out);
    return 0;
}

static int put_asset(FILE *out, const char *before, const char *name, const char *after,
                     struct error *err)
{
    char *part = xasprintf("share/rankwise/viewer/%s", name);
    fputs(before, out);
    int status = layout_put(out, part, err);
    fputs(after, out);
    free(part);
    return status;
}

/* Give FILE the variables of the first frame, in their order. */
static int follow_first(struct plotfile *file, const struct plotfile *first, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh, *due = &first->mesh;
    bool alike = mesh->variable_count == due->variable_count;
    for (int variable = 0; alike && variable < due->variable_count; variable++)
        alike = strcmp(mesh->variables[variable], due->variables[variable]) == 0;
    struct selection selection = {.variables = due->variables,
                                  .variable_count = due->variable_count};
    if (!alike && !file->variable_slots && source_narrow(file, &selection, err) < 0)
        return -1;
    if (mesh->dim != due->dim || mesh->variable_count != due->variable_count)
        return error_set(err, "%s has another dimension or other variables than %s", file->path,
                         first->path);
    return 0;
}

/* Returns the axis that the viewer starts across. */
static int add_frame(struct page *page, const char *path, struct error *err)
{
    struct render_options whole = *page->options;
    whole.selection.region.axis_count = 0;
    struct plotfile *file = source_open_part(path, &page->options->selection, err);
    struct frame frame = {.file = file};
    int status = file ? slice_aim(&frame.start, file, &whole, err) : -1;
    if (status == 0 && !page->first) {
        page->first = file;
        page->slices = choose_slices(page, &frame);
    }
    if (status == 0)
        status = follow_first(file, page->first, err);
    if (status == 0)
        status = put_frame(page, &frame, err);
    free(frame.patches);
    if (file != page->first)
        plotfile_close(file);
    return status < 0 ? -1 : frame.start.normal;
}

static int put_page(struct page *page, const struct series *series, struct error *err)
{
    static const char *const scripts[] = {"data.js", "scale.js", "draw.js", "controls.js"};
    FILE *out = page->out;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>", out);
    text_put_html(out, page->options->title ? page->options->title : basename(series->paths[0]));
    if (put_asset(out, "</title>\n<style>\n", "viewer.css", "</style>\n", err) < 0 ||
        put_asset(out, "", "viewer.html", "", err) < 0)
        return -1;
    int normal = -1;
    for (size_t i = 0; i < series->count; i++)
        if ((normal = add_frame(page, series->paths[i], err)) < 0)
            return -1;
    if (!page->first)
        return error_set(err, "there is no plotfile to show");

    json_t *about = describe_page(page, normal);
    fputs("<script type=\"application/json\" id=\"about\">", out);
    json_dump_callback(about, put_json_part, out, JSON_COMPACT);
    fputs("</script>\n", out);
    json_decref(about);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (put_asset(out, "<script>\n", scripts[i], "</script>\n", err) < 0)
            return -1;
    fputs("</html>\n", out);
    return 0;
}

int render_viewer(const struct series *series, const struct render_options *options,
                  const char *output, int *thinned, struct error *err)
{
    struct output file;
    if (interrupt_open_output(&file, output, err) < 0)
        return -1;
    struct page page = {.out = file.stream,
                        .options = options,
                        .frame_count = series->count,
                        .frames = json_array()};
    int status = put_page(&page, series, err);
    *thinned = page.slices;
    json_decref(page.frames);
    plotfile_close(page.first);
    return interrupt_end_output(&file, status, err);
}
