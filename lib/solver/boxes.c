#include "solver/boxes.h"

#include "common/memory.h"

#include <sys/param.h>

/* An axis is dealt out evenly in units, and the first boxes get those that are left over. A unit is
 * the largest power of two that divides both the axis and the largest size. */
struct cuts {
    int64_t count, unit, units;
};

static struct cuts cut_axis(int64_t length, int64_t max_size)
{
    int64_t unit = (length | max_size) & -(length | max_size);
    return (struct cuts){(length + max_size - 1) / max_size, unit, length / unit};
}

static int32_t start_of(struct cuts cuts, int64_t place)
{
    int64_t units = place * (cuts.units / cuts.count) + MIN(place, cuts.units % cuts.count);
    return (int32_t)(units * cuts.unit);
}

int64_t boxes_count(const struct plotfile_box *domain, const int64_t max_size[3])
{
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= cut_axis(box_length(domain, axis), max_size[axis]).count;
    return count;
}

struct plotfile_box *boxes_cut(const struct plotfile_box *domain, const int64_t max_size[3])
{
    int64_t count = boxes_count(domain, max_size), period = 1;
    struct plotfile_box *boxes = xcalloc(count, sizeof *boxes);
    for (int axis = 0; axis < 3; axis++) {
        struct cuts cuts = cut_axis(box_length(domain, axis), max_size[axis]);
        for (int64_t index = 0; index < count; index++) {
            int64_t place = index / period % cuts.count;
            boxes[index].lo[axis] = domain->lo[axis] + start_of(cuts, place);
            boxes[index].hi[axis] = domain->lo[axis] + start_of(cuts, place + 1) - 1;
        }
        period *= cuts.count;
    }
    return boxes;
}
