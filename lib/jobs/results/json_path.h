/* json_path.h: one value in a JSON document, by a path such as zones[name=solve].times[-1].max. */
#ifndef RANKWISE_JOBS_RESULTS_JSON_PATH_H
#define RANKWISE_JOBS_RESULTS_JSON_PATH_H

#include <jansson.h>

struct error;

int json_path_check(const char *path, struct error *err);

/* The value is borrowed from ROOT. NULL, with the part that is missing in ERR, if there is none. */
const json_t *json_path_follow(const json_t *root, const char *path, struct error *err);

/* The JSON that TEXT begins with. As Python writes them, NaN and Infinity are taken too, and become
 * strings. The caller releases the result. */
json_t *json_parse_leniently(const char *text, size_t size, struct error *err);

#endif
