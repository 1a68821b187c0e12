/* sum_boxes PLT: each level's sum of the first variable, through views, and how many were copies.
 */
#include <err.h>
#include <rankwise_plotfile.h>
#include <stdio.h>

static double sum_view(const struct plotfile_view *view)
{
    double sum = 0;
    for (int k = view->box.lo[2]; k <= view->box.hi[2]; k++)
        for (int j = view->box.lo[1]; j <= view->box.hi[1]; j++)
            for (int i = view->box.lo[0]; i <= view->box.hi[0]; i++)
                sum += plotfile_view_at(view, i, j, k);
    return sum;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: sum_boxes PLT"};
    struct plotfile *file = argc == 2 ? plotfile_open(argv[1], &error) : NULL;
    if (!file)
        errx(1, "%s", error.text);
    const struct plotfile_mesh *mesh = plotfile_mesh(file);
    for (int level = 0; level < mesh->level_count; level++) {
        double sum = 0;
        int copies = 0;
        for (size_t box = 0; box < mesh->levels[level].box_count; box++) {
            struct plotfile_view view;
            if (plotfile_view_open(&view, file, level, box, 0, &error) < 0)
                errx(1, "%s", error.text);
            sum += sum_view(&view);
            copies += view.copied;
            plotfile_view_close(&view);
        }
        printf("%.17g %d\n", sum, copies);
    }
    plotfile_close(file);
    return 0;
}
