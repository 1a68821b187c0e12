#include "common/cli.h"
#include "common/error.h"
#include "common/json.h"
#include "launch/locate/locate.h"
#include "output/live/overview_print.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_ONCE = 256, OPTION_ALL, OPTION_INTERVAL };

static const struct argp_option options[] = {
    {"once", OPTION_ONCE, NULL, 0, "print one screen and stop; the default if there is no terminal",
     0},
    {"all", OPTION_ALL, NULL, 0, "print once, with a row for every rank", 0},
    {"ranks", 'r', "SET", 0, "rows for these ranks only, such as 0,4-7", 0},
    {"interval", OPTION_INTERVAL, "SECONDS", 0,
     "the time between updates of the screen (default: 1)", 0},
    {"format", 'f', "FORMAT", 0, "text, or json, which prints once", 0},
    {0},
};

struct request {
    const char *target;
    struct rankset only;
    double interval_s;
    bool once, all, json;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct request *request = state->input;
    struct error err;
    switch (key) {
    case OPTION_ONCE:
        request->once = true;
        break;
    case OPTION_ALL:
        request->all = true;
        break;
    case 'r':
        if (rankset_parse(&request->only, value, &err) < 0)
            argp_error(state, "--ranks: %s", err.text);
        break;
    case OPTION_INTERVAL:
        request->interval_s = cli_number(state, "--interval", value, 0.05);
        break;
    case 'f':
        request->json = cli_choice(state, "--format", value, formats);
        break;
    case ARGP_KEY_ARG:
        if (state->arg_num)
            argp_error(state, "give only one job");
        request->target = value;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp argp = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[FOLDER]\nJOB",
    .doc = "Watch the ranks of a running job. Those that differ from the rest are shown first.\v"
           "The job must run under profile-ranks or debug-ranks. You can watch from any node that "
           "sees its folder (by default, out). No network port is opened.\n\n"
           "Examples:\n"
           "  watch-ranks 48213\n"
           "  watch-ranks --once --format json out",
};

static int print_once(const struct request *request, const char *folder, struct error *err)
{
    enum { HEIGHT = 40 };
    struct heartbeats beats = {0};
    struct overview overview;
    if (heartbeats_read(&beats, folder, err) < 0)
        return -1;
    overview_build(&overview, &beats, &request->only);
    if (request->json)
        json_print(stdout, overview_json(&overview));
    else
        overview_print(stdout, &overview, basename(folder), 0, request->all ? INT_MAX : HEIGHT,
                       INT_MAX);
    overview_clear(&overview);
    heartbeats_clear(&beats);
    return 0;
}

int main(int argc, char **argv)
{
    struct request request = {.target = "out", .interval_s = 1};
    struct error err;
    cli_parse(&argp, argc, argv, 0, &request);
    const char *target = request.target;
    bool is_job = *target && !target[strspn(target, "0123456789_+")] && access(target, F_OK) < 0;
    char *folder = is_job ? locate_job_run(target, &err) : live_find_in(target, &err);
    if (!folder)
        return cli_fail(&err);
    bool once = request.once || request.all || request.json || !isatty(STDOUT_FILENO);
    int status = once ? print_once(&request, folder, &err)
                      : overview_follow(folder, &request.only, request.interval_s, &err);
    free(folder);
    rankset_clear(&request.only);
    return status < 0 ? cli_fail(&err) : cli_finish(EXIT_SUCCESS);
}
