#include "plotfile/image/chart.h"

#include "plotfile/image/font.h"
#include "plotfile/image/ticks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* In pixels at the usual size. */
enum {
    MARGIN = 24,
    LEFT = 124,
    TOP = 100,
    BOTTOM = 116,
    NARROWEST = 420,
    TICK = 6,
    BAR_GAP = 26,
    BAR_WIDTH = 24,
    SHORTEST_BAR = 200,
    TITLE = 22,
    NAME = 16,
    LABEL = 13,
};

struct sheet {
    struct canvas *canvas;
    double zoom;
    int line;
};

static struct sheet sheet_for(struct canvas *canvas, int width, int height)
{
    double zoom = fmax(fmax(width, height) / CHART_USUAL_SIZE, 0.7);
    return (struct sheet){canvas, zoom, (int)fmax(1, round(zoom))};
}

static int zoomed(const struct sheet *sheet, double pixels)
{
    return (int)lround(pixels * sheet->zoom);
}

static struct lettering label_style(const struct sheet *sheet, double anchor)
{
    return (struct lettering){.height = zoomed(sheet, LABEL), .darkness = 0.88, .anchor = anchor};
}

static double widest_label(const struct sheet *sheet, const struct ticks *ticks)
{
    double widest = 0;
    for (int i = 0; i < ticks->count; i++)
        widest = fmax(widest, font_width(ticks->items[i].label, zoomed(sheet, LABEL)));
    return widest;
}

static struct ticks upright_ticks(const struct sheet *sheet, const struct scale *scale, int height)
{
    return ticks_choose(scale, (int)fmax(2, height / (110 * sheet->zoom)));
}

/* SIDE is -1 for labels on the left of X, and 1 for the right. */
static void draw_upright_ticks(const struct sheet *sheet, const struct ticks *ticks, int x,
                               struct rectangle along, int side, double shrink)
{
    int length = zoomed(sheet, TICK);
    struct lettering style = label_style(sheet, side < 0);
    style.height *= shrink;
    for (int i = 0; i < ticks->count; i++) {
        int y = along.y + (int)lround((1 - ticks->items[i].share) * (along.height - sheet->line));
        struct rectangle mark = {side < 0 ? x - length : x, y, length, sheet->line};
        canvas_fill(sheet->canvas, mark, COLOUR_INK);
        font_draw(sheet->canvas, ticks->items[i].label, x + side * 2 * length, y, style);
    }
}

static void draw_up_axis(const struct sheet *sheet, const struct chart_axis *axis,
                         struct rectangle frame)
{
    struct ticks ticks = upright_ticks(sheet, &axis->scale, frame.height);
    double room = zoomed(sheet, LEFT - 3 * TICK - NAME - 12), widest = widest_label(sheet, &ticks);
    draw_upright_ticks(sheet, &ticks, frame.x, frame, -1, widest > room ? room / widest : 1);
    double x = fmax(frame.x - widest - zoomed(sheet, 2 * TICK + 26), zoomed(sheet, NAME));
    struct lettering style = {.height = zoomed(sheet, NAME),
                              .darkness = 1,
                              .anchor = 0.5,
                              .upward = strlen(axis->name) > 1};
    font_draw(sheet->canvas, axis->name, x, frame.y + frame.height / 2.0, style);
}

static void draw_across_axis(const struct sheet *sheet, const struct chart_axis *axis,
                             struct rectangle frame)
{
    int wanted = (int)fmax(2, frame.width / (110 * sheet->zoom)), bottom = frame.y + frame.height;
    struct ticks ticks = ticks_choose(&axis->scale, wanted);
    double free_from = 0;
    for (int i = 0; i < ticks.count; i++) {
        int x = frame.x + (int)lround(ticks.items[i].share * (frame.width - sheet->line));
        double half = font_width(ticks.items[i].label, zoomed(sheet, LABEL)) / 2;
        canvas_fill(sheet->canvas, (struct rectangle){x, bottom, sheet->line, zoomed(sheet, TICK)},
                    COLOUR_INK);
        if (x - half < free_from)
            continue;
        font_draw(sheet->canvas, ticks.items[i].label, x, bottom + zoomed(sheet, 21),
                  label_style(sheet, 0.5));
        free_from = x + half + zoomed(sheet, LABEL);
    }
    struct lettering style = {.height = zoomed(sheet, NAME), .darkness = 1, .anchor = 0.5};
    font_draw(sheet->canvas, axis->name, frame.x + frame.width / 2.0, bottom + zoomed(sheet, 48),
              style);
}

static void draw_bar(const struct sheet *sheet, const struct ticks *ticks, struct rectangle bar)
{
    for (int y = 0; y < bar.height; y++)
        canvas_fill(sheet->canvas, (struct rectangle){bar.x, bar.y + y, bar.width, 1},
                    (uint8_t)((bar.height - 1 - y) * SHADE_COUNT / bar.height));
    canvas_outline(sheet->canvas, bar, sheet->line, COLOUR_INK);
    draw_upright_ticks(sheet, ticks, bar.x + bar.width, bar, 1, 1);
}

