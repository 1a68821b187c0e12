#include "plotfile/image/font.h"

#include <math.h>
#include <stdlib.h>

/* The baseline is at 0, small letters reach 10, and capitals 14. In a path:
 *   M x y                        lifts the pen to a point, and L x y draws to one
 *   A x y rx ry from to          starts an arc about a centre, in degrees; C joins one on
 * A letter may be followed by further sets of its numbers. */
enum { CAPITAL = 14 };
static const double spacing = 3.1;

static const struct glyph {
    float width;
    const char *path;
} glyphs[128] = {
    [2] = {7, "M0 2.5 L7 9.5 M0 9.5 L7 2.5"},
    [3] = {1, "A.5 6 .35 .35 0 360"},
    [' '] = {2.5F, ""},
    ['!'] = {1, "M.5 14 L.5 4.5 A.5 .4 .3 .3 0 360"},
    ['"'] = {3.5F, "M0 14 L0 10 M3.5 14 L3.5 10"},
    ['#'] = {9, "M3.5 14 L1.5 0 M7.5 14 L5.5 0 M.5 9.5 L9 9.5 M0 4.5 L8.5 4.5"},
    ['$'] = {8, "A4 10 3.7 3 25 270 C4 4 4 3 90 -155 M4 15.5 L4 -1.5"},
    ['%'] = {12, "A2.3 11 2.3 3 0 360 A9.7 3 2.3 3 0 360 M10 14 L2 0"},
    ['&'] = {10,
             "M10 0 L2.2 9.3 C4.3 11.3 2.7 2.7 220 -50 L1.5 6.2 C3.9 3.5 3.9 3.5 130 320 L9.5 6"},
    ['\''] = {.5F, "M.25 14 L.25 10"},
    ['('] = {3, "A8 6 8 12 130 230"},
    [')'] = {3, "A-5 6 8 12 50 -50"},
    ['*'] = {6, "M3 14 L3 7 M0 12.3 L6 8.7 M0 8.7 L6 12.3"},
    ['+'] = {8, "M0 6 L8 6 M4 2 L4 10"},
    [','] = {1.2F, "M1.1 .8 L0 -2.5"},
    ['-'] = {5.5F, "M0 6 L5.5 6"},
    ['.'] = {1, "A.5 .4 .3 .3 0 360"},
    ['/'] = {5.5F, "M0 -1.5 L5.5 14.5"},
    ['0'] = {8, "A4 9.3 4 4.7 0 180 C4 4.7 4 4.7 180 360 L8 9.3"},
    ['1'] = {8, "M1.3 11.3 L5 14 5 0"},
    ['2'] = {8, "A4 10.3 3.7 3.7 165 -38 L.2 0 8 0"},
    ['3'] = {8, "A3.9 10.7 3.5 3.3 155 -95 C3.9 3.7 4 3.7 95 -160"},
    ['4'] = {8, "M6.2 0 L6.2 14 -.2 3.8 8.4 3.8"},
    ['5'] = {8, "M7.3 14 L1.4 14 .8 7.6 C3.8 4.5 4.2 4.5 135 -150"},
    ['6'] = {8, "A4 4.3 4 4.3 0 360 A4.6 7.6 4.6 6.4 55 180 L0 4.3"},
    ['7'] = {8, "M0 14 L8 14 2.6 0"},
    ['8'] = {8, "A4 10.8 3.4 3.2 0 360 A4 3.8 4 3.8 0 360"},
    ['9'] = {8, "A4 9.7 4 4.3 0 360 A3.4 6.4 4.6 6.4 235 360 L8 9.7"},
    [':'] = {1, "A.5 .4 .3 .3 0 360 A.5 9 .3 .3 0 360"},
    [';'] = {1.2F, "M1.1 .8 L0 -2.5 A.9 9 .3 .3 0 360"},
    ['<'] = {8, "M8 10.5 L0 6 8 1.5"},
    ['='] = {8, "M0 8.2 L8 8.2 M0 3.8 L8 3.8"},
    ['>'] = {8, "M0 10.5 L8 6 0 1.5"},
    ['?'] = {7, "A3.5 10.8 3.4 3.2 165 -55 L3.4 6.3 3.4 4.5 A3.4 .4 .3 .3 0 360"},
    ['@'] = {14,
             "A6.6 6 2.8 3.4 0 360 M9.4 9.4 L9.4 4.6 C11.7 4.6 2.3 2.2 180 360 C7 6 7 7.6 0 295"},
    ['A'] = {11, "M0 0 L5.5 14 11 0 M1.8 4.3 L9.2 4.3"},
    ['B'] = {9, "M0 0 L0 14 C4.8 10.7 3.5 3.3 90 -90 L0 7.4 C5.2 3.7 3.8 3.7 90 -90 L0 0"},
    ['C'] = {10.5F, "A6 7 6 7.1 42 318"},
    ['D'] = {10, "M0 0 L0 14 C3.8 7 6.2 7 90 -90 L0 0"},
    ['E'] = {8, "M8 14 L0 14 0 0 8 0 M0 7.3 L7.2 7.3"},
    ['F'] = {7.5F, "M7.8 14 L0 14 0 0 M0 7.1 L7 7.1"},
    ['G'] = {11, "A6 7 6 7.1 42 326 L11 6.6 6.5 6.6"},
    ['H'] = {10, "M0 0 L0 14 M10 0 L10 14 M0 7.3 L10 7.3"},
    ['I'] = {1, "M.5 0 L.5 14"},
    ['J'] = {6.5F, "M6.5 14 L6.5 3.6 C3.2 3.6 3.3 3.6 0 -170"},
    ['K'] = {9, "M0 0 L0 14 M8.7 14 L0 4.8 M3.3 8.2 L9.2 0"},
    ['L'] = {7.3F, "M0 14 L0 0 7.6 0"},
    ['M'] = {13, "M0 0 L0 14 6.5 1 13 14 13 0"},
    ['N'] = {10, "M0 0 L0 14 10 0 10 14"},
    ['O'] = {12, "A6 7 6 7.1 0 360"},
    ['P'] = {8.7F, "M0 0 L0 14 C4.7 10 4 4 90 -90 L0 6"},
    ['Q'] = {12, "A6 7 6 7.1 0 360 M7 3.3 L12 -1.5"},
    ['R'] = {9, "M0 0 L0 14 C4.7 10.2 3.9 3.8 90 -90 L0 6.4 M4.8 6.4 L9 0"},
    ['S'] = {9, "A4.5 10.6 4.1 3.4 25 255 C4.5 3.6 4.5 3.6 80 -160"},
    ['T'] = {10, "M0 14 L10 14 M5 14 L5 0"},
    ['U'] = {10, "M0 14 L0 4.8 C5 4.8 5 4.9 180 360 L10 14"},
    ['V'] = {10.5F, "M0 14 L5.25 0 10.5 14"},
    ['W'] = {16, "M0 14 L4 0 8 14 12 0 16 14"},
    ['X'] = {10, "M0 0 L9.7 14 M.3 14 L10 0"},
    ['Y'] = {10, "M0 14 L5 6 10 14 M5 6 L5 0"},
    ['Z'] = {9.5F, "M.3 14 L9.3 14 0 0 9.5 0"},
    ['['] = {3, "M3 15 L0 15 0 -3 3 -3"},
    ['\\'] = {5.5F, "M0 14.5 L5.5 -1.5"},
    [']'] = {3, "M0 15 L3 15 3 -3 0 -3"},
    ['^'] = {7, "M0 8.5 L3.5 14 7 8.5"},
    ['_'] = {7, "M-.5 -2.5 L7.5 -2.5"},
    ['`'] = {2.5F, "M0 15 L2.5 12"},
    ['a'] =
        {7.3F,
         "A3.8 7.2 3.5 2.8 155 0 L7.3 0 M7.3 5.6 C3.5 2.8 3.5 2.8 90 265 C3.2 3.5 4.1 3.5 270 360"},
    ['b'] = {8, "M0 14.6 L0 0 A4 5 4 5 0 360"},
    ['c'] = {7.3F, "A4.2 5 4.2 5 42 318"},
    ['d'] = {8, "M8 14.6 L8 0 A4 5 4 5 0 360"},
    ['e'] = {8, "M0 5.2 C4.1 5 4.1 5 2 322"},
    ['f'] = {4.8F, "M1.8 0 L1.8 12 C4.4 12 2.6 2.6 180 75 M-.3 10 L4.8 10"},
    ['g'] = {8, "A4 5.2 4 4.8 0 360 M8 10 L8 -.5 C4.1 -.5 3.9 3.6 0 -150"},
    ['h'] = {7.5F, "M0 14.6 L0 0 A3.75 6.3 3.75 3.7 180 0 L7.5 0"},
    ['i'] = {.8F, "M.4 0 L.4 10 A.4 13.9 .25 .25 0 360"},
    ['j'] = {2, "M1.6 10 L1.6 -1.8 C-.6 -1.8 2.2 2.2 0 -95 A1.6 13.9 .25 .25 0 360"},
    ['k'] = {6.8F, "M0 14.6 L0 0 M6.4 10 L0 3.6 M2.4 5.9 L7 0"},
    ['l'] = {2, "M.2 14.6 L.2 1.9 C2.1 1.9 1.9 1.9 180 275"},
    ['m'] = {12.6F, "M0 10 L0 0 A3.15 6.7 3.15 3.3 180 0 L6.3 0 A9.45 6.7 3.15 3.3 180 0 L12.6 0"},
    ['n'] = {7.5F, "M0 10 L0 0 A3.75 6.3 3.75 3.7 180 0 L7.5 0"},
    ['o'] = {8.4F, "A4.2 5 4.2 5 0 360"},
    ['p'] = {8, "M0 10 L0 -4 A4 5 4 5 0 360"},
    ['q'] = {8, "M8 10 L8 -4 A4 5 4 5 0 360"},
    ['r'] = {4.4F, "M0 10 L0 0 A3.9 5.8 3.9 4.2 180 78"},
    ['s'] = {6.8F, "A3.4 7.6 3.1 2.4 25 255 C3.4 2.55 3.4 2.55 78 -160"},
    ['t'] = {4.8F, "M1.6 13 L1.6 2.3 C3.9 2.3 2.3 2.3 180 295 M-.4 10 L4.8 10"},
    ['u'] = {7.5F, "M7.5 10 L7.5 0 M0 10 C3.75 3.7 3.75 3.7 180 360"},
    ['v'] = {7.6F, "M0 10 L3.8 0 7.6 10"},
    ['w'] = {12, "M0 10 L3 0 6 10 9 0 12 10"},
    ['x'] = {7.4F, "M0 0 L7.2 10 M.2 10 L7.4 0"},
    ['y'] = {7.6F, "M0 10 L3.9 0 M7.6 10 L3 -2.4 C.9 -1.6 2.2 2.4 -20 -100"},
    ['z'] = {7, "M.2 10 L6.8 10 0 0 7 0"},
    ['{'] = {4, "A4 13 2 2 90 180 C0 8 2 2 0 -90 C0 4 2 2 90 0 C4 -1 2 2 180 270"},
    ['|'] = {1, "M.5 15 L.5 -3.5"},
    ['}'] = {4, "A0 13 2 2 90 0 C4 8 2 2 180 270 C4 4 2 2 90 180 C0 -1 2 2 0 -90"},
    ['~'] = {8, "A2 5.5 2 1.8 170 20 C6 6.5 2 1.8 200 350"},
};

