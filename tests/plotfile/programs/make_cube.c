/* make_cube PATH CELLS BOX VARIABLES [FILES]: a cube of CELLS a side in boxes of BOX a side,
 * written through the public library. Cell (i,j,k) of variable v holds i + 1000 j + 1e6 k + v/32.
 */
#include <err.h>
#include <math.h>
#include <rankwise_plotfile.h>
#include <stdio.h>
#include <stdlib.h>

static void *need(void *pointer, const struct error *error)
{
    if (!pointer)
        errx(1, "%s", error->text);
    return pointer;
}

static void cut(struct plotfile_level *level, int cells, int side, const struct error *error)
{
    size_t across = (cells + side - 1) / side;
    level->box_count = across * across * across;
    level->boxes = need(calloc(level->box_count, sizeof *level->boxes), error);
    for (size_t box = 0; box < level->box_count; box++)
        for (size_t axis = 0, rest = box; axis < 3; axis++, rest /= across) {
            int lo = (int)(rest % across) * side;
            level->boxes[box].lo[axis] = lo;
            level->boxes[box].hi[axis] = (lo + side < cells ? lo + side : cells) - 1;
            level->domain.hi[axis] = cells - 1;
            level->dx[axis] = 1.0 / cells;
        }
}

static int write_box(struct plotfile_writer *writer, const struct plotfile_level *level, size_t box,
                     int variable, double *plane, struct plotfile_range *range, struct error *error)
{
    const struct plotfile_box *whole = &level->boxes[box];
    struct plotfile_box part = *whole;
    *range = (struct plotfile_range){INFINITY, -INFINITY};
    for (int k = whole->lo[2]; k <= whole->hi[2]; k++) {
        double *value = plane;
        for (int j = whole->lo[1]; j <= whole->hi[1]; j++)
            for (int i = whole->lo[0]; i <= whole->hi[0]; i++)
                *value++ = i + 1e3 * j + 1e6 * k + variable / 32.0;
        part.lo[2] = part.hi[2] = k;
        if (plotfile_write(writer, 0, box, variable, &part, plane, whole->hi[0] - whole->lo[0] + 1,
                           0, range, error) < 0)
            return -1;
    }
    return 0;
}

static int number(const char *text)
{
    long value = strtol(text, NULL, 10);
    if (value < 1 || value > 100000)
        errx(2, "'%s' is no count", text);
    return (int)value;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        errx(2, "usage: make_cube PATH CELLS BOX VARIABLES [FILES]");
    int side = number(argv[3]), count = number(argv[4]);
    struct error error = {"out of memory"};
    static struct plotfile_level level;
    static struct plotfile_mesh mesh = {
        .dim = 3, .prob_hi = {1, 1, 1}, .level_count = 1, .levels = &level};
    cut(&level, number(argv[2]), side, &error);
    mesh.variables = need(calloc(count, sizeof *mesh.variables), &error);
    for (; mesh.variable_count < count; mesh.variable_count++) {
        mesh.variables[mesh.variable_count] = need(malloc(16), &error);
        snprintf(mesh.variables[mesh.variable_count], 16, "v%d", mesh.variable_count);
    }

    struct plotfile_storage storage = {.file_count = argc > 5 ? number(argv[5]) : 1};
    struct plotfile_draft *draft =
        need(plotfile_draft_create(argv[1], &mesh, storage, &error), &error);
    struct plotfile_writer *writer = plotfile_writer_open(draft);
    struct plotfile_range *ranges = need(calloc(level.box_count * count, sizeof *ranges), &error);
    double *plane = need(calloc((size_t)side * side, sizeof *plane), &error);
    for (size_t i = 0; i < level.box_count * count; i++)
        if (write_box(writer, &level, i / count, (int)(i % count), plane, &ranges[i], &error) < 0)
            errx(1, "%s", error.text);
    if (plotfile_writer_close(writer, &error) < 0 ||
        plotfile_draft_commit(draft, ranges, &error) < 0)
        errx(1, "%s", error.text);
    plotfile_draft_close(draft);
    free(ranges);
    free(plane);
    return 0;
}
