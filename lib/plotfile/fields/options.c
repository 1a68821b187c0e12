#include "plotfile/fields/options.h"

#include "common/cli.h"
#include "common/memory.h"

#include <err.h>

error_t options_select(struct selection *selection, int key, char *text, struct argp_state *state)
{
    switch (key) {
    case OPTION_VARIABLES:
        *APPEND(selection->variables, selection->variable_count) = text;
        return 0;
    case OPTION_MAX_LEVEL:
        selection->level_count = (int)cli_integer(state, "the level", text, 0, MOST_LEVELS - 1) + 1;
        return 0;
    case OPTION_REGION:
        if (!region_parse(&selection->region, text))
            argp_error(state,
                       "--region needs LOW:HIGH for each axis, like 0:0.5,:,0.25:1, not '%s'",
                       text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

struct series options_series(char *const *arguments, size_t count)
{
    struct series series = series_gather(arguments, count);
    if (series.old_count)
        warnx("left out %zu plotfile(s) named *.old.*, which an earlier run wrote",
              series.old_count);
    return series;
}