/* NULL for what takes no room. Each character outside ASCII is one question mark. */
static const struct glyph *glyph_of(unsigned char byte)
{
    if (byte == *FONT_RAISE || (byte & 0xc0) == 0x80)
        return NULL;
    return &glyphs[byte < 128 && glyphs[byte].path ? byte : '?'];
}

/* Where a glyph's origin is along the text, and where the pen is on the canvas. */
struct hand {
    struct canvas *canvas;
    struct pen pen;
    double start_x, start_y;
    bool upward;
    double along, lift, unit;
    double x, y;
};

static void move(struct hand *hand, double glyph_x, double glyph_y, bool draw)
{
    double along = hand->along + glyph_x * hand->unit, up = hand->lift + glyph_y * hand->unit;
    double x = hand->start_x + (hand->upward ? -up : along);
    double y = hand->start_y - (hand->upward ? along : up);
    if (draw)
        canvas_stroke(hand->canvas, hand->pen, hand->x, hand->y, x, y);
    hand->x = x;
    hand->y = y;
}

static void trace_arc(struct hand *hand, const double n[6], bool joined)
{
    enum { DEGREES_A_STEP = 15 };
    int steps = (int)ceil(fabs(n[5] - n[4]) / DEGREES_A_STEP);
    for (int step = 0; step <= steps; step++) {
        double angle = (n[4] + (n[5] - n[4]) * step / steps) * M_PI / 180;
        move(hand, n[0] + n[2] * cos(angle), n[1] + n[3] * sin(angle), step || joined);
    }
}

