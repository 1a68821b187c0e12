#include "common/cli.h"
#include "common/error.h"
#include "common/json.h"
#include "plotfile/fields/compare.h"
#include "plotfile/fields/options.h"
#include "plotfile/io/parallel.h"

#include <stdlib.h>

enum { OPTION_ABS_TOL = OPTION_OWN, OPTION_REL_TOL };

struct request {
    const char *paths[2];
    struct plotfile *files[2];
    struct selection selection;
    struct tolerance tolerance;
    bool as_json;
};

static const struct argp_option options[] = {
    {"abs-tol", OPTION_ABS_TOL, "X", 0, "allow differences up to X (default 0)", 0},
    {"rel-tol", OPTION_REL_TOL, "X", 0,
     "allow differences up to X times the variable's largest magnitude on that level of A", 0},
    {"format", 'f', "FORMAT", 0, "text (the default) or json", 0},
    {"variables", OPTION_VARIABLES, "NAMES", 0, "only these variables; may be repeated", 0},
    {"max-level", OPTION_MAX_LEVEL, "LEVEL", 0, "ignore the levels that are finer than this", 0},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct request *request = state->input;
    switch (key) {
    case OPTION_ABS_TOL:
        request->tolerance.absolute = cli_number(state, "--abs-tol", text, 0);
        return 0;
    case OPTION_REL_TOL:
        request->tolerance.relative = cli_number(state, "--rel-tol", text, 0);
        return 0;
    case 'f':
        request->as_json = cli_choice(state, "--format", text, formats);
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num < 2)
            request->paths[state->arg_num] = text;
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != 2)
            argp_error(state, "expected two plotfiles");
        return 0;
    default:
        return options_select(&request->selection, key, text, state);
    }
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "A B",
    .doc = "Compare two AMReX plotfiles, cell by cell and particle by particle.\v"
           "The two may be divided into different boxes, and either may be an HDF5 file. A NaN "
           "never equals a number. The exit status is 0 if they agree, and 1 if not.\n\n"
           "Example:\n"
           "  compare-plotfiles --rel-tol 1e-12 reference/plt00100 plt00100",
};

static int open_side(void *context, int worker, int64_t side, struct error *err)
{
    (void)worker;
    struct request *request = context;
    request->files[side] = source_open_part(request->paths[side], &request->selection, err);
    return request->files[side] ? 0 : -1;
}

int main(int argc, char **argv)
{
    static struct request request;
    cli_parse(&argp, argc, argv, 0, &request);
    parallel_report_to(cli_progress);

    struct error err;
    struct comparison comparison = {0};
    int status = EXIT_FAILURE;
    if (parallel_for(2, 2, open_side, &request, &err) < 0 ||
        compare_plotfiles(&comparison, request.files[0], request.files[1], request.tolerance,
                          &err) < 0) {
        cli_fail(&err);
    } else {
        if (request.as_json)
            json_print(stdout, comparison_json(&comparison));
        else
            comparison_print(stdout, &comparison);
        status = comparison_agrees(&comparison) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    comparison_free(&comparison);
    plotfile_close(request.files[0]);
    plotfile_close(request.files[1]);
    return cli_finish(status);
}
