#include "plotfile/image/canvas.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct canvas canvas_create(int width, int height)
{
    struct canvas canvas = {width, height, xreallocarray(NULL, height, width)};
    memset(canvas.pixels, COLOUR_PAPER, (size_t)width * height);
    return canvas;
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->pixels);
    *canvas = (struct canvas){0};
}

static int clamp(double value, int end)
{
    return value > end ? end : value > 0 ? (int)value : 0;
}

void canvas_fill(struct canvas *canvas, struct rectangle area, uint8_t colour)
{
    int left = clamp(area.x, canvas->width), right = clamp(area.x + area.width, canvas->width);
    int bottom = clamp(area.y + area.height, canvas->height);
    for (int y = clamp(area.y, canvas->height); y < bottom && left < right; y++)
        memset(canvas->pixels + (size_t)y * canvas->width + left, colour, right - left);
}

void canvas_outline(struct canvas *canvas, struct rectangle area, int width, uint8_t colour)
{
    int right = area.x + area.width - width, bottom = area.y + area.height - width;
    canvas_fill(canvas, (struct rectangle){area.x, area.y, area.width, width}, colour);
    canvas_fill(canvas, (struct rectangle){area.x, bottom, area.width, width}, colour);
    canvas_fill(canvas, (struct rectangle){area.x, area.y, width, area.height}, colour);
    canvas_fill(canvas, (struct rectangle){right, area.y, width, area.height}, colour);
}

static void darken(uint8_t *pixel, double darkness, double coverage)
{
    bool on_grey = *pixel >= COLOUR_PAPER && *pixel <= COLOUR_INK;
    if (!on_grey && coverage < 0.5)
        return;
    int grey = COLOUR_PAPER +
               (int)(darkness * (on_grey ? coverage : 1) * (COLOUR_INK - COLOUR_PAPER) + 0.5);
    if (!on_grey || grey > *pixel)
        *pixel = (uint8_t)grey;
}

void canvas_stroke(struct canvas *canvas, struct pen pen, double x0, double y0, double x1,
                   double y1)
{
    double reach = pen.width / 2 + 0.5, dx = x1 - x0, dy = y1 - y0;
    double inverse_square = 1 / (dx * dx + dy * dy + 1e-12);
    int left = clamp(fmin(x0, x1) - reach, canvas->width);
    int right = clamp(fmax(x0, x1) + reach + 1, canvas->width);
    int bottom = clamp(fmax(y0, y1) + reach + 1, canvas->height);
    for (int y = clamp(fmin(y0, y1) - reach, canvas->height); y < bottom; y++)
        for (int x = left; x < right; x++) {
            double px = x + 0.5 - x0, py = y + 0.5 - y0;
            double along = (px * dx + py * dy) * inverse_square;
            along = along < 0 ? 0 : along > 1 ? 1 : along;
            px -= along * dx;
            py -= along * dy;
            double coverage = reach - sqrt(px * px + py * py);
            if (coverage > 0)
                darken(&canvas->pixels[(size_t)y * canvas->width + x], pen.darkness,
                       coverage < 1 ? coverage : 1);
        }
}
