#include "output/report/picture.h"

#include "common/error.h"
#include "output/report/html.h"
#include "plotfile/render/render.h"

#include <stdlib.h>
#include <string.h>

enum { PLOT_PIXELS = 520 };

void section_picture(FILE *out, const char *path)
{
    if (!path)
        return;
    struct render_options options = RENDER_DEFAULTS;
    struct error err;
    size_t size;
    options.size = PLOT_PIXELS;
    void *png = render_png(path, &options, &size, &err);
    html_section(out, "picture", "Last plotfile", NULL);
    if (png) {
        fputs("<img alt='", out);
        html_text(out, strrchr(path, '/') + 1, HTML_LONGEST_NAME);
        fputs("' src='", out);
        html_data_url(out, "image/png", png, size);
        fputs("'>\n", out);
    } else {
        fputs("<p class=note>No picture: ", out);
        html_text(out, err.text, HTML_LONGEST_SENTENCE);
        fputs("</p>\n", out);
    }
    html_end_section(out);
    free(png);
}
