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
#include "common/sort.h"
#include "common/text.h"
#include "plotfile/fields/interrupt.h"
#include "plotfile/io/cursor.h"
#include "plotfile/render/plan.h"
#include "plotfile/render/remarks.h"

#include <stdlib.h>

struct page {
    FILE *out;
    const struct render_options *options;
    struct plan plan;
    json_t *frames;
    struct plotfile_range scaled; /* the values that --min and --max are meant for */
};

static void end_element(struct base64 *encoder)
{
    base64_end(encoder);
    fputs("</script>\n", encoder->out);
}

/* Returns the least, the greatest and the least positive value, or NULL. */
static json_t *put_values(struct page *page, const struct frame *frame, struct cursor *cursor,
                          int variable, struct error *err)
{
    struct base64 encoder = {.out = page->out};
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
            int64_t cells = box_cells(&piece);
            range_widen(&range, kernel_tally(values, cells).range);
            for (int64_t cell = 0; cell < cells; cell++)
                if (values[cell] > 0 && values[cell] < least_positive)
                    least_positive = values[cell];
            base64_add(&encoder, (const void *)values, cells * sizeof(double));
        }
    end_element(&encoder);
    double least = page->options->log ? least_positive : range.min;
    if (variable == 0 && least <= range.max)
        range_widen(&page->scaled, (struct plotfile_range){least, range.max});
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

/* Box after box, so that each is read while it is in the cache. */
static int compare_patches(const void *a, const void *b)
{
    const struct patch *left = a, *right = b;
    if (left->level != right->level)
        return SMALLER_FIRST(left->level, right->level);
    if (left->box != right->box)
        return SMALLER_FIRST(left->box, right->box);
    if (left->normal != right->normal || left->normal < 0)
        return SMALLER_FIRST(left->normal, right->normal);
    return SMALLER_FIRST(left->part.lo[left->normal], right->part.lo[left->normal]);
}

static int put_frame(struct page *page, struct frame *frame, size_t number, struct error *err)
{
    const struct frame_findings *findings = &page->plan.findings[number];
    frame->nonfinite = &findings->inside;
    frame_cut(frame, page->plan.slices);
    if (frame->patch_count)
        qsort(frame->patches, frame->patch_count, sizeof *frame->patches, compare_patches);
    json_t *about = frame_describe(frame), *ranges = json_array();
    json_array_append_new(page->frames, about);
    json_object_set_new(about, "ranges", ranges);
    json_object_set_new(about, "badOutside", json_text(findings->outside));
    json_object_set_new(about, "searchedOutside", json_boolean(findings->searched_outside));

    put_patches(page->out, frame, number);
    struct cursor *cursor = cursor_open(frame->file);
    int status = 0;
    for (int variable = 0; variable < frame->file->mesh.variable_count && status == 0; variable++) {
        fprintf(page->out, "<script type=\"text/plain\" id=\"values-%zu-%d\">", number, variable);
        status = json_array_append_new(ranges, put_values(page, frame, cursor, variable, err));
    }
    cursor_close(cursor);
    return status;
}

static int put_frames(struct page *page, const struct series *series, struct error *err)
{
    struct frame *first = &page->plan.first;
    int status = put_frame(page, first, 0, err);
    for (size_t i = 1; i < series->count && status == 0; i++) {
        struct frame frame;
        status = frame_open(&frame, series->paths[i], page->options, first->file, 0, err);
        if (status == 0)
            status = put_frame(page, &frame, i, err);
        frame_close(&frame);
    }
    return status;
}

static json_t *describe_map(enum colour_map map)
{
    struct palette palette = palette_make(map);
    int32_t colours[COLOUR_COUNT];
    for (int i = 0; i < COLOUR_COUNT; i++)
        colours[i] = palette.rgb[i][0] << 16 | palette.rgb[i][1] << 8 | palette.rgb[i][2];
    return json_pack("{so si si si so}", "shades", json_integers(colours, SHADE_COUNT), "nan",
                     colours[COLOUR_NAN], "inf", colours[COLOUR_INF], "notPositive",
                     colours[COLOUR_NOT_POSITIVE], "outlines",
                     json_integers(colours + COLOUR_OUTLINE, OUTLINE_COUNT));
}

static json_t *describe_page(const struct page *page)
{
    const struct render_options *options = page->options;
    const struct plotfile_mesh *mesh = &page->plan.first.file->mesh;
    json_t *maps = json_object();
    for (int map = 0; map < MAP_COUNT; map++)
        json_object_set_new(maps, colour_map_names[map], describe_map(map));
    json_t *start =
        json_pack("{si ss sb sb so so sf so si}", "normal", page->plan.first.start.normal, "map",
                  colour_map_names[options->map], "log", options->log, "boxes", options->boxes,
                  "min", json_figure(options->min), "max", json_figure(options->max), "fps",
                  options->frames_a_second, "title", json_text(options->title), "mostLevels",
                  options->selection.level_count);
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

static int put_page(struct page *page, const struct series *series, struct error *err)
{
    static const char *const scripts[] = {"data.js",   "scale.js",   "viewport.js",
                                          "sample.js", "draw.js",    "notices.js",
                                          "show.js",   "actions.js", "controls.js"};
    FILE *out = page->out;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>", out);
    text_put_html(out, page->options->title ? page->options->title : basename(series->paths[0]));
    if (put_asset(out, "</title>\n<style>\n", "viewer.css", "</style>\n", err) < 0 ||
        put_asset(out, "", "viewer.html", "", err) < 0 || put_frames(page, series, err) < 0)
        return -1;

    json_t *about = describe_page(page);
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

static void remark_on_nonfinite(struct words *remarks, const struct plan *plan,
                                const struct series *series)
{
    for (size_t i = 0; i < series->count; i++) {
        char *inside = nonfinite_text(&plan->findings[i].inside);
        const char *outside = plan->findings[i].outside;
        if (!inside && !outside)
            continue;
        char *text = xasprintf("%s%s%s%s", inside ? inside : "", inside && outside ? ", and " : "",
                               outside ? outside : "", outside ? " that the page leaves out" : "");
        remark_first_bad(remarks, series, i, text);
        free(text);
        free(inside);
        return;
    }
}

static void remark_on_size(struct words *remarks, const struct plan *plan, double room)
{
    if (plan->slices)
        words_add(remarks,
                  "to stay near %s, the viewer holds %d evenly spaced slice%s along each axis; "
                  "--page-size, --variables, --max-level or --region give more",
                  text_bytes(room).text, plan->slices, plan->slices == 1 ? "" : "s");
    if (plan->bytes > room)
        words_add(remarks,
                  "the page takes about %s, which is more than --page-size; to make it smaller, "
                  "use --variables, --max-level or --region, or name fewer plotfiles",
                  text_bytes(plan->bytes).text);
}

int render_viewer(const struct series *series, const struct render_options *options,
                  const char *output, struct words *remarks, struct error *err)
{
    struct output file;
    if (interrupt_open_output(&file, output, err) < 0)
        return -1;
    struct page page = {
        .out = file.stream, .options = options, .frames = json_array(), .scaled = EMPTY_RANGE};
    int status = plan_make(&page.plan, series, options, err);
    if (status == 0)
        status = put_page(&page, series, err);
    if (status == 0) {
        remark_on_nonfinite(remarks, &page.plan, series);
        remark_unused_end(remarks, page.scaled, options, page.plan.first.file->mesh.variables[0]);
        remark_on_size(remarks, &page.plan, options->viewer_bytes);
    }
    json_decref(page.frames);
    plan_free(&page.plan);
    return interrupt_end_output(&file, status, err);
}