static void trace(struct hand *hand, const char *path)
{
    for (char command = 'M'; *path;) {
        path += *path == ' ';
        if (*path >= 'A')
            command = *path++;
        bool arc = command == 'A' || command == 'C';
        double numbers[6];
        for (int i = 0; i < (arc ? 6 : 2); i++) {
            char *stop;
            numbers[i] = strtod(path, &stop);
            path = stop;
        }
        if (arc)
            trace_arc(hand, numbers, command == 'C');
        else
            move(hand, numbers[0], numbers[1], command == 'L');
    }
}

/* Returns the text's width. With no canvas, it is only measured. */
static double write_text(struct hand *hand, const char *text)
{
    for (; *text; text++) {
        const struct glyph *glyph = glyph_of(*text);
        if (*text == *FONT_RAISE) {
            hand->lift = 7.5 * hand->unit;
            hand->unit *= 0.72;
            hand->pen.width *= 0.85;
        }
        if (glyph && hand->canvas)
            trace(hand, glyph->path);
        if (glyph)
            hand->along += (glyph->width + spacing) * hand->unit;
    }
    return fmax(hand->along - spacing * hand->unit, 0);
}

double font_width(const char *text, double height)
{
    return write_text(&(struct hand){.unit = height / CAPITAL}, text);
}

void font_draw(struct canvas *canvas, const char *text, double x, double y, struct lettering style)
{
    double back = font_width(text, style.height) * style.anchor;
    /* A baseline through the middle of a row of pixels keeps level strokes sharp. */
    double baseline = floor((style.upward ? x : y) + style.height / 2) + 0.5;
    struct hand hand = {
        .canvas = canvas,
        .pen = {style.height * (style.bold ? 0.125 : 0.11), style.darkness},
        .start_x = style.upward ? baseline : x - back,
        .start_y = style.upward ? y + back : baseline,
        .upward = style.upward,
        .unit = style.height / CAPITAL,
    };
    write_text(&hand, text);
}
