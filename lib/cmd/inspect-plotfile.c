#include "common/cli.h"
#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "plotfile/fields/history.h"
#include "plotfile/fields/options.h"
#include "plotfile/fields/probe.h"
#include "plotfile/fields/survey.h"
#include "plotfile/io/parallel.h"

#include <err.h>
#include <stdlib.h>

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };
enum { OPTION_CELL = OPTION_OWN, OPTION_AT, OPTION_LINE, OPTION_BOXES, OPTION_BRIEF, OPTION_CHECK };

struct request {
    char **paths;
    size_t path_count;
    struct selection selection;
    enum format format;
    struct cell_name cell;
    struct point at;
    const char *line;
    bool boxes, brief, check;
};

static const struct argp_option options[] = {
    {"format", 'f', "FORMAT", 0, "text (the default) or json", 0},
    {"variables", OPTION_VARIABLES, "NAMES", 0, "only these variables; may be repeated", 0},
    {"max-level", OPTION_MAX_LEVEL, "LEVEL", 0, "ignore the levels that are finer than this", 0},
    {"boxes", OPTION_BOXES, NULL, 0, "list every box", 0},
    {"brief", OPTION_BRIEF, NULL, 0, "read only the headers, and give no statistics", 0},
    {"check", OPTION_CHECK, NULL, 0, "exit with 1 if there is a NaN or an Inf", 0},
    {NULL, 0, NULL, 0, "Values, instead of statistics:", 1},
    {"cell", OPTION_CELL, "LEVEL:I[,J[,K]]", 0, "print the values of this cell", 1},
    {"at", OPTION_AT, "X[,Y[,Z]]", 0, "print the values of the finest cell at this point", 1},
    {"line", OPTION_LINE, "AXIS", 0,
     "print CSV of the values along x, y or z, through the middle or through the point of --at", 1},
    {0},
};

static bool wants_values(const struct request *request)
{
    return request->cell.index_count || request->at.axis_count || request->line;
}

static void check_request(const struct request *request, struct argp_state *state)
{
    if (!request->path_count)
        argp_error(state, "expected a plotfile");
    if (request->cell.index_count && (request->at.axis_count || request->line))
        argp_error(state, "--cell cannot be used with --at or --line");
    if (request->format == (request->line ? FORMAT_JSON : FORMAT_CSV))
        argp_error(state, "--line always prints CSV, and CSV needs --line; leave out --format");
    if (request->check && (request->brief || wants_values(request)))
        argp_error(state, "--check cannot be used with --brief, --cell, --at or --line");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", "csv", NULL};
    struct request *request = state->input;
    switch (key) {
    case 'f':
        request->format = cli_choice(state, "--format", text, formats);
        return 0;
    case OPTION_CELL:
        if (!probe_parse_cell(&request->cell, text))
            argp_error(state, "--cell needs a level and indices, like 0:3,4,5, not '%s'", text);
        return 0;
    case OPTION_AT:
        if (!probe_parse_point(&request->at, text))
            argp_error(state, "--at needs a point, like 0.5,0.25,1, not '%s'", text);
        return 0;
    case OPTION_LINE:
        request->line = text;
        return 0;
    case OPTION_BOXES:
        request->boxes = true;
        return 0;
    case OPTION_BRIEF:
        request->brief = true;
        return 0;
    case OPTION_CHECK:
        request->check = true;
        return 0;
    case ARGP_KEY_ARG:
        *APPEND(request->paths, request->path_count) = text;
        return 0;
    case ARGP_KEY_END:
        check_request(request, state);
        return 0;
    default:
        return options_select(&request->selection, key, text, state);
    }
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "PLT...",
    .doc =
        "Show what an AMReX plotfile holds, with statistics and the first NaN or Inf.\v"
        "PLT is a plotfile, an HDF5 plotfile, a MultiFab or a FAB. If you give several, or a "
        "folder of them, this finds the first one that has a NaN or an Inf, or cannot be read.\n\n"
        "Examples:\n"
        "  inspect-plotfile plt00100\n"
        "  inspect-plotfile --cell 0:16,16,16 --format json plt00100\n"
        "  inspect-plotfile --line x plt00100 > line.csv\n"
        "  inspect-plotfile out/latest",
};

static int print_survey(const struct request *request, const struct plotfile *file,
                        struct error *err)
{
    struct survey survey = {.file = file};
    int status = request->brief ? 0 : survey_take(&survey, file, err);
    if (status == 0 && request->format == FORMAT_JSON)
        json_print(stdout, survey_json(&survey, request->boxes));
    else if (status == 0)
        survey_print(stdout, &survey, request->boxes);
    char *trouble = status == 0 && request->check ? survey_trouble(&survey) : NULL;
    if (trouble)
        status = error_set(err, "%s: %s", file->path, trouble);
    free(trouble);
    survey_free(&survey);
    return status;
}

static int inspect(const struct request *request, const struct plotfile *file, struct error *err)
{
    struct cell_name cell = request->cell;
    if (!wants_values(request))
        return print_survey(request, file, err);
    if (request->line)
        return probe_print_line(stdout, file, request->line, &request->at, err);
    if (!cell.index_count && probe_find(file, &request->at, &cell, err) < 0)
        return -1;
    return probe_print_cell(stdout, file, &cell, request->format == FORMAT_JSON, err);
}

static int inspect_each(const struct request *request, const struct series *series)
{
    struct error err;
    for (size_t i = 0; i < series->count; i++) {
        struct plotfile *file = source_open_part(series->paths[i], &request->selection, &err);
        if (i && request->format == FORMAT_TEXT)
            putchar('\n');
        int status = file ? inspect(request, file, &err) : -1;
        plotfile_close(file);
        if (status < 0)
            return cli_fail(&err);
    }
    return EXIT_SUCCESS;
}

static int inspect_series(const struct request *request, const struct series *series)
{
    struct health health =
        history_print(stdout, series, &request->selection, request->format == FORMAT_JSON);
    if (health.unreadable)
        warnx("some plotfiles of the series could not be read");
    return health.unreadable || (request->check && health.not_finite) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct request request;
    cli_parse(&argp, argc, argv, 0, &request);
    parallel_report_to(cli_progress);
    struct series series = options_series(request.paths, request.path_count);
    bool one_by_one = !series.is_series || wants_values(&request) || request.brief || request.boxes;
    int status = one_by_one ? inspect_each(&request, &series) : inspect_series(&request, &series);
    series_free(&series);
    return cli_finish(status);
}
