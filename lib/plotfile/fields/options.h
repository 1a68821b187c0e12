/* options.h: the arguments that the plotfile commands share. For mains only. */
#ifndef RANKWISE_PLOTFILE_FIELDS_OPTIONS_H
#define RANKWISE_PLOTFILE_FIELDS_OPTIONS_H

#include "plotfile/fields/series.h"
#include "plotfile/io/narrow.h"

#include <argp.h>

/* Each command lists, in its own words, those that it takes. Its own keys start at OPTION_OWN. */
enum { OPTION_VARIABLES = 'v', OPTION_MAX_LEVEL = 0x100, OPTION_REGION, OPTION_OWN };

/* An argp parser for those options. */
error_t options_select(struct selection *selection, int key, char *text, struct argp_state *state);

/* series_gather, with a remark on what was left out. */
struct series options_series(char *const *arguments, size_t count);

#endif
