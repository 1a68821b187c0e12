#include "common/cli.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/fields/interrupt.h"
#include "plotfile/fields/options.h"
#include "plotfile/io/parallel.h"
#include "plotfile/render/render.h"

#include <err.h>
#include <stdlib.h>

enum kind { KIND_PNG, KIND_GIF, KIND_HTML };
enum {
    OPTION_SLICE = OPTION_OWN,
    OPTION_LOG,
    OPTION_MIN,
    OPTION_MAX,
    OPTION_COLORMAP,
    OPTION_BOXES,
    OPTION_TITLE,
    OPTION_SIZE,
    OPTION_FPS,
    OPTION_PAGE_SIZE,
};

struct request {
    char **paths;
    size_t path_count;
    const char *output;
    enum kind kind;
    struct render_options options;
};

static const struct argp_option options[] = {
    {"output", 'o', "OUTPUT", 0, "a .png, a .gif animation or an .html viewer", 0},
    {NULL, 0, NULL, 0, "What to show:", 1},
    {"variables", OPTION_VARIABLES, "NAMES", 0,
     "the variable (default: the first); in a viewer, several (default: all)", 1},
    {"slice", OPTION_SLICE, "AXIS[=X]", 0, "cut 3D data across AXIS at X (default: z, the middle)",
     1},
    {"region", OPTION_REGION, "LO:HI,...", 0, "only these coordinates; an end may be left out", 1},
    {"max-level", OPTION_MAX_LEVEL, "LEVEL", 0, "ignore finer levels", 1},
    {NULL, 0, NULL, 0, "How:", 2},
    {"log", OPTION_LOG, NULL, 0, "a logarithmic colour scale", 2},
    {"min", OPTION_MIN, "X", 0, "the low end of the scale (default: the least value shown)", 2},
    {"max", OPTION_MAX, "X", 0, "its high end", 2},
    {"colormap", OPTION_COLORMAP, "NAME", 0,
     "viridis (the default), inferno, gray, or coolwarm, which centres on 0", 2},
    {"boxes", OPTION_BOXES, NULL, 0, "outline the boxes, in a colour for each level", 2},
    {"title", OPTION_TITLE, "TEXT", 0, "in place of the variable's name", 2},
    {"size", OPTION_SIZE, "PIXELS", 0, "the longer side of the plot (default 720)", 2},
    {"fps", OPTION_FPS, "N", 0, "frames a second (default 5)", 2},
    {"page-size", OPTION_PAGE_SIZE, "MIB", 0,
     "a viewer of 3D data holds as many slices as fit in this (default 48)", 2},
    {0},
};

static void parse_slice(struct render_options *render, char *text, struct argp_state *state)
{
    char *copy = xstrdup(text);
    render->normal = strsep(&copy, "=");
    render->position = copy ? cli_number(state, "--slice", copy, -INFINITY) : NAN;
}

static void check_request(struct request *request, struct argp_state *state)
{
    static const char *const suffixes[] = {".png", ".gif", ".html", NULL};
    const struct render_options *render = &request->options;
    if (!request->path_count || !request->output) {
        argp_error(state, "expected plotfiles, and -o OUTPUT");
        return;
    }
    const char *suffix = strrchr(basename(request->output), '.');
    request->kind = cli_choice(state, "the output's extension", suffix ? suffix : "", suffixes);
    if (render->min >= render->max)
        argp_error(state, "--min must be below --max");
    if (render->log && (render->min <= 0 || render->max <= 0))
        argp_error(state, "with --log, --min and --max must be above 0");
    if (request->kind != KIND_HTML && render->selection.variable_count > 1)
        argp_error(state, "a picture shows one variable; an .html viewer can have several");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    struct render_options *render = &request->options;
    switch (key) {
    case 'o':
        request->output = text;
        return 0;
    case OPTION_SLICE:
        parse_slice(render, text, state);
        return 0;
    case OPTION_LOG:
        render->log = true;
        return 0;
    case OPTION_MIN:
        render->min = cli_number(state, "--min", text, -INFINITY);
        return 0;
    case OPTION_MAX:
        render->max = cli_number(state, "--max", text, -INFINITY);
        return 0;
    case OPTION_COLORMAP:
        render->map = cli_choice(state, "--colormap", text, colour_map_names);
        return 0;
    case OPTION_BOXES:
        render->boxes = true;
        return 0;
    case OPTION_TITLE:
        render->title = text;
        return 0;
    case OPTION_SIZE:
        render->size = (int)cli_integer(state, "--size", text, 64, 8192);
        return 0;
    case OPTION_FPS:
        render->frames_a_second = cli_number(state, "--fps", text, 0.01);
        return 0;
    case OPTION_PAGE_SIZE:
        render->viewer_bytes = fmin(cli_number(state, "--page-size", text, 0), 300) * (1 << 20);
        return 0;
    case ARGP_KEY_ARG:
        *APPEND(request->paths, request->path_count) = text;
        return 0;
    case ARGP_KEY_END:
        check_request(request, state);
        return 0;
    default:
        return options_select(&render->selection, key, text, state);
    }
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "PLT... -o OUTPUT",
    .doc = "Draw a slice of AMReX plotfiles as a picture, an animation or an offline viewer.\v"
           "PLT is a plotfile, an HDF5 plotfile, a MultiFab, a FAB or a folder of plotfiles. A "
           "series is drawn on one colour scale; with .png, its frames are numbered. NaN and Inf "
           "are counted and marked.\n\n"
           "Examples:\n"
           "  render-plotfile plt00100 -o phi.png\n"
           "  render-plotfile --slice y=0.25 --log --boxes plt* -o movie.gif\n"
           "  render-plotfile out/latest -o viewer.html",
};

static int render(const struct request *request, const struct series *series, struct words *remarks,
                  struct error *err)
{
    if (request->kind == KIND_PNG)
        return render_png_files(series, &request->options, request->output, remarks, err);
    if (request->kind == KIND_GIF)
        return render_gif(series, &request->options, request->output, remarks, err);
    return render_viewer(series, &request->options, request->output, remarks, err);
}

int main(int argc, char **argv)
{
    static struct request request;
    request.options = RENDER_DEFAULTS;
    cli_parse(&argp, argc, argv, 0, &request);
    interrupt_watch();
    parallel_report_to(cli_progress);

    struct error err;
    struct series series = options_series(request.paths, request.path_count);
    struct words remarks = {0};
    int status = render(&request, &series, &remarks, &err) < 0 ? cli_fail(&err) : EXIT_SUCCESS;
    for (size_t i = 0; i < remarks.count && status == EXIT_SUCCESS; i++) {
        text_make_printable(remarks.items[i]);
        warnx("%s", remarks.items[i]);
    }
    words_clear(&remarks);
    series_free(&series);
    return cli_finish(status);
}
