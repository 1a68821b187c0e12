#include "plotfile/render/remarks.h"

#include "plotfile/render/picture.h"

void remark_first_bad(struct words *remarks, const struct series *series, size_t frame,
                      const char *found)
{
    if (series->count == 1)
        words_add(remarks, "%s has %s", series->paths[frame], found);
    else
        words_add(remarks, "%s is the first plotfile with NaN or Inf: it has %s",
                  series->paths[frame], found);
}

void remark_unused_end(struct words *remarks, struct plotfile_range range,
                       const struct render_options *options, const char *variable)
{
    if (!picture_end_is_unused(range, options))
        return;
    bool low = isnan(options->max);
    words_add(remarks,
              "%s %.15g is %s every value of %s that is shown, so the scale spans those values, "
              "%.15g to %.15g; give both --min and --max to fix the scale",
              low ? "--min" : "--max", low ? options->min : options->max, low ? "above" : "below",
              variable, range.min, range.max);
}