/* Smaller than its style says, if that is what makes it fit. */
static void draw_fitted(const struct sheet *sheet, const char *text, double x, double y,
                        double room, struct lettering style)
{
    style.height *= fmin(1, fmax(room / (font_width(text, style.height) + 1), 0.45));
    font_draw(sheet->canvas, text, x, y, style);
}

static void draw_heading(const struct sheet *sheet, const struct chart *chart,
                         struct rectangle frame)
{
    struct lettering title = {.height = zoomed(sheet, TITLE), .darkness = 1, .bold = true};
    struct lettering corner = {.height = zoomed(sheet, NAME), .darkness = 1, .anchor = 1};
    struct lettering subtitle = {.height = zoomed(sheet, LABEL), .darkness = 0.68};
    double width = fmax(frame.width, zoomed(sheet, NARROWEST));
    corner.height *= fmin(1, 0.6 * width / (font_width(chart->corner, corner.height) + 1));
    double room = width - font_width(chart->corner, corner.height) - zoomed(sheet, MARGIN);
    draw_fitted(sheet, chart->title, frame.x + 1, zoomed(sheet, 39), room, title);
    font_draw(sheet->canvas, chart->corner, frame.x + width - 1, zoomed(sheet, 42), corner);
    draw_fitted(sheet, chart->subtitle, frame.x + 1, zoomed(sheet, 74),
                sheet->canvas->width - frame.x - zoomed(sheet, MARGIN), subtitle);
}

struct canvas chart_draw(const struct chart *chart, struct rectangle *plot)
{
    struct canvas canvas;
    struct sheet sheet = sheet_for(&canvas, chart->width, chart->height);
    *plot =
        (struct rectangle){zoomed(&sheet, LEFT), zoomed(&sheet, TOP), chart->width, chart->height};
    struct rectangle frame = {plot->x - sheet.line, plot->y - sheet.line,
                              plot->width + 2 * sheet.line, plot->height + 2 * sheet.line};
    struct rectangle bar = {frame.x + frame.width + zoomed(&sheet, BAR_GAP), frame.y,
                            zoomed(&sheet, BAR_WIDTH),
                            (int)fmax(frame.height, zoomed(&sheet, SHORTEST_BAR))};
    struct ticks ticks = {0};
    double right = bar.x;
    if (chart->colours) {
        ticks = upright_ticks(&sheet, chart->colours, bar.height);
        right += bar.width + zoomed(&sheet, 2 * TICK) + widest_label(&sheet, &ticks);
    }
    right = fmax(right, frame.x + zoomed(&sheet, NARROWEST)) + zoomed(&sheet, MARGIN);
    canvas = canvas_create((int)right, bar.y + bar.height + zoomed(&sheet, BOTTOM));

    draw_heading(&sheet, chart, frame);
    canvas_outline(&canvas, frame, sheet.line, COLOUR_INK);
    draw_across_axis(&sheet, &chart->across, frame);
    draw_up_axis(&sheet, &chart->up, frame);
    if (chart->colours)
        draw_bar(&sheet, &ticks, bar);
    if (chart->notice)
        draw_fitted(
            &sheet, chart->notice, plot->x, canvas.height - zoomed(&sheet, 20),
            canvas.width - plot->x - zoomed(&sheet, MARGIN),
            (struct lettering){.height = zoomed(&sheet, LABEL), .darkness = 1, .bold = true});
    return canvas;
}

static bool appears(const struct canvas *canvas, struct rectangle plot, int colour)
{
    for (int y = plot.y; y < plot.y + plot.height; y++)
        if (memchr(canvas->pixels + (size_t)y * canvas->width + plot.x, colour, plot.width))
            return true;
    return false;
}

/* Levels share a colour once the colours run out. */
static void name_outline(char *name, size_t size, int level, int level_count)
{
    size_t used = snprintf(name, size, "level %d", level);
    while ((level += OUTLINE_COUNT) < level_count && used < size)
        used += snprintf(name + used, size - used, ", %d", level);
}

void chart_add_legend(struct canvas *canvas, struct rectangle plot, int level_count)
{
    static const char *const names[] = {"NaN", "Inf", "not positive", "no data"};
    struct sheet sheet = sheet_for(canvas, plot.width, plot.height);
    int side = zoomed(&sheet, LABEL + 2), x = plot.x, y = canvas->height - zoomed(&sheet, 53);
    for (int colour = COLOUR_NAN; colour < COLOUR_COUNT; colour++) {
        if (!appears(canvas, plot, colour))
            continue;
        char name[48];
        if (colour < COLOUR_OUTLINE)
            snprintf(name, sizeof name, "%s", names[colour - COLOUR_NAN]);
        else
            name_outline(name, sizeof name, colour - COLOUR_OUTLINE, level_count);
        struct rectangle swatch = {x, y, side, side};
        canvas_fill(canvas, swatch, (uint8_t)colour);
        canvas_outline(canvas, swatch, sheet.line, COLOUR_INK);
        font_draw(canvas, name, x + 1.5 * side, y + side / 2.0 - 1, label_style(&sheet, 0));
        x += 3 * side + (int)font_width(name, zoomed(&sheet, LABEL));
    }
}
