#include "common/cli.h"
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/convert/convert.h"
#include "plotfile/fields/interrupt.h"
#include "plotfile/fields/options.h"
#include "plotfile/io/parallel.h"

#include <err.h>
#include <stdlib.h>

enum { OPTION_TO = OPTION_OWN, OPTION_FLOAT32, OPTION_COMPRESS, OPTION_PORTABLE };

struct request {
    char **paths; /* the last is the output */
    size_t path_count;
    bool format_given;
    struct convert_options options;
};

static const struct argp_option options[] = {
    {"to", OPTION_TO, "FORMAT", 0, "hdf5, vtkhdf, npy or plotfile (default: by OUTPUT's extension)",
     0},
    {"variables", OPTION_VARIABLES, "NAMES", 0, "only these variables; may be repeated", 0},
    {"max-level", OPTION_MAX_LEVEL, "LEVEL", 0,
     "leave out the levels that are finer than this; a NumPy array has the cells of this level", 0},
    {"level", OPTION_MAX_LEVEL, NULL, OPTION_ALIAS, NULL, 0},
    {"region", OPTION_REGION, "LO:HI,...", 0,
     "keep only this range of coordinates on each axis, rounded out to whole cells of level 0; LO "
     "or HI may be empty",
     0},
    {"float32", OPTION_FLOAT32, NULL, 0, "round the mesh's values to single precision", 0},
    {"compress", OPTION_COMPRESS, "1-9", OPTION_ARG_OPTIONAL,
     "compress HDF5 or VTKHDF output, without loss (default level 1)", 0},
    {"portable", OPTION_PORTABLE, NULL, 0,
     "when writing a plotfile, change indices, names and particles so that ParaView and yt can "
     "read them",
     0},
    {0},
};

static void check_request(struct request *request, struct argp_state *state)
{
    struct convert_options *convert = &request->options;
    if (request->path_count < 2) {
        argp_error(state, "expected a plotfile and an output");
        return;
    }
    const char *output = request->paths[request->path_count - 1];
    if (!request->format_given && convert_format_of(output) < 0)
        argp_error(state, "'%s' does not end in .h5, .vtkhdf or .npy; give the format with --to",
                   output);
    if (!request->format_given)
        convert->format = convert_format_of(output);
    if (convert->compression && convert->format != CONVERT_HDF5 &&
        convert->format != CONVERT_VTKHDF)
        argp_error(state, "only hdf5 and vtkhdf can be compressed");
    if (convert->portable && convert->format != CONVERT_PLOTFILE)
        argp_error(state, "--portable is for writing a plotfile");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    struct convert_options *convert = &request->options;
    switch (key) {
    case OPTION_TO:
        convert->format = cli_choice(state, "--to", text, convert_format_names);
        request->format_given = true;
        return 0;
    case OPTION_FLOAT32:
        convert->float32 = true;
        return 0;
    case OPTION_COMPRESS:
        convert->compression = text ? (int)cli_integer(state, "--compress", text, 1, 9) : 1;
        return 0;
    case OPTION_PORTABLE:
        convert->portable = true;
        return 0;
    case ARGP_KEY_ARG:
        *APPEND(request->paths, request->path_count) = text;
        return 0;
    case ARGP_KEY_END:
        check_request(request, state);
        return 0;
    default:
        return options_select(&convert->selection, key, text, state);
    }
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "PLT... OUTPUT",
    .doc = "Convert AMReX plotfiles to HDF5, VTKHDF, a NumPy array or a smaller plotfile.\v"
           "OUTPUT ends in .h5, .vtkhdf or .npy; with no extension it is a plotfile. PLT is a "
           "plotfile or an HDF5 file. If you give several, or a folder of them, OUTPUT is a "
           "folder, which also gets a .visit list. Anything that the format cannot hold is "
           "reported on stderr. If OUTPUT exists, it is first renamed to OUTPUT.old.N.\n\n"
           "Examples:\n"
           "  convert-plotfile plt00100 plt00100.h5\n"
           "  convert-plotfile --level 1 -v density plt00100 density.npy\n"
           "  convert-plotfile --float32 --region 0:0.5,0:0.5 plt00100 plt_corner\n"
           "  convert-plotfile --to hdf5 --compress plt* converted",
};

int main(int argc, char **argv)
{
    static struct request request;
    cli_parse(&argp, argc, argv, 0, &request);
    interrupt_watch();
    parallel_report_to(cli_progress);

    struct error err;
    struct words remarks = {0};
    const char *output = request.paths[request.path_count - 1];
    struct series series = options_series(request.paths, request.path_count - 1);
    int status = series.is_series
                     ? convert_series(&series, output, &request.options, &remarks, &err)
                     : convert_one(series.paths[0], output, &request.options, &remarks, &err);
    for (size_t i = 0; i < remarks.count && (status == 0 || series.is_series); i++)
        warnx("%s", remarks.items[i]);
    words_clear(&remarks);
    series_free(&series);
    return cli_finish(status < 0 ? cli_fail(&err) : EXIT_SUCCESS);
}
